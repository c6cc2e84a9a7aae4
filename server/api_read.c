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
    server_note_snapshot(request, info->snapshot_id);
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

static vb_status write_hits(FILE *out, void *hits, vb_error *error)
{
    return vb_write_hits(out, hits, error);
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
    return server_reply_rows(request, write_hits, hits, error);
}

typedef struct scanning {
    server_request *request;
    vb_table *table;
    vb_scan_options options;
} scanning;

static vb_status write_scan(FILE *out, void *context, vb_error *error)
{
    scanning *scan = context;
    int64_t snapshot_id;
    vb_scan_options options = scan->options;
    options.snapshot_id = &snapshot_id;
    struct ArrowArrayStream rows;
    SERVER_TRY(vb_table_scan(&rows, scan->table, &options, error));
    const char *id = server_note_snapshot(scan->request, snapshot_id);
    const char *quote = id ? "\"" : "";
    fprintf(out, "{\"snapshot_id\":%s%s%s,\"limit\":%" PRIu64 ",\"rows\":", quote, id ? id : "null",
            quote, options.limit);
    SERVER_TRY(vb_write_rows_under(out, &rows, VB_FORMAT_JSON, &options.run, error));
    fputc('}', out);
    return VB_OK;
}

vb_status server_scan(server_request *request, vb_error *error)
{
    const size_t max_rows = request->options->max_rows;
    size_t limit = max_rows < DEFAULT_LIMIT ? max_rows : DEFAULT_LIMIT;
    size_t staleness_ms = 0;
    vb_scan_options scan = {.has_limit = true, .run = server_run(request)};
    const server_member members[] = {
        READ_MEMBERS(scan.at, scan.row_filter, scan.selected_fields, staleness_ms),
        {"limit", SERVER_SIZE, &limit},
        {0},
    };
    SERVER_TRY(server_read_body(request, members, error));
    SERVER_TRY(check_limit(request, "the number of rows", limit, max_rows, error));
    scan.limit = limit;

    vb_table *table;
    SERVER_TRY(server_table_to_read(&table, NULL, request, (double)staleness_ms / 1000, error));
    return server_reply_rows(request, write_scan, &(scanning){request, table, scan}, error);
}
