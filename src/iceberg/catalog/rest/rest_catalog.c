#include "iceberg/catalog/rest/rest_catalog.h"

#include "iceberg/catalog/rest/create.h"
#include "iceberg/catalog/rest/listing.h"
#include "iceberg/catalog/rest/requirements.h"
#include "iceberg/catalog/rest/table.h"

static vb_status rest_load(vb_iceberg_table *table, vb_error *error)
{
    vb_arena arena = {0};
    vb_http_response response;
    vb_status status = vb_rest_send_about(&response, &arena, table, "GET", NULL, error);
    if (status == VB_OK)
        status = vb_rest_take_reply(table, &arena, response.body, error);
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
    vb_status status = vb_rest_send_about(&response, arena, table, "POST", body, error);
    if (response.status == VB_REST_CONFLICT ||
        (response.status == VB_REST_BAD_REQUEST && was_overtaken(table)))
        return error->status = VB_COMMIT_FAILED;
    VB_TRY(status);
    return vb_rest_take_acknowledgement(table, arena, response.body, error);
}

static vb_status rest_commit(vb_iceberg_table *table, const json_t *updates, vb_io_batch *files,
                             vb_error *error)
{
    VB_TRY(vb_io_batch_sync(files, error));
    vb_arena arena = {0};
    vb_status status = table->is_staged ? vb_rest_enter_staged(table, &arena, updates, error)
                                        : commit_table(table, &arena, updates, error);
    vb_arena_release(&arena);
    return status;
}

static vb_status rest_drop(vb_iceberg_catalog *catalog, const vb_table_identifier *name,
                           vb_error *error)
{
    vb_arena arena = {0};
    vb_http_response response;
    const vb_iceberg_table table = {.name = *name, .catalog = catalog};
    vb_status status = vb_rest_send_about(&response, &arena, &table, "DELETE", NULL, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_rest_catalog_init(vb_iceberg_catalog *catalog, vb_error *error)
{
    static const vb_catalog_functions functions = {
        .create = vb_rest_create,
        .stage = vb_rest_stage,
        .adopt = vb_rest_adopt,
        .load = rest_load,
        .commit = rest_commit,
        .list = vb_rest_list,
        .list_others = vb_rest_list_others,
        .drop = rest_drop,
        .lists_slowly = true,
    };
    vb_rest_service *service = VB_NEW(&catalog->arena, vb_rest_service);
    VB_TRY_ALLOC(service, error);
    catalog->functions = &functions;
    catalog->state = service;
    return vb_rest_service_open(service, &catalog->arena, &catalog->properties, error);
}
