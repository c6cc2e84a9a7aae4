/* The writes. Each request is one commit. */
#include <string.h>

#include "api.h"
#include "body.h"
#include "tables.h"

static vb_instrument commits_total = {
    .name = "vecberg_commits_total",
    .help = "Writes by outcome: committed, unchanged, repeated, conflict, lost, unknown or failed.",
    .labels = {"table", "outcome"},
};
static vb_instrument retries_total = {
    .name = "vecberg_commit_retries_total",
    .help = "Races that writes lost before they landed.",
    .labels = {"table"},
};

typedef struct write_call {
    vb_write_options options;
    server_span text; /* of the rows */
    vb_table *table;
    struct ArrowArrayStream rows;
    vb_commit_result result;
} write_call;

#define WRITE_MEMBERS(call)                                                                        \
    {"branch", SERVER_TEXT, &(call).options.branch},                                               \
        {"idempotency_key", SERVER_TEXT, &(call).options.idempotency_key},                         \
    {                                                                                              \
        "snapshot_properties", SERVER_PAIRS, &(call).options.snapshot_properties                   \
    }
#define ROWS_MEMBER(call)                                                                          \
    {                                                                                              \
        "rows", SERVER_RAW, &(call).text                                                           \
    }
#define BASE_MEMBER(call)                                                                          \
    {                                                                                              \
        "based_on", SERVER_SNAPSHOT, &(call).options.based_on                                      \
    }

static vb_status begin(write_call *call, server_request *request, const server_member *members,
                       vb_error *error)
{
    const char *header = server_header(request, "Idempotency-Key");
    call->options = (vb_write_options){.idempotency_key = header, .run = server_run(request)};
    SERVER_TRY(server_read_body(request, members, error));
    if (header && strcmp(header, call->options.idempotency_key) != 0)
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "the header and the body give different idempotency keys");
    return server_table_to_write(&call->table, request, SERVER_WRITE, error);
}

static vb_status open_rows(write_call *call, vb_error *error)
{
    if (!call->text.data)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "the request needs \"rows\"");
    struct ArrowSchema schema;
    SERVER_TRY(vb_table_schema(&schema, call->table, error));
    vb_status status = vb_parse_rows(&call->rows, call->text.data, call->text.size, &schema, error);
    schema.release(&schema);
    return status;
}

static const char *outcome_of(vb_status status, const vb_commit_result *result)
{
    switch (status) {
    case VB_OK:
        return result->repeated ? "repeated" : result->snapshot_id ? "committed" : "unchanged";
    case VB_CONFLICT:
        return "conflict";
    case VB_COMMIT_FAILED:
        return "lost";
    case VB_COMMIT_UNKNOWN:
        return "unknown";
    default:
        return "failed";
    }
}

static vb_status finish(const write_call *call, server_request *request, vb_status status,
                        vb_error *error)
{
    const vb_commit_result *result = &call->result;
    const char *table = vb_table_name(call->table);
    VB_MEASURE(&commits_total, 1, table, outcome_of(status, result));
    SERVER_TRY(status);
    VB_MEASURE(&retries_total, result->retries, table);
    const char *id = server_note_snapshot(request, result->snapshot_id);
    return server_reply_json(request,
                             json_pack("{ss? sI sI sI sb}", "snapshot_id", id, "added_rows",
                                       (json_int_t)result->added_rows, "deleted_rows",
                                       (json_int_t)result->deleted_rows, "retries",
                                       (json_int_t)result->retries, "repeated", result->repeated),
                             error);
}

vb_status server_append(server_request *request, vb_error *error)
{
    write_call call = {0};
    const server_member members[] = {ROWS_MEMBER(call), WRITE_MEMBERS(call), {0}};
    SERVER_TRY(begin(&call, request, members, error));
    SERVER_TRY(open_rows(&call, error));
    vb_status status = vb_table_append(&call.result, call.table, &call.rows, &call.options, error);
    return finish(&call, request, status, error);
}

vb_status server_upsert(server_request *request, vb_error *error)
{
    write_call call = {0};
    vb_names key = {0};
    const server_member members[] = {
        ROWS_MEMBER(call),
        {"join_cols", SERVER_NAMES, &key},
        BASE_MEMBER(call),
        WRITE_MEMBERS(call),
        {0},
    };
    SERVER_TRY(begin(&call, request, members, error));
    SERVER_TRY(open_rows(&call, error));
    vb_status status =
        vb_table_upsert(&call.result, call.table, &call.rows, key, &call.options, error);
    return finish(&call, request, status, error);
}

vb_status server_overwrite(server_request *request, vb_error *error)
{
    write_call call = {0};
    vb_filter filter = {0};
    const server_member members[] = {
        ROWS_MEMBER(call),
        {"overwrite_filter", SERVER_TEXT, &filter.text},
        {"params", SERVER_PARAMS, &filter.params},
        BASE_MEMBER(call),
        WRITE_MEMBERS(call),
        {0},
    };
    SERVER_TRY(begin(&call, request, members, error));
    SERVER_TRY(open_rows(&call, error));
    vb_status status =
        vb_table_overwrite(&call.result, call.table, &call.rows, &filter, &call.options, error);
    return finish(&call, request, status, error);
}

vb_status server_update(server_request *request, vb_error *error)
{
    write_call call = {0};
    vb_update update = {0};
    const server_member members[] = {
        {"row_filter", SERVER_TEXT, &update.filter.text},
        {"params", SERVER_PARAMS, &update.filter.params},
        {"set", SERVER_TEXT, &update.set},
        BASE_MEMBER(call),
        WRITE_MEMBERS(call),
        {0},
    };
    SERVER_TRY(begin(&call, request, members, error));
    if (!update.set)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "the request needs \"set\"");
    vb_status status = vb_table_update(&call.result, call.table, &update, &call.options, error);
    return finish(&call, request, status, error);
}

vb_status server_delete(server_request *request, vb_error *error)
{
    write_call call = {0};
    vb_filter filter = {0};
    const server_member members[] = {
        {"row_filter", SERVER_TEXT, &filter.text},
        {"params", SERVER_PARAMS, &filter.params},
        BASE_MEMBER(call),
        WRITE_MEMBERS(call),
        {0},
    };
    SERVER_TRY(begin(&call, request, members, error));
    vb_status status = vb_table_delete(&call.result, call.table, &filter, &call.options, error);
    return finish(&call, request, status, error);
}
