#include "output.h"
#include "shared_options.h"

static const cli_option by_partition_option = {
    .name = "by-partition",
    .help = "Give each partition segments of its own, for searches that filter on it",
};

static vb_status index_create(cli_call *call, vb_error *error)
{
    const vb_index_options options = {
        .column = cli_operand(call, 1),
        .metric = cli_get(call, &cli_metric_option)->text,
        .by_partition = cli_get(call, &by_partition_option)->given,
        .run = cli_run(call),
    };
    CLI_TRY(cli_open_table(call, error));
    vb_commit_result commit;
    CLI_TRY(vb_table_create_index(&commit, call->table, &options, error));
    return cli_print_commit(call, &commit, error, "Indexed %s", vb_table_name(call->table));
}

const cli_command cli_index_create_command = {
    .name = "index create",
    .operands = "TABLE [COLUMN]",
    .summary = "Build an index over a vector column",
    .details = "It replaces any index that the column had, and appends keep it up to date. COLUMN "
               "may be left out if the table has one vector column.",
    .options = CLI_OPTIONS(&cli_metric_option, &by_partition_option),
    .examples = CLI_EXAMPLES("index create shop.items emb --metric cosine"),
    .writes = true,
    .run = index_create,
};
