#include "io/s3/service.h"

#include <ctype.h>
#include <stdio.h>

#include "base/lock.h"
#include "http/aws/profile.h"
#include "http/url.h"

enum {
    MAX_ROUNDS = 3, /* the first, one for a new region, and one for new keys */
    MAX_LABEL_SIZE = 63,
};

const char *vb_s3_path(const char *location)
{
    static const char *const SCHEMES[] = {"s3://", "s3a://", "s3n://"};
    for (size_t i = 0; i < VB_COUNT(SCHEMES); i++) {
        if (strncasecmp(location, SCHEMES[i], strlen(SCHEMES[i])) == 0)
            return location + strlen(SCHEMES[i]);
    }
    return NULL;
}

vb_status vb_s3_parse_folder(vb_s3_object *out, const char *path, vb_error *error)
{
    const char *bucket = vb_s3_path(path) ? vb_s3_path(path) : "";
    const char *end = bucket;
    while (isalnum((uint8_t)*end) || (end > bucket && *end && strchr("-._", *end)))
        end++;
    if (end == bucket || end - bucket >= VB_S3_BUCKET_SIZE || (*end && *end != '/'))
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is not of the form s3://bucket/key",
                       strchr(path, '@') ? "a location with a user's name" : path);
    *out = (vb_s3_object){path, vb_bytes_of(bucket, (size_t)(end - bucket)), end + (*end == '/')};
    return VB_OK;
}

vb_status vb_s3_parse(vb_s3_object *out, const char *path, vb_error *error)
{
    VB_TRY(vb_s3_parse_folder(out, path, error));
    return *out->key ? VB_OK : VB_FAIL(error, VB_INVALID_INPUT, "%s is a bucket, not a file", path);
}

/* A dot would fail the check of Amazon's certificate. */
static bool is_host_label(vb_bytes bucket)
{
    return bucket.size <= MAX_LABEL_SIZE &&
           strspn((const char *)bucket.data, "abcdefghijklmnopqrstuvwxyz0123456789-") >=
               bucket.size;
}

const char *vb_s3_url(vb_arena *arena, const vb_s3 *s3, const vb_s3_call *call, const char *region)
{
    const char *endpoint =
        s3->endpoint ? s3->endpoint
                     : vb_arena_format(arena, "https://s3.%s.%s", region, vb_aws_domain(region));
    if (!endpoint)
        return NULL;
    vb_bytes bucket = call->object.bucket;
    vb_url parts = vb_url_split(endpoint);
    vb_buffer url = {0};
    if (s3->prefers_virtual_host && is_host_label(bucket))
        vb_buffer_format(&url, "%.*s://%.*s.%s/", VB_BYTES_ARGS(parts.scheme),
                         VB_BYTES_ARGS(bucket), (const char *)parts.host.data);
    else
        vb_buffer_format(&url, "%s/%.*s%s", endpoint, VB_BYTES_ARGS(bucket),
                         *call->object.key ? "/" : "");
    vb_url_escape_path(&url, vb_bytes_of_text(call->object.key));
    vb_buffer_append_text(&url, call->query.count ? "?" : "");
    vb_url_write_form(&url, call->query);
    return vb_buffer_finish(&url, arena);
}

static const char *region_of(vb_arena *arena, vb_s3 *s3, vb_bytes bucket)
{
    const char *region = s3->region;
    vb_process_lock();
    for (size_t i = 0; i < VB_MIN(s3->elsewhere_count, (size_t)VB_S3_MAX_REGIONS); i++) {
        if (vb_bytes_equal(bucket, vb_bytes_of_text(s3->elsewhere[i].bucket)))
            region = vb_arena_strdup(arena, s3->elsewhere[i].region);
    }
    vb_process_unlock();
    return region;
}

static void remember_region(vb_s3 *s3, vb_bytes bucket, const char *region)
{
    vb_process_lock();
    size_t at = s3->elsewhere_count++ % VB_S3_MAX_REGIONS;
    snprintf(s3->elsewhere[at].bucket, VB_S3_BUCKET_SIZE, "%.*s", VB_BYTES_ARGS(bucket));
    snprintf(s3->elsewhere[at].region, VB_S3_REGION_SIZE, "%s", region);
    vb_process_unlock();
}

static bool mentions(const vb_http_response *response, const char *text)
{
    return memmem(response->body.data, response->body.size, text, strlen(text));
}

/* Completing an upload and deleting many objects report their failures under a 200. */
static bool is_transient(const vb_http_response *response)
{
    return mentions(response, "<Code>RequestTimeout<") ||
           mentions(response, "<Code>ConditionalRequestConflict<") ||
           mentions(response, "<Code>InternalError<") || mentions(response, "<Code>SlowDown<");
}

/* An object's own bytes may hold any text. */
static bool is_transient_failure(const vb_http_response *response)
{
    return !vb_http_succeeded(response) && is_transient(response);
}

static vb_status prepare(vb_http_request *out, vb_aws_signer *signer, vb_arena *arena, vb_s3 *s3,
                         const vb_s3_call *call, vb_error *error)
{
    *signer = (vb_aws_signer){s3->credentials, {region_of(arena, s3, call->object.bucket), "s3"}};
    VB_TRY_ALLOC(signer->scope.region, error);
    *out = call->request;
    VB_TRY_ALLOC(out->url = vb_s3_url(arena, s3, call, signer->scope.region), error);
    out->authorize = s3->credentials ? vb_aws_authorize : NULL;
    out->authorize_context = signer;
    out->is_transient = strcmp(out->method, "POST") == 0 ? is_transient : is_transient_failure;
    vb_pair_list headers = {0};
    VB_TRY_ALLOC(vb_pair_list_add(&headers, arena, out->headers) &&
                     (!call->needs_customer_key ||
                      vb_pair_list_add(&headers, arena, vb_pair_list_view(&s3->customer_key))),
                 error);
    out->headers = vb_pair_list_view(&headers);
    return VB_OK;
}

/* Acts on a refusal that has a remedy, and tells whether it did. */
static bool remedy(vb_arena *arena, vb_s3 *s3, const vb_s3_call *call, const char *region_used,
                   const vb_http_response *response)
{
    if (response->status < 300 || response->status > 403)
        return false;
    if (s3->credentials && (mentions(response, "<Code>ExpiredToken<") ||
                            mentions(response, "<Code>TokenRefreshRequired<"))) {
        vb_aws_credentials_forget(s3->credentials);
        return true;
    }
    const char *region = vb_pairs_get(response->headers, "x-amz-bucket-region");
    const vb_xml *reply;
    vb_error ignored;
    if (!region && vb_xml_parse(&reply, arena, response->body, &ignored) == VB_OK)
        region = vb_xml_text(reply, "Region");
    if (!region || !*region || !vb_aws_is_region(region) || strcmp(region, region_used) == 0)
        return false;
    remember_region(s3, call->object.bucket, region);
    return true;
}

vb_status vb_s3_send(vb_http_response *out, vb_arena *arena, vb_s3 *s3, const vb_s3_call *calls,
                     size_t count, vb_error *error)
{
    vb_http_request *requests = VB_NEW_ARRAY(arena, vb_http_request, count);
    vb_aws_signer *signers = VB_NEW_ARRAY(arena, vb_aws_signer, count);
    VB_TRY_ALLOC(requests && signers, error);
    bool is_remedied = true;
    for (int round = 0; round < MAX_ROUNDS && is_remedied; round++) {
        for (size_t i = 0; i < count; i++)
            VB_TRY(prepare(&requests[i], &signers[i], arena, s3, &calls[i], error));
        VB_TRY(vb_http_send_all(out, arena, s3->client, requests, count, error));
        is_remedied = false;
        for (size_t i = 0; i < count && !is_remedied; i++)
            is_remedied = remedy(arena, s3, &calls[i], signers[i].scope.region, &out[i]);
    }
    return VB_OK;
}

/* Only the code is quoted: the rest of a complaint may repeat the request, with its token. */
vb_status vb_s3_check(vb_arena *arena, const vb_http_response *response, vb_error *error)
{
    if (vb_http_succeeded(response))
        return VB_OK;
    const vb_xml *reply = NULL;
    (void)vb_xml_parse(&reply, arena, response->body, error);
    const char *code = vb_xml_text(reply, "Code") ? vb_xml_text(reply, "Code") : "";
    bool is_missing = response->status == 404 && strcmp(code, "NoSuchKey") == 0;
    return VB_FAIL(error, is_missing ? VB_NOT_FOUND : VB_IO, "the store answered %d%s%.64s%s",
                   response->status, *code ? " " : "", code,
                   response->status == 403 ? "; check the credentials and what they allow" : "");
}

vb_status vb_s3_ask(const vb_xml **out, vb_arena *arena, vb_s3 *s3, const vb_s3_call *call,
                    vb_error *error)
{
    vb_http_response response;
    VB_TRY(vb_s3_send(&response, arena, s3, call, 1, error));
    VB_TRY(vb_s3_check(arena, &response, error));
    return out ? vb_xml_parse(out, arena, response.body, error) : VB_OK;
}
