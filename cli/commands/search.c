#include <inttypes.h>
#include <stdlib.h>

#include "filter.h"
#include "output.h"
#include "progress.h"
#include "query.h"
#include "search_options.h"
#include "shared_options.h"

static const cli_option like_option = {
    .name = "like",
    .kind = CLI_TEXT,
    .placeholder = "FILTER",
    .help = "Instead of --query, take the vector of the one row that matches",
};
static const cli_option explain_option = {
    .name = "explain",
    .help = "Tell the plan, the segments, the files scanned and where the time went",
};

static void remark_provenance(const vb_hits_info *info)
{
    cli_remark_provenance(info->snapshot_id, info->index_version, info->mode);
    for (size_t i = 0; i < info->reasons.count; i++)
        cli_remark("  %s", info->reasons.items[i]);
}

/* Each member is an object, or a list of them, and makes a table of its own. */
static vb_status remark_explanation(const char *explanation, vb_error *error)
{
    json_t *parts = json_loads(explanation, 0, NULL);
    vb_status status = parts ? VB_OK : CLI_FAIL_MEMORY(error);
    const char *name;
    json_t *part;
    json_object_foreach(parts, name, part)
    {
        if (status != VB_OK || (json_is_array(part) && json_array_size(part) == 0))
            continue;
        char *json = json_dumps(part, JSON_COMPACT);
        fprintf(stderr, "\n%s:\n", name);
        if (json)
            status = vb_write_report(stderr, json, (vb_names){0}, VB_FORMAT_TABLE, error);
        else
            status = CLI_FAIL_MEMORY(error);
        free(json);
    }
    json_decref(parts);
    return status;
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
        return info->explanation ? remark_explanation(info->explanation, error) : VB_OK;
    }
    cli_progress_clear();
    CLI_TRY(vb_write_hits(stdout, hits, error));
    putchar('\n');
    return VB_OK;
}

static vb_status find_hits(vb_hits **out, cli_queries *queries, cli_call *call, vb_error *error)
{
    const cli_value *query = cli_get(call, &cli_query_option);
    const cli_value *like = cli_get(call, &like_option);
    const cli_value *max_distance = cli_get(call, &cli_max_distance_option);
    if (query->given == like->given)
        return CLI_MISUSE(call, error, "search needs --query or --like, and not both");
    double recall;
    vb_filter filter;
    CLI_TRY(cli_share(&recall, call, &cli_recall_option, error));
    CLI_TRY(cli_filter(&filter, call, error));
    if (query->given)
        CLI_TRY(cli_queries_read(queries, call, query->text, error));
    CLI_TRY(cli_open_table(call, error));

    const vb_search_options options = {
        .queries = queries->matrix.values,
        .query_count = queries->matrix.rows,
        .dimension = queries->matrix.dimension,
        .like = like->text,
        .filter = filter,
        .explain = cli_get(call, &explain_option)->given,
        .batch = query->given && !queries->matrix.flat,
        .k = (size_t)cli_get(call, &cli_k_option)->integer,
        .column = cli_get(call, &cli_column_option)->text,
        .metric = cli_get(call, &cli_metric_option)->text,
        .recall = recall,
        .exact = cli_get(call, &cli_exact_option)->given,
        .refuse_scan = cli_refuses_scan(call),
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
    .options =
        CLI_OPTIONS(&cli_query_option, &like_option, &cli_k_option, CLI_FILTER_OPTIONS,
                    &explain_option, &cli_select_option, &cli_column_option, &cli_metric_option,
                    &cli_recall_option, &cli_exact_option, &cli_max_distance_option,
                    &cli_fallback_option, CLI_READ_AT_OPTIONS, &cli_output_option),
    .examples =
        CLI_EXAMPLES("search shop.items --query q.npy -k 5 --select id,title",
                     "search shop.items --query 0.1,0.7,0.2 --exact --format json",
                     "search shop.items --query q.npy --where \"tenant = 'acme'\"",
                     "search shop.items --like 'id = 7' --as-of 2026-12-22T09:00Z --explain"),
    .run = search,
};
