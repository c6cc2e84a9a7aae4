#include <stdlib.h>

#include "api/report.h"
#include "api/settings.h"
#include "base/clock.h"
#include "iceberg/catalog/config.h"
#include "io/local.h"
#include "registry/client.h"
#include "registry/versions.h"

/* ---- Opening ---- */

static vb_status find_default(const char **out, vb_arena *arena, const vb_catalog_options *catalog,
                              vb_error *error)
{
    vb_properties given = {0};
    vb_catalog_config config;
    VB_TRY(vb_settings_read(&given, arena, catalog->properties, error));
    VB_TRY(vb_catalog_config_load(&config, arena, catalog->name, &given, error));
    const char *warehouse = vb_properties_get(&config.properties, "warehouse");
    const char *folder = warehouse ? vb_local_path(warehouse) : NULL;
    if (!folder || *folder != '/')
        return VB_FAIL(error, VB_NOT_FOUND,
                       "the catalog has no local warehouse to hold the registry; name a registry");
    VB_TRY_ALLOC(*out = vb_arena_format(arena, "%s/registry.db", folder), error);
    return VB_OK;
}

static vb_status open_url(vb_registry *registry, const char *url, const char *token,
                          vb_error *error)
{
    vb_arena *arena = &registry->arena;
    size_t size = strlen(url);
    while (url[size - 1] == '/')
        size--;
    VB_TRY_ALLOC(registry->url = vb_arena_text(arena, vb_bytes_of(url, size)), error);
    if (token)
        VB_TRY_ALLOC(registry->authorization = vb_arena_format(arena, "Bearer %s", token), error);
    /* A caller who wants to wait longer calls again. */
    const vb_http_options options = {.attempts = 3, .retry_timeout_ms = 10000};
    return vb_http_client_new(&registry->http, arena, &options, error);
}

static vb_status open_parts(vb_registry *registry, const vb_registry_options *options,
                            vb_error *error)
{
    const char *address = options->address;
    if (options->client)
        VB_TRY_ALLOC(registry->client = vb_arena_strdup(&registry->arena, options->client), error);
    if (!address)
        VB_TRY(find_default(&address, &registry->arena, &options->catalog, error));
    if (strncmp(address, "http://", 7) == 0 || strncmp(address, "https://", 8) == 0)
        return open_url(registry, address, options->token, error);
    return vb_sql_open(&registry->store.sql, &registry->arena, address, error);
}

vb_status vb_registry_open(vb_registry **out, const vb_registry_options *options, vb_error *error)
{
    VB_TRY_ALLOC(*out = calloc(1, sizeof **out), error);
    vb_status status = open_parts(*out, options ? options : &(vb_registry_options){0}, error);
    if (status != VB_OK) {
        vb_registry_close(*out);
        *out = NULL;
    }
    return status;
}

void vb_registry_close(vb_registry *registry)
{
    if (!registry)
        return;
    vb_store_save_counts(&registry->store);
    vb_schema_cache_release(&registry->cache);
    vb_arena_release(&registry->arena);
    free(registry);
}

bool vb_registry_is_store(const vb_registry *registry)
{
    return !registry->url;
}

/* ---- Requests ---- */

/* Hands over the answer if there is one, and releases the arena. */
static vb_status deliver(char **json, vb_arena *arena, const vb_registry_answer *answer,
                         vb_status status, vb_error *error)
{
    *json = NULL;
    if (status == VB_OK && !answer->text)
        status = vb_report_deliver(json, json_incref(answer->json), error);
    else if (status == VB_OK && !(*json = strdup(answer->text)))
        status = VB_FAIL_MEMORY(error);
    vb_arena_release(arena);
    return status;
}

vb_status vb_registry_call(char **json, int *code, vb_registry *registry,
                           const vb_registry_request *request, vb_error *error)
{
    vb_arena arena = {0};
    vb_registry_answer answer;
    vb_status status = vb_registry_ask(&answer, &arena, registry, request, error);
    status = deliver(json, &arena, &answer, status, error);
    if (code && status != VB_OK)
        *code = answer.code ? answer.code : VB_CODE_STORE_FAILED;
    return status;
}

static vb_status propose(vb_registry_answer *out, vb_arena *arena, vb_registry *registry,
                         const char *method, const char *route, vb_pair option,
                         const vb_proposal *proposal, vb_error *error)
{
    json_t *body;
    VB_TRY(vb_json_pack(&body, arena, error, "{ss* s[] ss* ss*}", "schema", proposal->schema,
                        "references", "note", proposal->note, "business_version",
                        proposal->business_version));
    for (size_t i = 0; i < proposal->reference_count; i++) {
        const vb_schema_reference *reference = &proposal->references[i];
        json_t *item;
        VB_TRY(vb_json_pack(&item, arena, error, "{ss* ss* si}", "name", reference->name, "subject",
                            reference->subject, "version",
                            reference->version ? reference->version : -1));
        VB_TRY_ALLOC(json_array_append(json_object_get(body, "references"), item) == 0, error);
    }
    return vb_registry_send(out, arena, registry, method, route,
                            VB_PAIRS({"subject", proposal->subject}, {"report", "true"}, option),
                            body, error);
}

/* Another registry tells only whether it passes, and why not in its own words. */
static vb_status report_of_check(json_t **answer, vb_arena *arena, vb_error *error)
{
    json_t *report = json_object_get(*answer, "report");
    const json_t *messages = json_object_get(*answer, "messages");
    bool passes = json_is_true(json_object_get(*answer, "is_compatible"));
    *answer = report;
    if (report)
        return VB_OK;
    VB_TRY(vb_json_pack(answer, arena, error, "{ss s[] s[] s[]}", "verdict",
                        passes ? "compatible" : "incompatible", "changes", "breaks",
                        "broken_consumers"));
    for (size_t i = 0; !passes && i < json_array_size(messages); i++) {
        json_t *item = json_pack("{sO}", "message", json_array_get(messages, i));
        VB_TRY_ALLOC(json_array_append_new(json_object_get(*answer, "breaks"), item) == 0, error);
    }
    return VB_OK;
}

vb_status vb_registry_check(char **json, vb_registry *registry, const vb_proposal *proposal,
                            vb_error *error)
{
    vb_arena arena = {0};
    vb_registry_answer answer = {0};
    vb_status status =
        propose(&answer, &arena, registry, "POST", "/compatibility/subjects/{subject}/versions",
                (vb_pair){"verbose", "true"}, proposal, error);
    if (status == VB_OK)
        status = report_of_check(&answer.json, &arena, error);
    return deliver(json, &arena, &answer, status, error);
}

vb_status vb_registry_register(char **json, vb_registry *registry, const vb_proposal *proposal,
                               vb_error *error)
{
    vb_arena arena = {0};
    vb_registry_answer answer = {0};
    vb_status status = propose(&answer, &arena, registry, "POST", "/subjects/{subject}/versions",
                               (vb_pair){"normalize", "false"}, proposal, error);
    return deliver(json, &arena, &answer, status, error);
}

vb_status vb_registry_set_consumer(char **json, vb_registry *registry, const char *consumer,
                                   const vb_proposal *reader, vb_error *error)
{
    vb_arena arena = {0};
    vb_registry_answer answer = {0};
    vb_status status =
        propose(&answer, &arena, registry, "PUT", "/subjects/{subject}/consumers/{consumer}",
                (vb_pair){"consumer", consumer}, reader, error);
    if (answer.code == VB_CODE_NO_ROUTE)
        status = VB_FAIL(error, VB_UNSUPPORTED, "this registry does not know of consumers");
    return deliver(json, &arena, &answer, status, error);
}

vb_status vb_registry_negotiate(char **json, vb_registry *registry, const vb_negotiation *known,
                                vb_error *error)
{
    vb_arena arena = {0};
    vb_registry_answer answer = {0};
    json_t *body;
    vb_status status =
        vb_json_pack(&body, &arena, error, "{ss* ss* ss* sI ss* ss*}", "crc64", known->crc64, "md5",
                     known->md5, "sha256", known->sha256, "length", (json_int_t)known->length,
                     "canonical", known->canonical, "canonicalizer", known->canonicalizer);
    if (status == VB_OK)
        status = vb_registry_find_keys(&answer.json, &arena, registry, body, error);
    const char *outcome = status == VB_OK ? vb_entry_text(answer.json, "outcome") : NULL;
    if (outcome && strcmp(outcome, vb_outcome_names[VB_COLLISION]) == 0)
        registry->written_ns = vb_clock_steady_ns();
    return deliver(json, &arena, &answer, status, error);
}

vb_status vb_registry_schema_of_subject(vb_avsc **out, vb_registry *registry, const char *subject,
                                        int32_t version, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = vb_registry_fetch(
        out, &arena, registry, "/subjects/{subject}/versions/{version}",
        VB_PAIRS({"subject", subject}, {"version", version ? VB_DIGITS(version) : "latest"}),
        error);
    *out = status == VB_OK ? vb_shared_retain(*out) : NULL;
    vb_arena_release(&arena);
    return status;
}
