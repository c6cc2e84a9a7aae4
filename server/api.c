/* The routes of the tables, and those of them that only report. */
#include "api.h"

#include <string.h>

#include "body.h"
#include "mhd.h"
#include "route.h"
#include "service.h"

static vb_status list_tables(server_request *request, vb_error *error)
{
    char *text;
    SERVER_TRY(vb_catalog_list_tables(&text, request->options->catalog, NULL, error));
    json_t *all = server_parse_report(text);
    SERVER_TRY(server_own_json(request, all, error));
    json_t *allowed = json_array();
    SERVER_TRY(server_own_json(request, allowed, error));
    for (size_t i = 0; i < json_array_size(all); i++) {
        json_t *table = json_array_get(all, i);
        const server_grant *grant =
            server_table_grant(request, json_string_value(json_object_get(table, "table")));
        if (grant && grant->rights && json_array_append(allowed, table) != 0)
            return SERVER_FAIL_MEMORY(error);
    }
    return server_reply_json(request, json_incref(allowed), error);
}

static vb_status report(server_request *request, vb_status (*tell)(char **, vb_table *, vb_error *),
                        vb_error *error)
{
    vb_table *table;
    char *json;
    SERVER_TRY(server_table_to_read(&table, NULL, request, 0, error));
    SERVER_TRY(tell(&json, table, error));
    return server_reply_text(request, json, error);
}

static vb_status describe(server_request *request, vb_error *error)
{
    return report(request, vb_table_describe, error);
}

static vb_status history(server_request *request, vb_error *error)
{
    return report(request, vb_table_history, error);
}

static vb_status index_status(server_request *request, vb_error *error)
{
    vb_read_at at = {.ref = server_argument(request, "ref")};
    const char *id = server_argument(request, "snapshot_id");
    if (id && !server_parse_snapshot_id(&at.snapshot_id, id))
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"snapshot_id\" must be a snapshot id");
    vb_table *table;
    char *json;
    SERVER_TRY(server_table_to_read(&table, NULL, request, 0, error));
    SERVER_TRY(vb_table_index_status(&json, table, &at, error));
    return server_reply_text(request, json, error);
}

/* The server's own reports on a table count all of its rows, and name its partitions. */
static vb_status open_whole(server_table **out, server_request *request, vb_error *error)
{
    const server_grant *grant;
    SERVER_TRY(server_authorize(&grant, request, SERVER_READ, error));
    if (server_grant_is_restricted(grant))
        return SERVER_FAIL(error, VB_DENIED, "that needs access to all rows and columns");
    vb_table *table;
    return server_table_to_read(&table, out, request, 0, error);
}

static vb_status recall(server_request *request, vb_error *error)
{
    server_table *table;
    SERVER_TRY(open_whole(&table, request, error));
    return server_reply_text(request, server_recall_history(&table->recall), error);
}

static vb_status list_jobs(server_request *request, vb_error *error)
{
    server_table *table;
    SERVER_TRY(open_whole(&table, request, error));
    return server_reply_json(request, server_jobs_list(&request->service->upkeep, table->name),
                             error);
}

static vb_status start_job(server_request *request, vb_error *error)
{
    server_job_order order = {.table = server_parameter(request, "table")};
    const server_member members[] = {
        {"kind", SERVER_TEXT, &order.kind},
        {"column", SERVER_TEXT, &order.column},
        {"metric", SERVER_TEXT, &order.metric},
        {"by_partition", SERVER_FLAG, &order.by_partition},
        {0},
    };
    SERVER_TRY(server_read_body(request, members, error));
    vb_table *table;
    SERVER_TRY(server_table_to_write(&table, request, SERVER_MANAGE, error));
    json_t *job;
    SERVER_TRY(server_jobs_add(&job, &request->service->upkeep, &order, error));
    if (!job)
        return SERVER_REFUSE(request, MHD_HTTP_TOO_MANY_REQUESTS, error,
                             "%d jobs are waiting already", SERVER_MAX_JOBS);
    request->reply.status = MHD_HTTP_ACCEPTED;
    return server_reply_json(request, job, error);
}

static const server_route routes[] = {
    {"POST", "/v1/tables/{table}/search", server_search, SERVER_WORK},
    {"POST", "/v1/tables/{table}/scan", server_scan, SERVER_WORK},
    {"POST", "/v1/tables/{table}/append", server_append, SERVER_WORK},
    {"POST", "/v1/tables/{table}/upsert", server_upsert, SERVER_WORK},
    {"POST", "/v1/tables/{table}/overwrite", server_overwrite, SERVER_WORK},
    {"POST", "/v1/tables/{table}/update", server_update, SERVER_WORK},
    {"POST", "/v1/tables/{table}/delete", server_delete, SERVER_WORK},
    {"GET", "/v1/tables", list_tables, SERVER_WORK},
    {"GET", "/v1/tables/{table}", describe, SERVER_WORK},
    {"GET", "/v1/tables/{table}/history", history, SERVER_WORK},
    {"GET", "/v1/tables/{table}/indexes", index_status, SERVER_WORK},
    {"GET", "/v1/tables/{table}/recall", recall, SERVER_WORK},
    {"GET", "/v1/tables/{table}/jobs", list_jobs, SERVER_WORK},
    {"POST", "/v1/tables/{table}/jobs", start_job, SERVER_WORK},
    {0},
};

const server_api server_tables_api = {routes, "application/json", server_explain_plainly};
