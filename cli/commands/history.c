#include "output.h"

static vb_status history(cli_call *call, vb_error *error)
{
    static const char *const columns[] = {"snapshot_id", "committed_at",  "operation", "added_rows",
                                          "total_rows",  "index_version", "refs"};
    CLI_TRY(cli_open_table(call, error));
    char *json;
    CLI_TRY(vb_table_history(&json, call->table, error));
    return cli_print_report(call, json, CLI_NAMES_OF(columns), error);
}

const cli_command cli_history_command = {
    .name = "history",
    .operands = "TABLE",
    .summary = "List a table's snapshots, oldest first",
    .details = "The JSON formats add each snapshot's parent and summary.",
    .examples = CLI_EXAMPLES("history shop.items", "history shop.items --format json"),
    .run = history,
};
