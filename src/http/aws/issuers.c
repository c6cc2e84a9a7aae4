/* A reply from an issuer holds secrets, and its complaints may quote them, so messages give only
 * statuses and codes. */
#include "http/aws/issuers.h"

#include <arpa/inet.h>

#include "base/clock.h"
#include "base/json.h"
#include "column/calendar.h"
#include "http/aws/profile.h"
#include "http/url.h"

#define CONTAINER_AGENT "169.254.170.2"
#define POD_AGENT "169.254.170.23"
#define POD_AGENT_V6 "[fd00:ec2::23]"
#define INSTANCE_ENDPOINT "http://169.254.169.254"

enum {
    MAX_REPLY_SIZE = 1 << 20,
};

/* An agent on this machine answers at once or is absent, and is never behind a proxy. */
static const vb_http_options AGENT = {
    .connect_timeout_ms = 1000, .stall_timeout_ms = 2000, .attempts = 3, .proxy = ""};

bool vb_aws_parse_time(int64_t *out, const char *text)
{
    if (!text || vb_temporal_parse(out, VB_KIND_TIMESTAMPTZ_NS, vb_bytes_of_text(text)))
        return false;
    *out /= 1000000;
    return true;
}

static vb_status ask(vb_bytes *out, vb_arena *arena, const vb_http_options *options,
                     vb_http_request request, vb_error *error)
{
    vb_http_client *client;
    vb_http_response response;
    request.limit = MAX_REPLY_SIZE;
    VB_TRY_ALLOC(request.url, error);
    VB_TRY(vb_http_client_new(&client, arena, options, error));
    VB_TRY(vb_http_send(&response, arena, client, &request, error));
    *out = response.body;
    if (vb_http_succeeded(&response))
        return VB_OK;
    const vb_xml *reply = NULL;
    vb_xml_parse(&reply, arena, response.body, error);
    const char *code = vb_xml_text(vb_xml_child(reply, "Error"), "Code");
    return VB_FAIL(error, VB_IO, "%s answered %d%s%.64s", vb_url_display(arena, request.url),
                   response.status, code ? " " : "", code ? code : "");
}

static vb_status accept_keys(vb_aws_keys *out, vb_aws_keys keys, const char *expiration,
                             vb_error *error)
{
    if (!keys.id || !keys.secret ||
        (expiration && !vb_aws_parse_time(&keys.expires_ms, expiration)))
        return VB_FAIL(error, VB_IO, "the reply holds no valid credentials");
    *out = keys;
    return VB_OK;
}

typedef struct fixed_signer {
    vb_aws_keys keys;
    vb_sigv4_scope scope;
} fixed_signer;

static vb_status sign(vb_pair_list *headers, vb_arena *arena, const vb_http_request *request,
                      void *context, vb_error *error)
{
    const fixed_signer *signer = context;
    return vb_sigv4_sign(headers, arena, request, &signer->keys, signer->scope, vb_clock_now_ms(),
                         error);
}

/* With a web `token`, or else signed with `keys`. */
static vb_status ask_token_service(vb_aws_keys *keys, vb_arena *arena, const vb_aws_role *role,
                                   const char *token, vb_error *error)
{
    vb_buffer *form = vb_buffer_new(arena);
    VB_TRY_ALLOC(form, error);
    vb_url_write_form(
        form, VB_PAIRS({"Action", token ? "AssumeRoleWithWebIdentity" : "AssumeRole"},
                       {"Version", "2011-06-15"}, {"RoleArn", role->arn},
                       {"RoleSessionName", role->session_name ? role->session_name : "vecberg"},
                       {"ExternalId", role->external_id}, {"WebIdentityToken", token}));
    VB_TRY(vb_buffer_check(form, error));
    const char *url = vb_aws_environment_endpoint("STS");
    vb_http_request request = {
        .method = "POST",
        .url = url ? url
                   : vb_arena_format(arena, "https://sts.%s.%s/", role->region,
                                     vb_aws_domain(role->region)),
        .headers = VB_PAIRS({"Content-Type", "application/x-www-form-urlencoded"}),
        .body = vb_buffer_view(form),
        .authorize = token ? NULL : sign,
        .authorize_context = &(fixed_signer){*keys, {role->region, "sts"}},
    };
    vb_bytes body;
    const vb_xml *reply;
    vb_http_options options = {.ca_file = vb_aws_environment("AWS_CA_BUNDLE")};
    VB_TRY(ask(&body, arena, &options, request, error));
    VB_TRY(vb_xml_parse(&reply, arena, body, error));
    reply = vb_xml_child(reply, token ? "AssumeRoleWithWebIdentityResult" : "AssumeRoleResult");
    reply = vb_xml_child(reply, "Credentials");
    vb_aws_keys issued = {.id = vb_xml_text(reply, "AccessKeyId"),
                          .secret = vb_xml_text(reply, "SecretAccessKey"),
                          .token = vb_xml_text(reply, "SessionToken")};
    return accept_keys(keys, issued, vb_xml_text(reply, "Expiration"), error);
}

vb_status vb_aws_assume_role(vb_aws_keys *keys, vb_arena *arena, const vb_aws_role *role,
                             vb_error *error)
{
    VB_TRY_AT(ask_token_service(keys, arena, role, NULL, error), error, "cannot assume %s",
              role->arn);
    return VB_OK;
}

vb_status vb_aws_web_identity_keys(vb_aws_keys *out, vb_arena *arena, const vb_aws_role *role,
                                   const char *token_file, vb_error *error)
{
    char *token;
    VB_TRY(vb_aws_read_text(&token, arena, token_file, error));
    VB_TRY_AT(ask_token_service(out, arena, role, token, error), error,
              "cannot assume %s with a web identity", role->arn);
    return VB_OK;
}

static vb_status ask_agent(vb_aws_keys *out, vb_arena *arena, const char *url, vb_pairs headers,
                           vb_error *error)
{
    vb_bytes body;
    VB_TRY(ask(&body, arena, &AGENT,
               (vb_http_request){.method = "GET", .url = url, .headers = headers}, error));
    json_t *reply = NULL; /* what is not JSON has no keys */
    VB_TRY_ALLOC(vb_json_parse_without_nul(&reply, arena, body, &(vb_error){0}) != VB_NO_MEMORY,
                 error);
    vb_aws_keys issued = {.id = json_string_value(json_object_get(reply, "AccessKeyId")),
                          .secret = json_string_value(json_object_get(reply, "SecretAccessKey")),
                          .token = json_string_value(json_object_get(reply, "Token"))};
    return accept_keys(out, issued, json_string_value(json_object_get(reply, "Expiration")), error);
}

bool vb_aws_is_container_address(const char *url)
{
    vb_url parts = vb_url_split(url);
    if (vb_bytes_equal(parts.scheme, vb_bytes_of_text("https")))
        return true;
    char host[INET6_ADDRSTRLEN + sizeof "[]:65535"];
    snprintf(host, sizeof host, "%.*s", VB_BYTES_ARGS(parts.host));
    char *port = strrchr(host, ':');
    if (port && !strchr(port, ']'))
        *port = '\0';
    static const char *const AGENTS[] = {"localhost", "[::1]", CONTAINER_AGENT, POD_AGENT,
                                         POD_AGENT_V6};
    for (size_t i = 0; i < VB_COUNT(AGENTS); i++) {
        if (strcmp(host, AGENTS[i]) == 0)
            return true;
    }
    uint8_t address[4];
    return inet_pton(AF_INET, host, address) == 1 && address[0] == IN_LOOPBACKNET;
}

vb_status vb_aws_container_keys(vb_aws_keys *out, vb_arena *arena, vb_error *error)
{
    const char *relative = vb_aws_environment("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    const char *url = vb_aws_environment("AWS_CONTAINER_CREDENTIALS_FULL_URI");
    if (relative)
        VB_TRY_ALLOC(url = vb_arena_format(arena, "http://" CONTAINER_AGENT "%s", relative), error);
    if (!url)
        return VB_OK;
    if (!vb_aws_is_container_address(url))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the container's credentials must come over https, or from this machine");
    char *token = (char *)vb_aws_environment("AWS_CONTAINER_AUTHORIZATION_TOKEN");
    const char *token_file = vb_aws_environment("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    if (token_file)
        VB_TRY(vb_aws_read_text(&token, arena, token_file, error));
    VB_TRY_AT(ask_agent(out, arena, url, VB_PAIRS({"Authorization", token}), error), error,
              "the container's role");
    return VB_OK;
}

/* Version 2 of the instance metadata service: a session token, the role's name, then its keys. */
static vb_status ask_instance(vb_aws_keys *out, vb_arena *arena, vb_bytes endpoint, vb_error *error)
{
    vb_bytes token;
    vb_bytes role;
    vb_http_request request = {
        .method = "PUT",
        .url = vb_arena_format(arena, "%.*s/latest/api/token", VB_BYTES_ARGS(endpoint)),
        .headers = VB_PAIRS({"X-aws-ec2-metadata-token-ttl-seconds", "60"})};
    VB_TRY(ask(&token, arena, &AGENT, request, error));
    request = (vb_http_request){
        .method = "GET",
        .url = vb_arena_format(arena, "%.*s/latest/meta-data/iam/security-credentials/",
                               VB_BYTES_ARGS(endpoint)),
        .headers = VB_PAIRS({"X-aws-ec2-metadata-token", (const char *)token.data})};
    VB_TRY(ask(&role, arena, &AGENT, request, error));
    role.size = strcspn((const char *)role.data, "\r\n");
    return ask_agent(out, arena, vb_arena_format(arena, "%s%.*s", request.url, VB_BYTES_ARGS(role)),
                     request.headers, error);
}

vb_status vb_aws_instance_keys(vb_aws_keys *out, vb_arena *arena, vb_error *error)
{
    const char *disabled = vb_aws_environment("AWS_EC2_METADATA_DISABLED");
    if (disabled && strcasecmp(disabled, "true") == 0)
        return VB_OK;
    const char *chosen = vb_aws_environment("AWS_EC2_METADATA_SERVICE_ENDPOINT");
    vb_bytes endpoint = vb_bytes_of_text(chosen ? chosen : INSTANCE_ENDPOINT);
    endpoint.size -= endpoint.data[endpoint.size - 1] == '/';
    VB_TRY_AT(ask_instance(out, arena, endpoint, error), error,
              "no AWS credentials are set, and the instance gave none");
    return VB_OK;
}
