#include "filter.h"
#include "output.h"
#include "search_options.h"
#include "shared_options.h"

static const cli_option k_option = {
    .name = "k",
    .letter = 'k',
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Matches for each row (default: 10, or with --max-distance all)",
    .minimum = 1,
};
static const cli_option right_column_option = {
    .name = "right-column",
    .kind = CLI_TEXT,
    .placeholder = "COLUMN",
    .help = "The vector column of the right side",
};
static const cli_option right_where_option = {
    .name = "right-where",
    .kind = CLI_TEXT,
    .placeholder = "FILTER",
    .help = "Only these rows of the right side",
};
static const cli_option right_select_option = {
    .name = "right-select",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "The columns of the right side",
};

static void remark_provenance(char *json)
{
    json_t *report = cli_parse_report(json);
    const json_t *reasons = json_object_get(report, "reasons");
    if (report)
        cli_remark_provenance(cli_json_get_id(report, "right_snapshot_id"),
                              json_integer_value(json_object_get(report, "index_version")),
                              cli_json_text(report, "mode"));
    for (size_t i = 0; i < json_array_size(reasons); i++)
        cli_remark("  %s", json_string_value(json_array_get(reasons, i)));
    json_decref(report);
}

static vb_status join_with(vb_table *other, cli_call *call, vb_error *error)
{
    const cli_value *max_distance = cli_get(call, &cli_max_distance_option);
    vb_join_options options = {
        .other = other,
        .left = {.column = cli_get(call, &cli_column_option)->text,
                 .selected_fields = cli_get(call, &cli_select_option)->names,
                 .at = cli_read_at(call)},
        .right = {.column = cli_get(call, &right_column_option)->text,
                  .selected_fields = cli_get(call, &right_select_option)->names},
        .k = (size_t)cli_get(call, &k_option)->integer,
        .has_max_distance = max_distance->given,
        .max_distance = max_distance->number,
        .metric = cli_get(call, &cli_metric_option)->text,
        .exact = cli_get(call, &cli_exact_option)->given,
        .refuse_scan = cli_refuses_scan(call),
        .run = cli_run(call),
    };
    CLI_TRY(cli_share(&options.recall, call, &cli_recall_option, error));
    CLI_TRY(cli_filter(&options.left.filter, call, error));
    options.right.filter =
        (vb_filter){cli_get(call, &right_where_option)->text, options.left.filter.params};

    struct ArrowArrayStream pairs;
    char *report;
    CLI_TRY(vb_table_join(&pairs, &report, call->table, &options, error));
    remark_provenance(report);
    return cli_print_rows(call, &pairs, error);
}

static vb_status join(cli_call *call, vb_error *error)
{
    vb_table *other = NULL;
    CLI_TRY(cli_open_table(call, error));
    if (cli_operand(call, 1))
        CLI_TRY(vb_catalog_load_table(&other, call->catalog, cli_operand(call, 1), error));
    vb_status status = join_with(other, call, error);
    vb_table_close(other);
    return status;
}

const cli_command cli_join_command = {
    .name = "join",
    .operands = "TABLE [RIGHT_TABLE]",
    .summary = "Pair rows with their nearest rows, in the same table or another",
    .details =
        "Columns are prefixed left_ and right_. With --max-distance and no -k it finds every "
        "pair that near; within one table, each once. There, the right side's column, filter "
        "and selection are the left's unless they are given.",
    .options =
        CLI_OPTIONS(&k_option, &cli_max_distance_option, &cli_column_option, CLI_FILTER_OPTIONS,
                    &cli_select_option, &right_column_option, &right_where_option,
                    &right_select_option, &cli_metric_option, &cli_recall_option, &cli_exact_option,
                    &cli_fallback_option, &cli_output_option, CLI_READ_AT_OPTIONS),
    .examples = CLI_EXAMPLES("join shop.items --max-distance 0.05 -o duplicates.parquet",
                             "join shop.wishes shop.items -k 3 --right-select id,title"),
    .run = join,
};
