#include <inttypes.h>

#include "output.h"
#include "shared_options.h"

static const cli_option branch_option = {
    .name = "branch",
    .kind = CLI_TEXT,
    .placeholder = "BRANCH",
    .help = "The branch to move (default: main)",
};
static const cli_option force_option = {
    .name = "force",
    .help = "Allow a snapshot that is not an ancestor, as to undo a rollback",
};

static vb_status rollback(cli_call *call, vb_error *error)
{
    const vb_rollback_options options = {
        .to = cli_read_at(call),
        .branch = cli_get(call, &branch_option)->text,
        .force = cli_get(call, &force_option)->given,
    };
    if (!options.to.snapshot_id && !options.to.ref && !options.to.as_of)
        return CLI_MISUSE(call, error, "give --snapshot, --ref or --as-of");
    CLI_TRY(cli_open_table(call, error));
    int64_t id;
    CLI_TRY(vb_table_rollback(&id, call->table, &options, error));
    const char *name = vb_table_name(call->table);
    return cli_print_change(call,
                            json_pack("{ss so}", "table", name, "snapshot_id", cli_json_id(id)),
                            error, "Rolled %s back to snapshot %" PRId64, name, id);
}

const cli_command cli_rollback_command = {
    .name = "rollback",
    .operands = "TABLE",
    .summary = "Move a table back to an earlier snapshot",
    .details = "The columns stay as they are, and the later snapshots until they expire.",
    .options = CLI_OPTIONS(CLI_READ_AT_OPTIONS, &branch_option, &force_option),
    .examples = CLI_EXAMPLES("rollback shop.items --ref launch",
                             "rollback shop.items --as-of 2026-12-22T09:00Z"),
    .writes = true,
    .run = rollback,
};
