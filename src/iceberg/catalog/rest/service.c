#include "iceberg/catalog/rest/service.h"

#include <strings.h>

#include "http/url.h"

#define HEADER_PREFIX "header."
#define DELEGATION_HEADER "X-Iceberg-Access-Delegation"

vb_status vb_rest_parse(json_t **out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    vb_status status = vb_json_parse(out, arena, text, error);
    if (status == VB_CORRUPT)
        return VB_FAIL(error, VB_CORRUPT, "the catalog's reply is not JSON: check its `uri`");
    return status;
}

static bool wants_new_credentials(int status)
{
    return status == 401 || status == 419;
}

static vb_status explain(vb_arena *arena, const vb_http_request *request,
                         const vb_http_response *response, vb_error *error)
{
    const char *url = vb_url_display(arena, request->url);
    if (wants_new_credentials(response->status))
        return VB_FAIL(error, VB_IO,
                       "%s %s: status %d: check the catalog's `token` or `credential`",
                       request->method, url, response->status);
    json_t *reply = NULL;
    vb_error ignored;
    vb_json_parse(&reply, arena, response->body, &ignored);
    const char *message =
        json_string_value(json_object_get(json_object_get(reply, "error"), "message"));
    return VB_FAIL(error, VB_IO, "%s %s: status %d%s%.400s", request->method, url, response->status,
                   message ? ": " : "", message ? message : "");
}

static bool may_have_acted(const vb_http_response *response)
{
    int status = response->status;
    return response->was_sent &&
           (status == 0 || status == 408 || (status >= 500 && status != VB_REST_NOT_IMPLEMENTED));
}

static vb_status send_with_token(vb_http_response *out, vb_arena *arena,
                                 const vb_rest_service *service, vb_http_request request,
                                 const char *token, vb_error *error)
{
    vb_pair_list headers = {0};
    vb_pair bearer = {"Authorization", vb_arena_format(arena, "Bearer %s", token)};
    VB_TRY_ALLOC(bearer.value && vb_pair_list_add(&headers, arena, request.headers) &&
                     VB_PUSH(arena, &headers, bearer),
                 error);
    request.headers = vb_pair_list_view(&headers);
    return vb_http_send(out, arena, service->client, &request, error);
}

static vb_status send_until_admitted(vb_http_response *out, vb_arena *arena,
                                     const vb_rest_service *service, const vb_http_request *request,
                                     const char *token, vb_error *error)
{
    if (token)
        VB_TRY(send_with_token(out, arena, service, *request, token, error));
    if (!token || wants_new_credentials(out->status))
        VB_TRY(vb_http_send(out, arena, service->client, request, error));
    if (wants_new_credentials(out->status) && vb_rest_auth_forget(service->auth))
        VB_TRY(vb_http_send(out, arena, service->client, request, error));
    return VB_OK;
}

vb_status vb_rest_send(vb_http_response *out, vb_arena *arena, const vb_rest_service *service,
                       vb_rest_call call, vb_error *error)
{
    *out = (vb_http_response){0};
    vb_buffer *body = vb_buffer_new(arena);
    const char *url = call.path ? vb_arena_format(arena, "%s%s", service->url, call.path) : NULL;
    VB_TRY_ALLOC(body && url, error);
    if (call.body)
        vb_json_write(body, call.body);
    VB_TRY(vb_buffer_check(body, error));
    const vb_http_request request = {
        .method = call.method,
        .url = url,
        .headers = service->headers,
        .body = vb_buffer_view(body),
        .at_most_once = strcmp(call.method, "GET") != 0,
        .authorize = vb_rest_authorize,
        .authorize_context = service->auth,
    };
    vb_status status = send_until_admitted(out, arena, service, &request, call.token, error);
    if (status != VB_OK)
        out->status = 0;
    else if (!vb_http_succeeded(out))
        status = explain(arena, &request, out, error);
    if (status != VB_OK && request.at_most_once && may_have_acted(out))
        status = error->status = VB_COMMIT_UNKNOWN;
    return status;
}

void vb_rest_write_namespace(vb_buffer *out, const vb_rest_service *service, vb_bytes space)
{
    for (size_t i = 0; i < space.size; i++) {
        if (space.data[i] == '.')
            vb_buffer_append_text(out, service->separator);
        else
            vb_url_escape(out, vb_bytes_of(space.data + i, 1));
    }
}

const char *vb_rest_path(vb_arena *arena, const vb_rest_service *service, const char *space,
                         const char *collection, const char *table)
{
    vb_buffer path = {0};
    vb_buffer_append_text(&path, "/namespaces/");
    vb_rest_write_namespace(&path, service, vb_bytes_of_text(space));
    vb_buffer_format(&path, "/%s%s", collection, table ? "/" : "");
    if (table)
        vb_url_escape(&path, vb_bytes_of_text(table));
    return vb_buffer_finish(&path, arena);
}

static vb_status gather_headers(vb_pairs *out, vb_arena *arena, const vb_properties *properties,
                                vb_error *error)
{
    vb_pair_list headers = {0};
    const char *delegation = "vended-credentials";
    for (size_t i = 0; i < properties->count; i++) {
        const vb_setting *setting = &properties->items[i];
        if (strncmp(setting->key, HEADER_PREFIX, strlen(HEADER_PREFIX)) != 0)
            continue;
        const char *name = setting->key + strlen(HEADER_PREFIX);
        if (strcasecmp(name, DELEGATION_HEADER) == 0)
            delegation = setting->value;
        else if (strcasecmp(name, "Content-Type") != 0)
            VB_TRY_ALLOC(VB_PUSH(arena, &headers, (vb_pair){name, setting->value}), error);
    }
    VB_TRY_ALLOC(VB_PUSH(arena, &headers, (vb_pair){DELEGATION_HEADER, delegation}) &&
                     VB_PUSH(arena, &headers, (vb_pair){"Content-Type", "application/json"}),
                 error);
    *out = vb_pair_list_view(&headers);
    return VB_OK;
}

/* A prefix or separator may come escaped already, so only what a URL cannot hold is escaped. */
static void write_url_part(vb_buffer *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("%/:", *text))
            vb_buffer_append_u8(out, (uint8_t)*text);
        else
            vb_url_escape(out, vb_bytes_of(text, 1));
    }
}

static vb_status set_addresses(vb_rest_service *service, vb_arena *arena,
                               const vb_properties *properties, vb_error *error)
{
    const char *prefix = vb_properties_get(properties, "prefix");
    const char *separator = vb_properties_get(properties, "namespace-separator");
    vb_buffer text = {0};
    vb_buffer_append_text(&text, service->url);
    if (prefix && *prefix) {
        vb_buffer_append_u8(&text, '/');
        write_url_part(&text, prefix);
    }
    if (!text.failed && text.data[text.size - 1] == '/')
        text.size--;
    service->url = vb_buffer_finish(&text, arena);
    write_url_part(&text, separator && *separator ? separator : "%1F");
    service->separator = vb_buffer_finish(&text, arena);
    VB_TRY_ALLOC(service->url && service->separator, error);
    return VB_OK;
}

/* All but the prefix and the separator, which only the service can tell. */
static vb_status configure(vb_rest_service *out, vb_arena *arena, const vb_properties *properties,
                           vb_error *error)
{
    const char *uri = vb_properties_get(properties, "uri");
    if (strncmp(uri, "http://", 7) != 0 && strncmp(uri, "https://", 8) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the `uri` of a REST catalog starts with http:// or https://");
    out->url = vb_arena_format(arena, "%s%sv1", uri, uri[strlen(uri) - 1] == '/' ? "" : "/");
    VB_TRY_ALLOC(out->url, error);
    const vb_http_options options = {
        .ca_file = vb_properties_get(properties, "ssl.cabundle"),
        .certificate_file = vb_properties_get(properties, "ssl.client.cert"),
        .key_file = vb_properties_get(properties, "ssl.client.key"),
        .attempts = 5,
    };
    VB_TRY(vb_http_client_new(&out->client, arena, &options, error));
    VB_TRY(gather_headers(&out->headers, arena, properties, error));
    return vb_rest_auth_new(&out->auth, arena, out->client, out->url, properties, error);
}

static vb_status fetch_config(json_t **out, vb_arena *arena, const vb_properties *properties,
                              vb_error *error)
{
    vb_rest_service service = {0};
    VB_TRY(configure(&service, arena, properties, error));
    const char *warehouse = vb_properties_get(properties, "warehouse");
    vb_buffer path = {0};
    vb_buffer_append_text(&path, warehouse ? "/config?" : "/config");
    vb_url_write_form(&path, VB_PAIRS({"warehouse", warehouse}));
    vb_http_response response;
    VB_TRY(vb_rest_send(&response, arena, &service,
                        (vb_rest_call){"GET", .path = vb_buffer_finish(&path, arena)}, error));
    return vb_rest_parse(out, arena, response.body, error);
}

static vb_status merge_config(vb_properties *properties, vb_arena *arena, vb_arena *scratch,
                              vb_error *error)
{
    json_t *config;
    vb_properties defaults = {0};
    vb_properties overrides = {0};
    VB_TRY(fetch_config(&config, scratch, properties, error));
    VB_TRY(vb_properties_from_json(&defaults, scratch, json_object_get(config, "defaults"), error));
    VB_TRY(
        vb_properties_from_json(&overrides, scratch, json_object_get(config, "overrides"), error));
    vb_properties merged = {0};
    VB_TRY(vb_properties_set_all(&merged, arena, &defaults, error));
    VB_TRY(vb_properties_set_all(&merged, arena, properties, error));
    VB_TRY(vb_properties_set_all(&merged, arena, &overrides, error));
    *properties = merged;
    return VB_OK;
}

vb_status vb_rest_service_open(vb_rest_service *out, vb_arena *arena, vb_properties *properties,
                               vb_error *error)
{
    vb_arena scratch = {0};
    vb_status status = merge_config(properties, arena, &scratch, error);
    vb_arena_release(&scratch);
    VB_TRY(status);
    VB_TRY(configure(out, arena, properties, error));
    return set_addresses(out, arena, properties, error);
}
