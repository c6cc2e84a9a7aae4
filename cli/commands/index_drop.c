#include "output.h"
#include "shared_options.h"

static vb_status index_drop(cli_call *call, vb_error *error)
{
    CLI_TRY(cli_open_table(call, error));
    CLI_TRY(vb_table_drop_index(call->table, cli_operand(call, 1), error));
    return cli_print_commit(call, &(vb_commit_result){0}, error, "Dropped the index of %s",
                            vb_table_name(call->table));
}

const cli_command cli_index_drop_command = {
    .name = "index drop",
    .operands = "TABLE [COLUMN]",
    .summary = "Remove an index",
    .details =
        "Searches of the column then scan, by the same metric. Its files become orphans once "
        "their snapshots have expired.",
    .examples = CLI_EXAMPLES("index drop shop.items emb"),
    .writes = true,
    .run = index_drop,
};
