/* Searches and scans. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api.h"
#include "body.h"
#include "mhd.h"
#include "rows_reply.h"
#include "tables.h"

enum {
    DEFAULT_K = 10,
    DEFAULT_LIMIT = 1000,
    ID_SIZE = 24,
};

static vb_instrument search_seconds = {
    .name = "vecberg_search_seconds",
    .help = "Time from a search's headers to its hits.",
    .kind = VB_HISTOGRAM,
    .labels = {"table", "mode"},
};
static vb_instrument queries_total = {
    .name = "vecberg_search_queries_total",
    .help = "Queries that were answered, counting each of a batch.",
    .labels = {"table"},
};
static vb_instrument fallbacks_total = {
    .name = "vecberg_search_fallbacks_total",
    .help = "Searches that scanned files, by each reason that they gave.",
    .labels = {"table", "reason"},
};

#define READ_MEMBERS(at, filter, fields, staleness_ms)                                             \
    {"snapshot_id", SERVER_SNAPSHOT, &(at).snapshot_id}, {"ref", SERVER_TEXT, &(at).ref},          \
        {"as_of", SERVER_TEXT, &(at).as_of}, {"row_filter", SERVER_TEXT, &(filter).text},          \
        {"params", SERVER_PARAMS, &(filter).params}, {"selected_fields", SERVER_NAMES, &(fields)}, \
    {                                                                                              \
        "max_staleness_ms", SERVER_SIZE, &(staleness_ms)                                           \
    }

static vb_status check_limit(server_request *request, const char *what, size_t count, size_t limit,
                             vb_error *error)
{
    if (count <= limit)
        return VB_OK;
    return SERVER_REFUSE(request, MHD_HTTP_CONTENT_TOO_LARGE, error,
                         "%s is %zu, which is over the limit of %zu", what, count, limit);
}

static vb_status read_queries(vb_search_options *search, server_request *request, server_span text,
                              vb_error *error)
{
    const server_options *limits = request->options;
    SERVER_TRY(check_limit(request, "k", search->k, limits->max_k, error));
    if (!text.data == !search->like)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "give either \"query\" or \"like\"");
    if (search->like)
        return VB_OK;
    vb_matrix queries;
    SERVER_TRY(vb_parse_vectors(&queries, text.data, text.size, error));
    search->queries = queries.values;
    search->query_count = queries.rows;
    search->dimension = queries.dimension;
    search->batch = !queries.flat;
    SERVER_TRY(server_own(request, vb_free, queries.values, error));
    SERVER_TRY(
        check_limit(request, "the number of queries", queries.rows, limits->max_batch, error));
    return check_limit(request, "the number of rows", queries.rows * search->k, limits->max_rows,
                       error);
}

/* Also gives the id to the log. */
static vb_status put_snapshot(server_request *request, int64_t id, vb_error *error)
{
    if (!id)
        return server_put(request, "{\"snapshot_id\":null,", error);
    snprintf(request->snapshot_id, sizeof request->snapshot_id, "%" PRId64, id);
    server_note(request, VB_LOG_TEXT("snapshot_id", request->snapshot_id));
    SERVER_TRY(server_put(request, "{\"snapshot_id\":\"", error));
    SERVER_TRY(server_put(request, request->snapshot_id, error));
    return server_put(request, "\",", error);
}

static vb_status put_hits(server_request *request, const vb_hits *hits, vb_error *error)
{
    const vb_hits_info *info = vb_hits_describe(hits);
    char version[ID_SIZE] = "null";
    if (info->index_version)
        snprintf(version, sizeof version, "%" PRId64, info->index_version);
    char members[128];
    snprintf(members, sizeof members, "\"index_version\":%s,\"mode\":\"%s\",\"reasons\":[", version,
             info->mode);
    SERVER_TRY(put_snapshot(request, info->snapshot_id, error));
    SERVER_TRY(server_put(request, members, error));
    for (size_t i = 0; i < info->reasons.count; i++) {
        SERVER_TRY(server_put(request, i ? "," : "", error));
        SERVER_TRY(server_put_string(request, info->reasons.items[i], error));
    }
    SERVER_TRY(server_put(request, "],", error));
    if (info->explanation) {
        SERVER_TRY(server_put(request, "\"explanation\":", error));
        SERVER_TRY(server_put(request, info->explanation, error));
        SERVER_TRY(server_put(request, ",", error));
    }
    struct ArrowArrayStream rows;
    SERVER_TRY(vb_hits_export(&rows, hits, error));
    return server_put_rows(request, &rows, error);
}

/* Of "3 files: the index is damaged: <path>...", only the middle makes a label. */
static void count_fallback(const char *table, const char *reason)
{
    if (strspn(reason, "0123456789") && strstr(reason, ": "))
        reason = strstr(reason, ": ") + strlen(": ");
    char cause[96];
    snprintf(cause, sizeof cause, "%.*s", (int)strcspn(reason, ":"), reason);
    VB_MEASURE(&fallbacks_total, 1, table, cause);
}

static void record(server_request *request, const char *table, const vb_search_options *search,
                   const vb_hits_info *info)
{
    VB_MEASURE(&search_seconds, server_now() - request->start, table, info->mode);
    VB_MEASURE(&queries_total, search->like ? 1 : search->query_count, table);
    for (size_t i = 0; i < info->reasons.count; i++)
        count_fallback(table, info->reasons.items[i]);
    if (info->index_version)
        server_note(request, VB_LOG_NUMBER("index_version", info->index_version));
    server_note(request, VB_LOG_TEXT("mode", info->mode));
    if (info->reasons.count)
        server_note(request, VB_LOG_TEXT("fallback", info->reasons.items[0]));
}

static void release_hits(void *hits)
{
    vb_hits_release(hits);
}

vb_status server_search(server_request *request, vb_error *error)
{
    vb_search_options search = {.max_distance = NAN, .run = server_run(request)};
    search.k = request->options->max_k < DEFAULT_K ? request->options->max_k : DEFAULT_K;
    server_span query = {0};
    const char *fallback = "scan";
    size_t staleness_ms = 0;
    const server_member members[] = {
        {"query", SERVER_RAW, &query},
        {"k", SERVER_POSITIVE, &search.k},
        READ_MEMBERS(search.at, search.filter, search.selected_fields, staleness_ms),
        {"like", SERVER_TEXT, &search.like},
        {"column", SERVER_TEXT, &search.column},
        {"metric", SERVER_TEXT, &search.metric},
        {"recall", SERVER_SHARE, &search.recall},
        {"exact", SERVER_FLAG, &search.exact},
        {"max_distance", SERVER_NUMBER, &search.max_distance},
        {"fallback", SERVER_TEXT, &fallback},
        {"explain", SERVER_FLAG, &search.explain},
        {0},
    };
    SERVER_TRY(server_read_body(request, members, error));
    search.has_max_distance = !isnan(search.max_distance);
    search.refuse_scan = strcmp(fallback, "error") == 0;
    if (!search.refuse_scan && strcmp(fallback, "scan") != 0)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"fallback\" must be \"scan\" or \"error\"");
    SERVER_TRY(read_queries(&search, request, query, error));

    vb_table *table;
    server_table *entry;
    vb_hits *hits;
    SERVER_TRY(server_table_to_read(&table, &entry, request, (double)staleness_ms / 1000, error));
    SERVER_TRY(vb_table_search(&hits, table, &search, error));
    SERVER_TRY(server_own(request, release_hits, hits, error));
    record(request, entry->name, &search, vb_hits_describe(hits));
    if (vb_hits_describe(hits)->index_version)
        server_recall_sample(&entry->recall, &search, request->options->recall_sample);
    return put_hits(request, hits, error);
}

vb_status server_scan(server_request *request, vb_error *error)
{
    const size_t max_rows = request->options->max_rows;
    size_t limit = max_rows < DEFAULT_LIMIT ? max_rows : DEFAULT_LIMIT;
    size_t staleness_ms = 0;
    int64_t snapshot_id;
    vb_scan_options scan = {
        .has_limit = true, .snapshot_id = &snapshot_id, .run = server_run(request)};
    const server_member members[] = {
        READ_MEMBERS(scan.at, scan.row_filter, scan.selected_fields, staleness_ms),
        {"limit", SERVER_SIZE, &limit},
        {0},
    };
    SERVER_TRY(server_read_body(request, members, error));
    SERVER_TRY(check_limit(request, "the number of rows", limit, max_rows, error));
    scan.limit = limit;

    vb_table *table;
    struct ArrowArrayStream rows;
    SERVER_TRY(server_table_to_read(&table, NULL, request, (double)staleness_ms / 1000, error));
    SERVER_TRY(vb_table_scan(&rows, table, &scan, error));
    char applied[48];
    snprintf(applied, sizeof applied, "\"limit\":%zu,", limit);
    if (put_snapshot(request, snapshot_id, error) == VB_OK &&
        server_put(request, applied, error) == VB_OK)
        return server_put_rows(request, &rows, error);
    rows.release(&rows);
    return VB_NO_MEMORY;
}
