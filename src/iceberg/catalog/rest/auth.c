#include "iceberg/catalog/rest/auth.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "http/aws/credentials.h"
#include "http/digest.h"
#include "http/url.h"

enum {
    MAX_TOKEN_REPLY = 1 << 20,
    DEFAULT_TOKEN_SECONDS = 3600,
    RENEWAL_MARGIN_MS = 60 * 1000,
};

typedef struct token {
    int64_t renew_ms;
    char header[];
} token;

struct vb_rest_auth {
    vb_http_client *client;
    const char *fixed_header;
    /* The request for a token, if `token_url` is set. */
    const char *token_url;
    const char *token_form;
    const char *token_authorization;
    /* Taken and put back with no lock, which a fork could leave held. */
    token *_Atomic token;
    vb_aws_signer signer; /* if it has credentials */
};

static void release(void *auth)
{
    free(((vb_rest_auth *)auth)->token);
}

static vb_status require(const char **out, const vb_properties *properties, const char *key,
                         vb_error *error)
{
    *out = vb_properties_get(properties, key);
    return *out ? VB_OK : (vb_status)VB_FAIL(error, VB_INVALID_INPUT, "`%s` is not set", key);
}

static vb_status basic_header(const char **out, vb_arena *arena, const vb_properties *properties,
                              const char *user_key, const char *password_key, vb_error *error)
{
    const char *user;
    const char *password;
    VB_TRY(require(&user, properties, user_key, error));
    VB_TRY(require(&password, properties, password_key, error));
    const char *joined = vb_arena_format(arena, "%s:%s", user, password);
    const char *encoded = joined ? vb_base64(arena, vb_bytes_of_text(joined)) : NULL;
    VB_TRY_ALLOC(encoded && (*out = vb_arena_format(arena, "Basic %s", encoded)), error);
    return VB_OK;
}

static vb_status set_form(vb_rest_auth *auth, vb_arena *arena, vb_pairs fields, vb_error *error)
{
    vb_buffer form = {0};
    vb_url_write_form(&form, fields);
    VB_TRY_ALLOC(auth->token_form = vb_buffer_finish(&form, arena), error);
    return VB_OK;
}

/* `credential` is `id:secret`, or the secret alone. */
static vb_status use_credential(vb_rest_auth *auth, vb_arena *arena, const char *base_url,
                                const vb_properties *properties, vb_error *error)
{
    const char *credential = vb_properties_get(properties, "credential");
    const char *colon = strchr(credential, ':');
    const char *id =
        colon ? vb_arena_text(arena, vb_bytes_of(credential, (size_t)(colon - credential))) : NULL;
    const char *scope = vb_properties_get(properties, "scope");
    auth->token_url = vb_properties_get(properties, "oauth2-server-uri");
    if (!auth->token_url)
        auth->token_url = vb_arena_format(arena, "%s/oauth/tokens", base_url);
    VB_TRY_ALLOC(auth->token_url && (id || !colon), error);
    return set_form(auth, arena,
                    VB_PAIRS({"grant_type", "client_credentials"}, {"client_id", id},
                             {"client_secret", colon ? colon + 1 : credential},
                             {"scope", scope ? scope : "catalog"},
                             {"audience", vb_properties_get(properties, "audience")},
                             {"resource", vb_properties_get(properties, "resource")}),
                    error);
}

static vb_status use_oauth2(vb_rest_auth *auth, vb_arena *arena, const vb_properties *properties,
                            vb_error *error)
{
    VB_TRY(require(&auth->token_url, properties, "auth.oauth2.token-url", error));
    VB_TRY(basic_header(&auth->token_authorization, arena, properties, "auth.oauth2.client-id",
                        "auth.oauth2.client-secret", error));
    return set_form(auth, arena,
                    VB_PAIRS({"grant_type", "client_credentials"},
                             {"scope", vb_properties_get(properties, "auth.oauth2.scope")}),
                    error);
}

static vb_status choose_scheme(vb_rest_auth *auth, vb_arena *arena, const char *base_url,
                               const vb_properties *properties, vb_error *error)
{
    const char *type = vb_properties_get(properties, "auth.type");
    const char *bearer = vb_properties_get(properties, "token");
    if (!type && vb_properties_get(properties, "credential"))
        return use_credential(auth, arena, base_url, properties, error);
    if (!type && bearer)
        VB_TRY_ALLOC(auth->fixed_header = vb_arena_format(arena, "Bearer %s", bearer), error);
    if (!type || strcmp(type, "noop") == 0)
        return VB_OK;
    if (strcmp(type, "basic") == 0)
        return basic_header(&auth->fixed_header, arena, properties, "auth.basic.username",
                            "auth.basic.password", error);
    if (strcmp(type, "oauth2") == 0)
        return use_oauth2(auth, arena, properties, error);
    return VB_FAIL(error, VB_UNSUPPORTED,
                   "the `auth.type` \"%s\" is not supported: use noop, basic or oauth2", type);
}

static vb_status choose_signer(vb_aws_signer *signer, vb_arena *arena,
                               const vb_properties *properties, vb_error *error)
{
    bool enabled;
    VB_TRY(vb_properties_boolean(&enabled, properties, "rest.sigv4-enabled", false, error));
    if (!enabled)
        return VB_OK;
    const vb_aws_options options = {.properties = vb_pair_list_view(properties), .prefix = "rest."};
    const char *service = vb_properties_get(properties, "rest.signing-name");
    signer->scope.service = service ? service : "execute-api";
    signer->scope.region = vb_properties_get(properties, "rest.signing-region");
    if (!signer->scope.region)
        VB_TRY(vb_aws_region(&signer->scope.region, arena, &options, error));
    return vb_aws_credentials_new(&signer->credentials, arena, &options, error);
}

vb_status vb_rest_auth_new(vb_rest_auth **out, vb_arena *arena, vb_http_client *client,
                           const char *base_url, const vb_properties *properties, vb_error *error)
{
    vb_rest_auth *auth = VB_NEW(arena, vb_rest_auth);
    VB_TRY_ALLOC(auth && vb_arena_defer(arena, release, auth), error);
    auth->client = client;
    *out = auth;
    VB_TRY(choose_scheme(auth, arena, base_url, properties, error));
    return choose_signer(&auth->signer, arena, properties, error);
}

static vb_status make_token(token **out, const char *text, int64_t seconds, vb_error *error)
{
    vb_buffer made = {0};
    int64_t life_ms = 1000 * (seconds > 0 ? VB_MIN(seconds, INT32_MAX) : DEFAULT_TOKEN_SECONDS);
    token head = {vb_clock_now_ms() + life_ms - VB_MIN(life_ms / 2, RENEWAL_MARGIN_MS)};
    vb_buffer_append(&made, &head, sizeof head);
    vb_buffer_format(&made, "Bearer %s", text);
    if (!vb_buffer_text(&made)) {
        vb_buffer_release(&made);
        return VB_FAIL_MEMORY(error);
    }
    *out = (token *)made.data;
    return VB_OK;
}

/* Of a refusal only the code is shown, since a description may repeat the secret. */
static vb_status fetch_token(token **out, vb_arena *arena, const vb_rest_auth *auth,
                             vb_error *error)
{
    const vb_http_request request = {
        .method = "POST",
        .url = auth->token_url,
        .headers = VB_PAIRS({"Content-Type", "application/x-www-form-urlencoded"},
                            {"Authorization", auth->token_authorization}),
        .body = vb_bytes_of_text(auth->token_form),
        .limit = MAX_TOKEN_REPLY,
    };
    vb_http_response response;
    VB_TRY(vb_http_send(&response, arena, auth->client, &request, error));
    json_t *reply = NULL;
    vb_error ignored;
    vb_json_parse(&reply, arena, response.body, &ignored);
    const char *text = json_string_value(json_object_get(reply, "access_token"));
    if (vb_http_succeeded(&response) && text)
        return make_token(out, text, json_integer_value(json_object_get(reply, "expires_in")),
                          error);
    const char *code = json_string_value(json_object_get(reply, "error"));
    return VB_FAIL(error, VB_IO, "%s gave no token (status %d%s%.32s): check the credentials",
                   vb_url_display(arena, auth->token_url), response.status, code ? ", " : "",
                   code ? code : "");
}

static vb_status current_token(const char **out, vb_arena *arena, vb_rest_auth *auth,
                               vb_error *error)
{
    token *held = atomic_exchange(&auth->token, NULL);
    if (!held || vb_clock_now_ms() >= held->renew_ms) {
        free(held);
        VB_TRY(fetch_token(&held, arena, auth, error));
    }
    *out = vb_arena_strdup(arena, held->header);
    free(atomic_exchange(&auth->token, held));
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

vb_status vb_rest_authorize(vb_pair_list *headers, vb_arena *arena, const vb_http_request *request,
                            void *context, vb_error *error)
{
    vb_rest_auth *auth = context;
    const bool has_own = vb_pairs_get(request->headers, "Authorization");
    const char *value = has_own ? NULL : auth->fixed_header;
    if (auth->token_url && !has_own)
        VB_TRY(current_token(&value, arena, auth, error));
    VB_TRY_ALLOC(!value || VB_PUSH(arena, headers, (vb_pair){"Authorization", value}), error);
    if (!auth->signer.credentials)
        return VB_OK;
    return vb_aws_authorize(headers, arena, request, &auth->signer, error);
}

bool vb_rest_auth_forget(vb_rest_auth *auth)
{
    free(atomic_exchange(&auth->token, NULL));
    if (auth->signer.credentials)
        vb_aws_credentials_forget(auth->signer.credentials);
    return auth->token_url || auth->signer.credentials;
}
