#include <inttypes.h>

#include "output.h"
#include "scope.h"

static const cli_option set_option = {
    .name = "set",
    .kind = CLI_TEXT,
    .placeholder = "SQL",
    .help = "The new values, as in 'units = units + 5, note = NULL'",
};

static vb_status update(cli_call *call, vb_error *error)
{
    vb_update change = {.set = cli_get(call, &set_option)->text};
    if (!change.set)
        return CLI_MISUSE(call, error, "update needs --set");
    CLI_TRY(cli_scope(&change.filter, call, error));
    CLI_TRY(cli_open_table(call, error));
    const vb_write_options options = cli_write_options(call);
    vb_commit_result commit;
    CLI_TRY(vb_table_update(&commit, call->table, &change, &options, error));
    return cli_print_commit(call, &commit, error, "Updated %" PRId64 " row%s of %s",
                            commit.added_rows, cli_plural(commit.added_rows),
                            vb_table_name(call->table));
}

const cli_command cli_update_command = {
    .name = "update",
    .operands = "TABLE",
    .summary = "Change the rows that match a filter",
    .details = "If another writer changes the rows first, the update starts again from their new "
               "values, so none is lost.",
    .options = CLI_OPTIONS(&set_option, CLI_SCOPE_OPTIONS, &cli_based_on_option, CLI_WRITE_OPTIONS),
    .examples =
        CLI_EXAMPLES("update shop.stock --set 'units = units + 5' --where \"sku = '00417'\""),
    .writes = true,
    .run = update,
};
