#include <inttypes.h>

#include "output.h"
#include "progress.h"
#include "query.h"
#include "shared_options.h"

static const cli_option query_option = {
    .name = "query",
    .letter = 'q',
    .kind = CLI_PATH,
    .placeholder = "FILE|VECTOR",
    .help = "A .npy, .fvecs or JSON file of one vector or more, or numbers: 0.1,0.2",
};
static const cli_option k_option = {
    .name = "k",
    .letter = 'k',
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Rows to find for each query (default: 10)",
    .minimum = 1,
};
static const cli_option column_option = {
    .name = "column",
    .kind = CLI_TEXT,
    .placeholder = "COLUMN",
    .help = "The vector column, if the table has several",
};
static const cli_option recall_option = {
    .name = "recall",
    .kind = CLI_NUMBER,
    .placeholder = "SHARE",
    .help = "The share of the true neighbours to aim for (default: 0.95)",
};
static const cli_option exact_option = {
    .name = "exact",
    .help = "Compare with every row, even if there is an index",
};
static const cli_option max_distance_option = {
    .name = "max-distance",
    .kind = CLI_NUMBER,
    .placeholder = "DISTANCE",
    .help = "Leave out rows that are farther away",
};

enum {
    FALLBACK_SCAN,
    FALLBACK_ERROR
};
static const cli_option fallback_option = {
    .name = "fallback",
    .kind = CLI_CHOICE,
    .placeholder = "scan|error",
    .help = "What to do about files that no index covers (default: scan)",
};

/* Prints the members that come before the rows. */
static vb_status print_provenance(const vb_hits_info *info, vb_error *error)
{
    json_t *reasons = json_array();
    for (size_t i = 0; i < info->reasons.count; i++)
        json_array_append_new(reasons, json_string(info->reasons.items[i]));
    bool is_whole = json_array_size(reasons) == info->reasons.count;
    json_t *reply =
        json_pack("{so so ss so}", "snapshot_id", cli_json_id(info->snapshot_id), "index_version",
                  info->index_version ? json_integer(info->index_version) : json_null(), "mode",
                  info->mode, "reasons", reasons);
    is_whole = is_whole && reply;
    if (is_whole)
        json_dumpf(reply, stdout, JSON_EMBED | JSON_ENSURE_ASCII);
    json_decref(reply);
    return is_whole ? VB_OK : CLI_FAIL_MEMORY(error);
}

static void remark_provenance(const vb_hits_info *info)
{
    char snapshot[32] = "no snapshot";
    char index[48] = "no index";
    if (info->snapshot_id)
        snprintf(snapshot, sizeof snapshot, "snapshot %" PRId64, info->snapshot_id);
    if (info->index_version)
        snprintf(index, sizeof index, "index version %" PRId64, info->index_version);
    cli_remark("%s, %s, mode %s", snapshot, index, info->mode);
    for (size_t i = 0; i < info->reasons.count; i++)
        cli_remark("  %s", info->reasons.items[i]);
}

static vb_status print_rows(const cli_call *call, const vb_hits *hits, vb_error *error)
{
    struct ArrowArrayStream rows;
    CLI_TRY(vb_hits_export(&rows, hits, error));
    return cli_print_rows(call, &rows, error);
}

static vb_status print_hits(const cli_call *call, const vb_hits *hits, vb_error *error)
{
    const vb_hits_info *info = vb_hits_describe(hits);
    if (cli_format(call) != VB_FORMAT_JSON || cli_get(call, &cli_output_option)->given) {
        CLI_TRY(print_rows(call, hits, error));
        fflush(stdout);
        remark_provenance(info);
        return VB_OK;
    }
    cli_progress_clear();
    putchar('{');
    CLI_TRY(print_provenance(info, error));
    fputs(", \"rows\": ", stdout);
    CLI_TRY(print_rows(call, hits, error));
    puts("}");
    return VB_OK;
}

static vb_status find_hits(vb_hits **out, cli_queries *queries, cli_call *call, vb_error *error)
{
    const cli_value *query = cli_get(call, &query_option);
    const cli_value *recall = cli_get(call, &recall_option);
    const cli_value *max_distance = cli_get(call, &max_distance_option);
    if (!query->given)
        return CLI_MISUSE(call, error, "search needs --query");
    if (recall->given && (recall->number <= 0 || recall->number > 1))
        return CLI_MISUSE(call, error, "--recall must be above 0 and at most 1");
    CLI_TRY(cli_queries_read(queries, call, query->text, error));
    CLI_TRY(cli_open_table(call, error));

    const vb_search_options options = {
        .queries = queries->matrix.values,
        .query_count = queries->matrix.rows,
        .dimension = queries->matrix.dimension,
        .batch = !queries->matrix.flat,
        .k = (size_t)cli_get(call, &k_option)->integer,
        .column = cli_get(call, &column_option)->text,
        .metric = cli_get(call, &cli_metric_option)->text,
        .recall = recall->number,
        .exact = cli_get(call, &exact_option)->given,
        .refuse_scan = cli_get(call, &fallback_option)->integer == FALLBACK_ERROR,
        .has_max_distance = max_distance->given,
        .max_distance = max_distance->number,
        .selected_fields = cli_get(call, &cli_select_option)->names,
        .at = cli_read_at(call),
        .run = cli_run(call),
    };
    return vb_table_search(out, call->table, &options, error);
}

static vb_status search(cli_call *call, vb_error *error)
{
    cli_queries queries = {0};
    vb_hits *hits = NULL;
    vb_status status = find_hits(&hits, &queries, call, error);
    if (status == VB_OK)
        status = print_hits(call, hits, error);
    vb_hits_release(hits);
    cli_queries_release(&queries);
    return status;
}

const cli_command cli_search_command = {
    .name = "search",
    .operands = "TABLE",
    .summary = "Find the rows nearest to a vector",
    .details = "Rows come by ascending _distance, with every column but the vectors. A matrix of "
               "queries adds the column _query. The snapshot, the index version and the reasons "
               "for any scanning go to standard error, or into the reply with --format json.",
    .options = CLI_OPTIONS(&query_option, &k_option, &cli_select_option, &column_option,
                           &cli_metric_option, &recall_option, &exact_option, &max_distance_option,
                           &fallback_option, CLI_READ_AT_OPTIONS, &cli_output_option),
    .examples = CLI_EXAMPLES("search shop.items --query q.npy -k 5 --select id,title",
                             "search shop.items --query 0.1,0.7,0.2 --exact --format json",
                             "search shop.items --query q.npy --as-of 2026-12-22T09:00Z"),
    .run = search,
};
