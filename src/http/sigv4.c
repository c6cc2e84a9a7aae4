#include "http/sigv4.h"

#include <openssl/hmac.h>
#include <stdlib.h>
#include <time.h>

#include "http/digest.h"
#include "http/url.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

enum {
    DATE_LENGTH = sizeof "20130524" - 1,
    TIME_SIZE = sizeof "20130524T000000Z",
};

static int compare_pairs(const void *left, const void *right)
{
    const vb_pair *a = left;
    const vb_pair *b = right;
    int order = strcmp(a->key, b->key);
    return order ? order : strcmp(a->value, b->value);
}

static void sort_pairs(vb_pair_list *pairs)
{
    if (pairs->count)
        qsort(pairs->items, pairs->count, sizeof *pairs->items, compare_pairs);
}

static bool write_query(vb_buffer *out, vb_arena *arena, vb_bytes query)
{
    char *rest = vb_arena_text(arena, query);
    if (!rest)
        return false;
    vb_pair_list pairs = {0};
    for (char *value; (value = strsep(&rest, "&"));) {
        const char *key = strsep(&value, "=");
        if (*key && !VB_PUSH(arena, &pairs, (vb_pair){key, value ? value : ""}))
            return false;
    }
    sort_pairs(&pairs);
    for (size_t i = 0; i < pairs.count; i++)
        vb_buffer_format(out, "%s%s=%s", i ? "&" : "", pairs.items[i].key, pairs.items[i].value);
    return true;
}

/* Leaves out the spaces at the ends, and all but one of each run between. */
static void write_trimmed(vb_buffer *out, const char *value)
{
    for (value += strspn(value, " \t"); *value;) {
        size_t length = strcspn(value, " \t");
        vb_buffer_append(out, value, length);
        value += length + strspn(value + length, " \t");
        if (*value)
            vb_buffer_append_u8(out, ' ');
    }
}

static bool normalise_headers(vb_pair_list *headers, vb_arena *arena)
{
    for (size_t i = 0; i < headers->count; i++) {
        char *name = vb_arena_strdup(arena, headers->items[i].key);
        if (!name)
            return false;
        vb_http_lower_name(name);
        headers->items[i].key = strcmp(name, "authorization") ? name : "original-authorization";
    }
    sort_pairs(headers);
    return true;
}

static bool write_canonical_request(vb_buffer *out, vb_buffer *names, vb_arena *arena,
                                    const vb_http_request *request, vb_pairs headers, bool is_s3)
{
    vb_url url = vb_url_split(request->url);
    vb_bytes path = url.path.size ? url.path : vb_bytes_of_text("/");
    vb_buffer_format(out, "%s\n", request->method);
    /* Every service but S3 signs the path escaped twice. */
    if (is_s3)
        vb_buffer_append_bytes(out, path);
    else
        vb_url_escape_path(out, path);
    vb_buffer_append_u8(out, '\n');
    if (!write_query(out, arena, url.query))
        return false;
    for (size_t i = 0; i < headers.count; i++) {
        vb_buffer_format(out, "\n%s:", headers.items[i].key);
        write_trimmed(out, headers.items[i].value);
        vb_buffer_format(names, "%s%s", i ? ";" : "", headers.items[i].key);
    }
    vb_buffer_format(out, "\n\n%.*s\n%s", VB_BYTES_ARGS(vb_buffer_view(names)),
                     vb_pairs_get(headers, "x-amz-content-sha256"));
    return !out->failed && !names->failed;
}

/* Each step signs its text with the result of the step before. */
static const char *chain_hmacs(vb_arena *arena, const char *secret, const char *const *texts)
{
    const char *first = vb_arena_format(arena, "AWS4%s", secret);
    if (!first)
        return NULL;
    vb_sha256 digests[2];
    vb_bytes key = vb_bytes_of_text(first);
    for (size_t i = 0; texts[i]; i++) {
        vb_bytes text = vb_bytes_of_text(texts[i]);
        if (!HMAC(EVP_sha256(), key.data, (int)key.size, text.data, text.size, digests[i % 2].bytes,
                  NULL))
            return NULL;
        key = vb_bytes_of(&digests[i % 2], sizeof *digests);
    }
    return vb_hex(arena, key);
}

static bool add_header(vb_pair_list *headers, vb_arena *arena, const char *name, const char *value)
{
    return value && VB_PUSH(arena, headers, (vb_pair){name, value});
}

static const char *authorization_of(vb_arena *arena, const vb_http_request *request,
                                    vb_pairs headers, const vb_aws_keys *keys, vb_sigv4_scope scope)
{
    const char *time = vb_pairs_get(headers, "x-amz-date");
    const char *date = vb_arena_text(arena, vb_bytes_of(time, DATE_LENGTH));
    const char *scope_text = vb_arena_format(arena, "%.*s/%s/%s/aws4_request", DATE_LENGTH, time,
                                             scope.region, scope.service);
    vb_buffer *canonical = vb_buffer_new(arena);
    vb_buffer *names = vb_buffer_new(arena);
    if (!date || !scope_text || !canonical || !names ||
        !write_canonical_request(canonical, names, arena, request, headers,
                                 strcmp(scope.service, "s3") == 0))
        return NULL;
    const char *hash = vb_sha256_hex(arena, vb_buffer_view(canonical));
    const char *text =
        hash ? vb_arena_format(arena, ALGORITHM "\n%s\n%s\n%s", time, scope_text, hash) : NULL;
    const char *const steps[] = {date, scope.region, scope.service, "aws4_request", text, NULL};
    const char *signature = text ? chain_hmacs(arena, keys->secret, steps) : NULL;
    if (!signature)
        return NULL;
    return vb_arena_format(arena, ALGORITHM " Credential=%s/%s, SignedHeaders=%.*s, Signature=%s",
                           keys->id, scope_text, VB_BYTES_ARGS(vb_buffer_view(names)), signature);
}

vb_status vb_sigv4_sign(vb_pair_list *headers, vb_arena *arena, const vb_http_request *request,
                        const vb_aws_keys *keys, vb_sigv4_scope scope, int64_t now_ms,
                        vb_error *error)
{
    char time[TIME_SIZE] = "";
    struct tm parts;
    strftime(time, sizeof time, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){now_ms / 1000}, &parts));
    VB_TRY_ALLOC(
        add_header(headers, arena, "host", vb_arena_text(arena, vb_url_split(request->url).host)) &&
            add_header(headers, arena, "x-amz-date", vb_arena_copy(arena, time, sizeof time)) &&
            add_header(headers, arena, "x-amz-content-sha256",
                       vb_sha256_hex(arena, request->body)) &&
            (!keys->token || add_header(headers, arena, "x-amz-security-token", keys->token)) &&
            normalise_headers(headers, arena),
        error);
    const char *authorization =
        authorization_of(arena, request, vb_pair_list_view(headers), keys, scope);
    VB_TRY_ALLOC(add_header(headers, arena, "authorization", authorization), error);
    return VB_OK;
}
