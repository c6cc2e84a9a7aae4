#include "iceberg/catalog/rest/table.h"

#include <strings.h>

#include "iceberg/catalog/rest/table_reply.h"
#include "io/store.h"

vb_status vb_rest_send_about(vb_http_response *out, vb_arena *arena, const vb_iceberg_table *table,
                             const char *method, const json_t *body, vb_error *error)
{
    const vb_rest_service *service = table->catalog->state;
    const char *path = vb_rest_path(arena, service, table->name.space, "tables", table->name.table);
    vb_status status =
        vb_rest_send(out, arena, service, (vb_rest_call){method, path, body, table->token}, error);
    return out->status == VB_REST_NOT_FOUND ? vb_fail_no_such_table(&table->name, error) : status;
}

static bool vends_keys(const vb_table_reply *reply)
{
    return vb_properties_get(&reply->config, "s3.access-key-id");
}

/* Vended keys are used as they come: the user's own session and role do not go with them. */
static vb_status settings_of(vb_pairs *out, vb_arena *arena, const vb_iceberg_table *table,
                             const vb_table_reply *reply, vb_error *error)
{
    static const char *const own_identity[] = {
        "s3.session-token", "s3.session-token-expires-at-ms", "s3.role-arn",
        "s3.anonymous",     "client.session-token",           "client.session-token-expires-at-ms",
        "client.role-arn",
    };
    vb_properties merged = {0};
    VB_TRY(vb_properties_set_all(&merged, arena, &table->catalog->properties, error));
    for (size_t i = 0; vends_keys(reply) && i < VB_COUNT(own_identity); i++)
        VB_TRY(vb_properties_set(&merged, arena, own_identity[i], NULL, error));
    VB_TRY(vb_properties_set_all(&merged, arena, &reply->config, error));
    *out = vb_pair_list_view(&merged);
    return VB_OK;
}

/* Any thread may call this, so it reads only what never changes in a table. */
static vb_status renew_settings(vb_pairs *out, vb_arena *arena, void *context, vb_error *error)
{
    const vb_iceberg_table *table = context;
    vb_http_response response;
    vb_table_reply reply;
    VB_TRY(vb_rest_send_about(&response, arena, table, "GET", NULL, error));
    VB_TRY(vb_table_reply_read(&reply, arena, response.body, error));
    return settings_of(out, arena, table, &reply, error);
}

static vb_status configure(vb_iceberg_table *table, vb_arena *arena, const vb_table_reply *reply,
                           vb_error *error)
{
    vb_pairs settings;
    VB_TRY(settings_of(&settings, arena, table, reply, error));
    /* Such a service decides which rows and files a caller sees. */
    const char *planning = vb_pairs_get(settings, "scan-planning-mode");
    if (planning && strcasecmp(planning, "server") == 0)
        return VB_FAIL(
            error, VB_UNSUPPORTED,
            "the catalog demands server-side scan planning for %s, which is not supported",
            table->name.full);

    const char *token = vb_properties_get(&reply->config, "token");
    if (token)
        VB_TRY_ALLOC(table->token = vb_arena_strdup(&table->arena, token), error);
    if (!reply->config.count)
        return VB_OK;
    return vb_store_new(&table->io, &table->arena, settings,
                        vends_keys(reply) ? renew_settings : NULL, table, error);
}

vb_status vb_rest_take_reply(vb_iceberg_table *table, vb_arena *arena, vb_bytes text,
                             vb_error *error)
{
    vb_table_reply reply;
    VB_TRY(vb_table_reply_read(&reply, arena, text, error));
    /* Some services name a staged table's file before they have written it. */
    const char *file = table->is_staged && !table->metadata ? "" : reply.metadata_file;
    if (!file)
        return VB_FAIL(error, VB_CORRUPT, "the catalog's reply lacks `metadata-location`");
    if (!table->metadata)
        VB_TRY(configure(table, arena, &reply, error));
    else if (strcmp(table->metadata->file, file) == 0)
        return VB_OK;

    vb_buffer document = {0};
    vb_buffer_append_bytes(&document, reply.metadata);
    const vb_metadata *metadata;
    VB_TRY(vb_metadata_parse(&metadata, &document, file, table->metadata, error));
    vb_iceberg_table_advance(table, metadata);
    return VB_OK;
}

vb_status vb_rest_take_acknowledgement(vb_iceberg_table *table, vb_arena *arena, vb_bytes text,
                                       vb_error *error)
{
    if (vb_rest_take_reply(table, arena, text, error) == VB_OK)
        return VB_OK;
    return error->status = VB_COMMIT_UNKNOWN;
}
