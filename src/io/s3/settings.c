/* The keys are PyIceberg's; and Java's where PyIceberg has none, or a REST catalog may send them.
 */
#include <math.h>
#include <stdlib.h>

#include "http/aws/profile.h"
#include "io/s3/service.h"

#define ENCRYPTION "x-amz-server-side-encryption"

static const double MEBIBYTE = 1 << 20;

static vb_status read_flag(bool *flag, vb_pairs properties, const char *key, vb_error *error)
{
    const char *text = vb_pairs_get(properties, key);
    if (!text)
        return VB_OK;
    *flag = strcasecmp(text, "true") == 0;
    if (!*flag && strcasecmp(text, "false") != 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s must be true or false", key);
    return VB_OK;
}

/* Leaves `number` alone if the key is not set. */
static vb_status read_number(double *number, vb_pairs properties, const char *key, double lowest,
                             double highest, vb_error *error)
{
    const char *text = vb_pairs_get(properties, key);
    char *end;
    if (text && !((*number = strtod(text, &end)) >= lowest && *number <= highest && !*end))
        return VB_FAIL(error, VB_INVALID_INPUT, "%s must be a number from %.15g to %.15g", key,
                       lowest, highest);
    return VB_OK;
}

static vb_status make_client(vb_s3 *s3, vb_arena *arena, vb_pairs properties, vb_error *error)
{
    double connect = 0;
    double stall = 0;
    double retry = 0;
    double retries = -1;
    VB_TRY(read_number(&connect, properties, "s3.connect-timeout", 0.001, 86400, error));
    VB_TRY(read_number(&stall, properties, "s3.request-timeout", 0.001, 86400, error));
    VB_TRY(read_number(&retry, properties, "s3.retry.timeout", 0.001, 86400, error));
    VB_TRY(read_number(&retries, properties, "s3.retry.num-retries", 0, 1000, error));
    vb_http_options options = {.connect_timeout_ms = lround(connect * 1000),
                               .stall_timeout_ms = lround(stall * 1000),
                               .retry_timeout_ms = lround(retry * 1000),
                               .attempts = lround(retries) + 1,
                               .proxy = vb_pairs_get(properties, "s3.proxy-uri"),
                               .ca_file = vb_aws_environment("AWS_CA_BUNDLE")};
    return vb_http_client_new(&s3->client, arena, &options, error);
}

static vb_status read_addressing(vb_s3 *s3, vb_arena *arena, const vb_aws_options *options,
                                 vb_error *error)
{
    vb_pairs properties = options->properties;
    const char *endpoint = vb_pairs_get(properties, "s3.endpoint");
    if (!endpoint || !*endpoint)
        VB_TRY(vb_aws_s3_endpoint(&endpoint, arena, options, error));
    if (endpoint && strpbrk(endpoint, "@?#"))
        return VB_FAIL(error, VB_INVALID_INPUT, "s3.endpoint must be like https://host:port");
    if (endpoint) {
        int length = (int)strlen(endpoint) - (endpoint[strlen(endpoint) - 1] == '/');
        s3->endpoint = vb_arena_format(arena, "%s%.*s", strstr(endpoint, "://") ? "" : "https://",
                                       length, endpoint);
        VB_TRY_ALLOC(s3->endpoint, error);
    }
    bool wants_path = endpoint;
    bool forces_host = false;
    VB_TRY(read_flag(&wants_path, properties, "s3.path-style-access", error));
    VB_TRY(read_flag(&forces_host, properties, "s3.force-virtual-addressing", error));
    s3->prefers_virtual_host = forces_host || !wants_path;
    return VB_OK;
}

static vb_status keep_headers(vb_pair_list *out, vb_arena *arena, vb_pairs headers, vb_error *error)
{
    VB_TRY(vb_pairs_copy(&headers, arena, headers, error));
    VB_TRY_ALLOC(vb_pair_list_add(out, arena, headers), error);
    return VB_OK;
}

static vb_status read_customer_key(vb_s3 *s3, vb_arena *arena, vb_pairs properties, vb_error *error)
{
    const char *key = vb_pairs_get(properties, "s3.sse.key");
    const char *digest = vb_pairs_get(properties, "s3.sse.md5");
    if (!key || !digest)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "s3.sse.type custom needs s3.sse.key and s3.sse.md5, in base64");
    return keep_headers(&s3->customer_key, arena,
                        VB_PAIRS({ENCRYPTION "-customer-algorithm", "AES256"},
                                 {ENCRYPTION "-customer-key", key},
                                 {ENCRYPTION "-customer-key-MD5", digest}),
                        error);
}

static vb_status read_encryption(vb_s3 *s3, vb_arena *arena, vb_pairs properties, vb_error *error)
{
    const char *algorithm = vb_pairs_get(properties, "s3.server-side-encryption");
    const char *key = vb_pairs_get(properties, "s3.sse-kms-key-id");
    const char *type = vb_pairs_get(properties, "s3.sse.type");
    if (type && strcmp(type, "custom") == 0)
        return read_customer_key(s3, arena, properties, error);
    if (type && strcmp(type, "none") != 0) {
        algorithm = vb_pairs_get(
            VB_PAIRS({"s3", "AES256"}, {"kms", "aws:kms"}, {"dsse-kms", "aws:kms:dsse"}), type);
        if (!algorithm)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "s3.sse.type must be none, s3, kms, dsse-kms or custom");
        key = strstr(type, "kms") ? vb_pairs_get(properties, "s3.sse.key") : NULL;
    }
    return keep_headers(&s3->encryption, arena,
                        VB_PAIRS({ENCRYPTION, algorithm || !key ? algorithm : "aws:kms"},
                                 {ENCRYPTION "-aws-kms-key-id", key}),
                        error);
}

static vb_status read_signing(vb_s3 *s3, vb_arena *arena, const vb_aws_options *options,
                              vb_error *error)
{
    bool is_anonymous = false;
    bool signs_remotely = vb_pairs_get(options->properties, "s3.signer");
    VB_TRY(read_flag(&is_anonymous, options->properties, "s3.anonymous", error));
    VB_TRY(read_flag(&signs_remotely, options->properties, "s3.remote-signing-enabled", error));
    if (signs_remotely && !vb_pairs_get(options->properties, "s3.access-key-id"))
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "remote signing (s3.signer) is not supported: have the catalog vend keys");
    VB_TRY(vb_aws_region(&s3->region, arena, options, error));
    return is_anonymous ? VB_OK : vb_aws_credentials_new(&s3->credentials, arena, options, error);
}

static vb_status open_cache(vb_s3 *s3, vb_arena *arena, vb_pairs properties, vb_error *error)
{
    const char *folder = vb_pairs_get(properties, "cache.directory");
    double size = 1024 * MEBIBYTE;
    VB_TRY(read_number(&size, properties, "cache.max-bytes", MEBIBYTE, 0x1p46, error));
    return folder ? vb_range_cache_open(&s3->cache, arena, folder, (uint64_t)size, error) : VB_OK;
}

vb_status vb_s3_new(vb_io **out, vb_arena *arena, const vb_aws_options *options, vb_error *error)
{
    vb_s3 *s3 = VB_NEW(arena, vb_s3);
    VB_TRY_ALLOC(s3, error);
    vb_pairs properties = options->properties;
    double part_size = 8 * MEBIBYTE;
    s3->writes_conditionally = true;
    VB_TRY(read_number(&part_size, properties, "s3.multipart.part-size-bytes", 5 * MEBIBYTE,
                       5120 * MEBIBYTE, error));
    s3->part_size = (size_t)part_size;
    VB_TRY(read_flag(&s3->writes_conditionally, properties, "s3.conditional-writes", error));
    VB_TRY(read_addressing(s3, arena, options, error));
    VB_TRY(read_encryption(s3, arena, properties, error));
    VB_TRY(read_signing(s3, arena, options, error));
    VB_TRY(make_client(s3, arena, properties, error));
    VB_TRY(open_cache(s3, arena, properties, error));
    vb_s3_add_reading(&s3->io);
    vb_s3_add_writing(&s3->io);
    vb_s3_add_listing(&s3->io);
    *out = &s3->io;
    return VB_OK;
}
