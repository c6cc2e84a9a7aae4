#include "output.h"
#include "query.h"
#include "search_options.h"
#include "shared_options.h"

static const cli_option samples_option = {
    .name = "samples",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Without --query, the rows to draw as queries (default: 200)",
    .minimum = 1,
};
static const cli_option by_option = {
    .name = "by",
    .kind = CLI_TEXT,
    .placeholder = "COLUMN",
    .help = "Group by this column, such as the embedding model's version (default: partition)",
};
static const cli_option fail_below_option = {
    .name = "fail-below",
    .kind = CLI_NUMBER,
    .placeholder = "SHARE",
    .help = "The recall below which the check fails (default: 0.9)",
};

static vb_status measure(char **json, cli_queries *queries, cli_call *call, vb_error *error)
{
    const cli_value *query = cli_get(call, &cli_query_option);
    if (query->given)
        CLI_TRY(cli_queries_read(queries, call, query->text, error));
    vb_check_options options = {
        .column = cli_operand(call, 1),
        .queries = queries->matrix.values,
        .query_count =
            query->given ? queries->matrix.rows : (size_t)cli_get(call, &samples_option)->integer,
        .dimension = queries->matrix.dimension,
        .k = (size_t)cli_get(call, &cli_k_option)->integer,
        .group_by = cli_get(call, &by_option)->text,
        .dry_run = cli_get(call, &cli_dry_run_option)->given,
        .run = cli_run(call),
    };
    CLI_TRY(cli_share(&options.recall, call, &cli_recall_option, error));
    CLI_TRY(cli_share(&options.fail_below, call, &fail_below_option, error));
    CLI_TRY(cli_open_table(call, error));
    return vb_table_check_index(json, call->table, &options, error);
}

static vb_status judge(const cli_call *call, const json_t *groups, vb_error *error)
{
    static const char *const columns[] = {"column",     "metric", "index_version", "group",
                                          "neighbours", "recall", "passed",        "marked_stale"};
    CLI_TRY(cli_print_json(call, groups, CLI_NAMES_OF(columns), error));
    for (size_t i = 0; i < json_array_size(groups); i++) {
        if (json_is_false(json_object_get(json_array_get(groups, i), "passed")))
            return CLI_FAIL(error, VB_CONFLICT, "recall is too low%s",
                            cli_get(call, &cli_dry_run_option)->given
                                ? ""
                                : "; what is marked stale is scanned until 'vecberg optimize'");
    }
    return VB_OK;
}

static vb_status index_check(cli_call *call, vb_error *error)
{
    cli_queries queries = {0};
    char *json;
    vb_status status = measure(&json, &queries, call, error);
    cli_queries_release(&queries);
    CLI_TRY(status);
    json_t *groups = cli_parse_report(json);
    status = judge(call, groups, error);
    json_decref(groups);
    return status;
}

const cli_command cli_index_check_command = {
    .name = "index check",
    .operands = "TABLE [COLUMN]",
    .summary = "Measure recall against exact search",
    .details = "It reports each index as a whole, then each group of its rows. If any is below the "
               "threshold, its segments are marked stale and the exit status is 3.",
    .options = CLI_OPTIONS(&cli_query_option, &samples_option, &cli_k_option, &cli_recall_option,
                           &by_option, &fail_below_option, &cli_dry_run_option),
    .examples = CLI_EXAMPLES("index check shop.items --fail-below 0.9",
                             "index check shop.items --query queries.npy --by model --dry-run"),
    .writes = true,
    .run = index_check,
};
