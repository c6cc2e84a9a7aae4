#include "iceberg/catalog/rest/rest_catalog.h"

#include "iceberg/catalog/rest/listing.h"
#include "iceberg/catalog/rest/requirements.h"
#include "iceberg/catalog/rest/service.h"
#include "iceberg/catalog/rest/table_reply.h"
#include "io/store.h"

enum {
    BAD_REQUEST = 400,
    NOT_FOUND = 404,
    CONFLICT = 409,
};

static vb_status send_about(vb_http_response *out, vb_arena *arena,
                            const vb_iceberg_catalog *catalog, const vb_table_identifier *name,
                            const char *method, const json_t *body, vb_error *error)
{
    const char *path = vb_rest_path(arena, catalog->state, name->space, "tables", name->table);
    vb_status status =
        vb_rest_send(out, arena, catalog->state, (vb_rest_call){method, path, body}, error);
    return out->status == NOT_FOUND ? vb_fail_no_such_table(name, error) : status;
}

static vb_status storage_settings(vb_pairs *out, vb_arena *arena, const vb_iceberg_table *table,
                                  const vb_table_reply *reply, vb_error *error)
{
    vb_properties merged = {0};
    VB_TRY(vb_properties_set_all(&merged, arena, &table->catalog->properties, error));
    VB_TRY(vb_properties_set_all(&merged, arena, &reply->storage, error));
    *out = vb_pair_list_view(&merged);
    return VB_OK;
}

/* Any thread may call this, so it reads only what never changes in a table. */
static vb_status renew_storage_settings(vb_pairs *out, vb_arena *arena, void *context,
                                        vb_error *error)
{
    const vb_iceberg_table *table = context;
    vb_http_response response;
    vb_table_reply reply;
    VB_TRY(send_about(&response, arena, table->catalog, &table->name, "GET", NULL, error));
    VB_TRY(vb_table_reply_read(&reply, arena, response.body, error));
    return storage_settings(out, arena, table, &reply, error);
}

/* Moves the table to the version in a reply. The first one also settles how to reach its files. */
static vb_status take_reply(vb_iceberg_table *table, vb_arena *arena, vb_bytes text,
                            vb_error *error)
{
    vb_table_reply reply;
    VB_TRY(vb_table_reply_read(&reply, arena, text, error));
    if (!table->metadata && reply.storage.count) {
        vb_pairs settings;
        VB_TRY(storage_settings(&settings, arena, table, &reply, error));
        VB_TRY(vb_store_new(&table->io, &table->arena, settings, renew_storage_settings, table,
                            error));
    }
    if (table->metadata && strcmp(table->metadata->file, reply.metadata_file) == 0)
        return VB_OK;
    vb_buffer document = {0};
    vb_buffer_append_bytes(&document, reply.metadata);
    const vb_metadata *metadata;
    VB_TRY(vb_metadata_parse(&metadata, &document, reply.metadata_file, table->metadata, error));
    vb_iceberg_table_advance(table, metadata);
    return VB_OK;
}

/* The service has acted, so a reply that cannot be read must not pass for a refusal. */
static vb_status take_acknowledgement(vb_iceberg_table *table, vb_arena *arena, vb_bytes text,
                                      vb_error *error)
{
    if (take_reply(table, arena, text, error) == VB_OK)
        return VB_OK;
    return error->status = VB_COMMIT_UNKNOWN;
}

static vb_status rest_load(vb_iceberg_table *table, vb_error *error)
{
    vb_arena arena = {0};
    vb_http_response response;
    vb_status status =
        send_about(&response, &arena, table->catalog, &table->name, "GET", NULL, error);
    if (status == VB_OK)
        status = take_reply(table, &arena, response.body, error);
    vb_arena_release(&arena);
    return status;
}

/* Each level in turn, as some services demand the parent. */
static vb_status create_namespace(const vb_iceberg_table *table, vb_arena *arena, vb_error *error)
{
    json_t *body = vb_json_own(arena, json_pack("{s[] s{}}", "namespace", "properties"));
    VB_TRY_ALLOC(body, error);
    for (const char *level = table->name.space; *level; level += *level == '.') {
        size_t size = strcspn(level, ".");
        VB_TRY(vb_updates_add(json_object_get(body, "namespace"), error, "s%", level, size));
        level += size;
        vb_http_response response;
        vb_status status = vb_rest_send(&response, arena, table->catalog->state,
                                        (vb_rest_call){"POST", "/namespaces", body}, error);
        if (response.status != CONFLICT)
            VB_TRY(status);
    }
    return VB_OK;
}

static vb_status enter_table(vb_iceberg_table *table, vb_arena *arena, const char *collection,
                             const json_t *request, vb_error *error)
{
    const vb_rest_service *service = table->catalog->state;
    const vb_rest_call call = {
        "POST", vb_rest_path(arena, service, table->name.space, collection, NULL), request};
    vb_http_response response;
    vb_status status = vb_rest_send(&response, arena, service, call, error);
    if (response.status == NOT_FOUND) {
        VB_TRY(create_namespace(table, arena, error));
        status = vb_rest_send(&response, arena, service, call, error);
    }
    if (response.status == CONFLICT)
        return vb_fail_table_exists(&table->name, error);
    VB_TRY(status);
    return take_acknowledgement(table, arena, response.body, error);
}

static vb_status create_table(vb_iceberg_table *table, vb_arena *arena,
                              const vb_table_definition *definition, vb_error *error)
{
    vb_properties properties = {0};
    json_t *properties_json;
    VB_TRY(vb_properties_set(&properties, arena, "format-version", "2", error));
    VB_TRY(vb_properties_set_all(&properties, arena, definition->properties, error));
    VB_TRY(vb_properties_to_json(&properties_json, arena, &properties, error));
    const json_t *fields =
        definition->spec ? definition->spec->json : vb_json_own(arena, json_array());
    VB_TRY_ALLOC(fields, error);
    json_t *request;
    VB_TRY(vb_json_pack(&request, arena, error, "{ss ss* sO s{si sO} sb sO}", "name",
                        table->name.table, "location", definition->location, "schema",
                        definition->schema->json, "partition-spec", "spec-id", 0, "fields", fields,
                        "stage-create", false, "properties", properties_json));
    return enter_table(table, arena, "tables", request, error);
}

static vb_status rest_create(vb_iceberg_table *table, const vb_table_definition *definition,
                             vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = create_table(table, &arena, definition, error);
    vb_arena_release(&arena);
    return status;
}

static vb_status rest_adopt(vb_iceberg_table *table, const char *metadata_file, vb_error *error)
{
    vb_arena arena = {0};
    json_t *request;
    vb_status status = vb_json_pack(&request, &arena, error, "{ss ss}", "name", table->name.table,
                                    "metadata-location", metadata_file);
    if (status == VB_OK)
        status = enter_table(table, &arena, "register", request, error);
    vb_arena_release(&arena);
    return status;
}

/* No requirement covers these, so a service calls a snapshot that they have overtaken invalid. */
static bool was_overtaken(vb_iceberg_table *table)
{
    int64_t sequence_number = table->metadata->last_sequence_number;
    int version = table->metadata->format_version;
    vb_error ignored;
    return vb_iceberg_table_refresh(table, &ignored) == VB_OK &&
           (table->metadata->last_sequence_number != sequence_number ||
            table->metadata->format_version != version);
}

static vb_status commit_table(vb_iceberg_table *table, vb_arena *arena, const json_t *updates,
                              vb_error *error)
{
    json_t *body = vb_json_own(arena, json_pack("{s[] sO}", "requirements", "updates", updates));
    VB_TRY_ALLOC(body, error);
    VB_TRY(vb_rest_requirements(json_object_get(body, "requirements"), table->metadata, updates,
                                error));
    vb_http_response response;
    vb_status status =
        send_about(&response, arena, table->catalog, &table->name, "POST", body, error);
    if (response.status == CONFLICT || (response.status == BAD_REQUEST && was_overtaken(table)))
        return error->status = VB_COMMIT_FAILED;
    VB_TRY(status);
    return take_acknowledgement(table, arena, response.body, error);
}

static vb_status rest_commit(vb_iceberg_table *table, const json_t *updates, vb_io_batch *files,
                             vb_error *error)
{
    VB_TRY(vb_io_batch_sync(files, error));
    vb_arena arena = {0};
    vb_status status = commit_table(table, &arena, updates, error);
    vb_arena_release(&arena);
    return status;
}

static vb_status rest_drop(vb_iceberg_catalog *catalog, const vb_table_identifier *name,
                           vb_error *error)
{
    vb_arena arena = {0};
    vb_http_response response;
    vb_status status = send_about(&response, &arena, catalog, name, "DELETE", NULL, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_rest_catalog_init(vb_iceberg_catalog *catalog, vb_error *error)
{
    static const vb_catalog_functions functions = {
        .create = rest_create,
        .adopt = rest_adopt,
        .load = rest_load,
        .commit = rest_commit,
        .list = vb_rest_list,
        .drop = rest_drop,
        .lists_slowly = true,
    };
    vb_rest_service *service = VB_NEW(&catalog->arena, vb_rest_service);
    VB_TRY_ALLOC(service, error);
    catalog->functions = &functions;
    catalog->state = service;
    return vb_rest_service_open(service, &catalog->arena, &catalog->properties, error);
}
