#include "iceberg/catalog/rest/create.h"

#include "iceberg/catalog/rest/table.h"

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
                                        (vb_rest_call){"POST", "/namespaces", .body = body}, error);
        if (response.status != VB_REST_CONFLICT)
            VB_TRY(status);
    }
    return VB_OK;
}

/* Sends a request that enters the table, and again with its namespace made if that is missing. */
static vb_status post(vb_http_response *out, vb_arena *arena, const vb_iceberg_table *table,
                      const char *path, const json_t *body, vb_error *error)
{
    const vb_rest_service *service = table->catalog->state;
    const vb_rest_call call = {"POST", path, body, table->token};
    vb_status status = vb_rest_send(out, arena, service, call, error);
    if (out->status == VB_REST_NOT_FOUND) {
        VB_TRY(create_namespace(table, arena, error));
        status = vb_rest_send(out, arena, service, call, error);
    }
    return out->status == VB_REST_CONFLICT ? vb_fail_table_exists(&table->name, error) : status;
}

static const char *path_to(vb_arena *arena, const vb_iceberg_table *table, const char *collection,
                           const char *name)
{
    return vb_rest_path(arena, table->catalog->state, table->name.space, collection, name);
}

static vb_status enter(vb_iceberg_table *table, vb_arena *arena, const char *path,
                       const json_t *body, vb_error *error)
{
    vb_http_response response;
    VB_TRY(post(&response, arena, table, path, body, error));
    return vb_rest_take_acknowledgement(table, arena, response.body, error);
}

static vb_status describe(json_t **out, vb_arena *arena, const vb_iceberg_table *table,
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
    return vb_json_pack(out, arena, error, "{ss ss* sO s{si sO} sb sO}", "name", table->name.table,
                        "location", definition->location, "schema", definition->schema->json,
                        "partition-spec", "spec-id", 0, "fields", fields, "stage-create",
                        table->is_staged, "properties", properties_json);
}

vb_status vb_rest_create(vb_iceberg_table *table, const vb_table_definition *definition,
                         vb_error *error)
{
    vb_arena arena = {0};
    json_t *body;
    vb_status status = describe(&body, &arena, table, definition, error);
    if (status == VB_OK)
        status = enter(table, &arena, path_to(&arena, table, "tables", NULL), body, error);
    vb_arena_release(&arena);
    return status;
}

static vb_status stage(vb_iceberg_table *table, vb_arena *arena,
                       const vb_table_definition *definition, vb_error *error)
{
    json_t *body;
    vb_http_response response;
    table->is_staged = true;
    VB_TRY(describe(&body, arena, table, definition, error));
    vb_status status =
        post(&response, arena, table, path_to(arena, table, "tables", NULL), body, error);
    if (response.status == VB_REST_BAD_REQUEST || response.status == VB_REST_UNSUPPORTED ||
        response.status == VB_REST_NOT_IMPLEMENTED) {
        table->is_staged = false;
        return vb_rest_create(table, definition, error);
    }
    /* Whatever became of the request, no table has appeared. */
    if (status == VB_COMMIT_UNKNOWN)
        status = error->status = VB_IO;
    VB_TRY(status);
    return vb_rest_take_reply(table, arena, response.body, error);
}

vb_status vb_rest_stage(vb_iceberg_table *table, const vb_table_definition *definition,
                        vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = stage(table, &arena, definition, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_rest_adopt(vb_iceberg_table *table, const char *metadata_file, vb_error *error)
{
    vb_arena arena = {0};
    json_t *body;
    vb_status status = vb_json_pack(&body, &arena, error, "{ss ss}", "name", table->name.table,
                                    "metadata-location", metadata_file);
    if (status == VB_OK)
        status = enter(table, &arena, path_to(&arena, table, "register", NULL), body, error);
    vb_arena_release(&arena);
    return status;
}

/* The service keeps nothing of a staged table, so the commit builds it from nothing. */
vb_status vb_rest_enter_staged(vb_iceberg_table *table, vb_arena *arena, const json_t *updates,
                               vb_error *error)
{
    const vb_metadata *staged = table->metadata;
    json_t *properties;
    json_t *body;
    VB_TRY(vb_properties_to_json(&properties, arena, &staged->properties, error));
    /* clang-format off */
    VB_TRY(vb_json_pack(
        &body, arena, error,
        "{s[{ss}] s[{ss ss} {ss si} {ss sO si} {ss si} {ss s{si sO}} {ss si} {ss s{si s[]}} {ss si}"
        " {ss ss} {ss sO}]}",
        "requirements", "type", "assert-create",
        "updates",
        "action", "assign-uuid", "uuid", staged->uuid,
        "action", "upgrade-format-version", "format-version", staged->format_version,
        "action", "add-schema", "schema", staged->schema->json,
            "last-column-id", staged->last_column_id,
        "action", "set-current-schema", "schema-id", -1,
        "action", "add-spec", "spec", "spec-id", staged->spec->id, "fields", staged->spec->json,
        "action", "set-default-spec", "spec-id", -1,
        "action", "add-sort-order", "sort-order", "order-id", 0, "fields",
        "action", "set-default-sort-order", "sort-order-id", -1,
        "action", "set-location", "location", staged->location,
        "action", "set-properties", "updates", properties));
    /* clang-format on */
    VB_TRY_ALLOC(!json_array_extend(json_object_get(body, "updates"), (json_t *)updates), error);
    return enter(table, arena, path_to(arena, table, "tables", table->name.table), body, error);
}
