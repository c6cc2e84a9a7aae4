#include <inttypes.h>

#include "input.h"
#include "output.h"
#include "shared_options.h"

static const cli_option key_option = {
    .name = "key",
    .kind = CLI_NAMES,
    .placeholder = "COLUMNS",
    .help = "The columns that name a row (default: the table's key)",
};

static vb_status upsert(cli_call *call, vb_error *error)
{
    CLI_TRY(cli_open_table(call, error));
    struct ArrowArrayStream rows;
    CLI_TRY(cli_read_rows(&rows, call, true, error));
    const vb_write_options options = cli_write_options(call);
    vb_commit_result commit;
    CLI_TRY(vb_table_upsert(&commit, call->table, &rows, cli_get(call, &key_option)->names,
                            &options, error));
    return cli_print_commit(call, &commit, error,
                            "Upserted %" PRId64 " row%s into %s (%" PRId64 " replaced)",
                            commit.added_rows, cli_plural(commit.added_rows),
                            vb_table_name(call->table), commit.deleted_rows);
}

const cli_command cli_upsert_command = {
    .name = "upsert",
    .operands = "TABLE [FILE...]",
    .summary = "Add rows, replacing those with the same key",
    .details = "The files must have all of the table's columns, and one row for each key.",
    .options = CLI_OPTIONS(&key_option, CLI_INPUT_OPTIONS, &cli_evolve_schema_option,
                           &cli_based_on_option, CLI_WRITE_OPTIONS),
    .examples = CLI_EXAMPLES("upsert shop.items changed.csv --vectors emb=changed.npy"),
    .writes = true,
    .run = upsert,
};
