#include <inttypes.h>

#include "input.h"
#include "output.h"
#include "shared_options.h"

static vb_status append(cli_call *call, vb_error *error)
{
    CLI_TRY(cli_open_table(call, error));
    struct ArrowArrayStream rows;
    CLI_TRY(cli_read_rows(&rows, call, false, error));
    const vb_write_options options = cli_write_options(call);
    vb_commit_result commit;
    CLI_TRY(vb_table_append(&commit, call->table, &rows, &options, error));
    return cli_print_commit(call, &commit, error, "Appended %" PRId64 " row%s to %s",
                            commit.added_rows, cli_plural(commit.added_rows),
                            vb_table_name(call->table));
}

const cli_command cli_append_command = {
    .name = "append",
    .operands = "TABLE [FILE...]",
    .summary = "Add the rows of files to a table",
    .details = "All files go into one commit, with the index of their vectors. If a row is "
               "refused, nothing is committed.",
    .options = CLI_OPTIONS(CLI_INPUT_OPTIONS, &cli_evolve_schema_option, CLI_WRITE_OPTIONS),
    .examples = CLI_EXAMPLES("append shop.items day2/*.parquet",
                             "append shop.items titles.parquet --vectors emb=titles.npy"),
    .writes = true,
    .run = append,
};
