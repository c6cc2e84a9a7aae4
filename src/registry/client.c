#include "registry/client.h"

#include "base/clock.h"
#include "column/utf8.h"
#include "http/url.h"
#include "registry/proposal.h"

/* ---- Over HTTP ---- */

static bool is_in_route(const char *route, const char *key)
{
    for (const char *at = route; (at = strchr(at, '{')); at++) {
        if (vb_bytes_equal(vb_bytes_of(at + 1, strcspn(at + 1, "}")), vb_bytes_of_text(key)))
            return true;
    }
    return false;
}

static vb_status write_url(vb_buffer *url, vb_arena *arena, const vb_registry_request *request,
                           vb_error *error)
{
    const char *rest = request->route;
    for (const char *open; (open = strchr(rest, '{')); rest = strchrnul(open, '/')) {
        const char *name = vb_arena_text(arena, vb_bytes_of(open + 1, strcspn(open + 1, "}")));
        VB_TRY_ALLOC(name, error);
        const char *value = vb_pairs_get(request->parameters, name);
        if (!value || !*value)
            return VB_FAIL(error, VB_INVALID_INPUT, "%s needs a %s", request->route, name);
        vb_buffer_append(url, rest, (size_t)(open - rest));
        vb_url_escape(url, vb_bytes_of_text(value));
    }
    vb_buffer_append_text(url, rest);
    vb_pair_list query = {0};
    for (size_t i = 0; i < request->parameters.count; i++) {
        if (!is_in_route(request->route, request->parameters.items[i].key))
            VB_TRY_ALLOC(VB_PUSH(arena, &query, request->parameters.items[i]), error);
    }
    vb_buffer_append(url, "?", query.count > 0);
    vb_url_write_form(url, vb_pair_list_view(&query));
    VB_TRY_ALLOC(vb_buffer_text(url), error);
    return VB_OK;
}

/* Only one of the registry's own codes says that a thing is unknown: a proxy says 404 too. */
static vb_status explain(vb_registry_answer *out, const char *place, int http_status,
                         vb_error *error)
{
    int64_t code = vb_entry_number(out->json, "error_code");
    const char *message = vb_entry_text(out->json, "message");
    out->code = code / 100 == http_status ? (int)code : http_status;
    if (http_status == 405)
        out->code = VB_CODE_NO_ROUTE;
    vb_status status = code ? vb_status_of_code(out->code) : VB_IO;
    if (status != VB_IO && message)
        return VB_FAIL(error, status, "%s", message);
    return VB_FAIL(error, status, "the registry at %s answered %d%s%s", place, http_status,
                   message ? ": " : "", message ? message : "");
}

static vb_status ask_server(vb_registry_answer *out, vb_arena *arena, vb_registry *registry,
                            const vb_registry_request *request, vb_error *error)
{
    const char *type = "application/vnd.schemaregistry.v1+json";
    vb_buffer *url = vb_buffer_new(arena);
    VB_TRY_ALLOC(url, error);
    vb_buffer_append_text(url, registry->url);
    VB_TRY(write_url(url, arena, request, error));
    bool is_step = strncmp(request->route, "/canonicalizer/", strlen("/canonicalizer/")) == 0;
    const vb_http_request sent = {
        .method = request->method,
        .url = vb_buffer_text(url),
        .headers = VB_PAIRS({"Accept", type}, {"Content-Type", request->body ? type : NULL},
                            {"Authorization", registry->authorization},
                            {"X-Vecberg-Client", request->client}),
        .body = vb_bytes_of_text(request->body ? request->body : ""),
        /* Deleting "latest" twice, or rolling back twice, would do more than was asked. */
        .at_most_once = is_step || strcmp(request->method, "DELETE") == 0,
    };
    vb_http_response response;
    VB_TRY(vb_http_send(&response, arena, registry->http, &sent, error));
    const char *place = vb_url_display(arena, registry->url);
    bool is_json = vb_json_parse(&out->json, arena, response.body, error) == VB_OK;
    if (!vb_http_succeeded(&response))
        return explain(out, place, response.status, error);
    return is_json ? VB_OK : VB_FAIL(error, VB_IO, "%s did not answer as a registry does", place);
}

/* ---- Either way ---- */

static vb_status ask_store(vb_registry_answer *out, vb_arena *arena, vb_registry *registry,
                           const vb_registry_request *request, vb_error *error)
{
    vb_exchange exchange = {.arena = arena, .store = &registry->store, .request = request};
    vb_status status = vb_exchange_run(&exchange, error);
    *out = (vb_registry_answer){exchange.reply, exchange.text, exchange.code};
    return status;
}

vb_status vb_registry_ask(vb_registry_answer *out, vb_arena *arena, vb_registry *registry,
                          const vb_registry_request *request, vb_error *error)
{
    *out = (vb_registry_answer){0};
    vb_registry_request named = *request;
    named.client = request->client ? request->client : registry->client;
    if (named.client) {
        vb_excerpt printable = vb_excerpt_of(vb_bytes_of_text(named.client));
        VB_TRY_ALLOC(named.client = vb_arena_strdup(arena, printable.text), error);
    }
    vb_status status =
        (registry->url ? ask_server : ask_store)(out, arena, registry, &named, error);
    if (strcmp(request->method, "GET") != 0 && strcmp(request->route, "/fingerprints") != 0)
        registry->written_ns = vb_clock_steady_ns();
    return status;
}

vb_status vb_registry_send(vb_registry_answer *out, vb_arena *arena, vb_registry *registry,
                           const char *method, const char *route, vb_pairs parameters,
                           const json_t *body, vb_error *error)
{
    vb_registry_request request = {.method = method, .route = route, .parameters = parameters};
    *out = (vb_registry_answer){0};
    if (body)
        VB_TRY(vb_stored_json(&request.body, arena, body, error));
    return vb_registry_ask(out, arena, registry, &request, error);
}

static vb_status find_version(json_t **out, vb_arena *arena, void *registry, const char *subject,
                              int64_t version, vb_error *error)
{
    vb_registry_answer answer;
    VB_TRY(vb_registry_send(
        &answer, arena, registry, "GET", "/subjects/{subject}/versions/{version}",
        VB_PAIRS({"subject", subject}, {"version", VB_DIGITS(version)}, {"deleted", "true"}), NULL,
        error));
    *out = answer.json;
    return VB_OK;
}

vb_status vb_registry_parse(vb_avsc **out, vb_arena *arena, vb_registry *registry,
                            const json_t *entry, vb_error *error)
{
    return vb_avsc_load(out, arena, entry, (vb_version_source){find_version, registry}, error);
}

vb_status vb_registry_fetch(vb_avsc **out, vb_arena *arena, vb_registry *registry,
                            const char *route, vb_pairs parameters, vb_error *error)
{
    vb_registry_answer answer;
    VB_TRY(vb_registry_send(&answer, arena, registry, "GET", route, parameters, NULL, error));
    if (!vb_entry_text(answer.json, "schema"))
        return VB_FAIL(error, VB_IO, "the registry's answer holds no schema");
    VB_TRY(vb_registry_parse(out, arena, registry, answer.json, error));
    if (!(*out)->id) /* Confluent does not repeat the id that it was asked for */
        (*out)->id = vb_positive_number(vb_pairs_get(parameters, "id"));
    return VB_OK;
}
