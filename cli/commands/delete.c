#include <inttypes.h>

#include "output.h"
#include "scope.h"

static vb_status delete_rows(cli_call *call, vb_error *error)
{
    vb_filter filter;
    CLI_TRY(cli_scope(&filter, call, error));
    CLI_TRY(cli_open_table(call, error));
    const vb_write_options options = cli_write_options(call);
    vb_commit_result commit;
    CLI_TRY(vb_table_delete(&commit, call->table, &filter, &options, error));
    return cli_print_commit(call, &commit, error, "Deleted %" PRId64 " row%s from %s",
                            commit.deleted_rows, cli_plural(commit.deleted_rows),
                            vb_table_name(call->table));
}

const cli_command cli_delete_command = {
    .name = "delete",
    .operands = "TABLE",
    .summary = "Delete the rows that match a filter",
    .details = "Earlier snapshots keep the rows until they expire.",
    .options = CLI_OPTIONS(CLI_SCOPE_OPTIONS, &cli_based_on_option, CLI_WRITE_OPTIONS),
    .examples = CLI_EXAMPLES("delete shop.items --where 'id IN (42, 43)'"),
    .writes = true,
    .run = delete_rows,
};
