#include <inttypes.h>

#include "input.h"
#include "output.h"
#include "scope.h"

static vb_status overwrite(cli_call *call, vb_error *error)
{
    vb_filter filter;
    CLI_TRY(cli_scope(&filter, call, error));
    CLI_TRY(cli_open_table(call, error));
    struct ArrowArrayStream rows;
    CLI_TRY(cli_read_rows(&rows, call, false, error));
    const vb_write_options options = cli_write_options(call);
    vb_commit_result commit;
    CLI_TRY(vb_table_overwrite(&commit, call->table, &rows, &filter, &options, error));
    return cli_print_commit(call, &commit, error, "Replaced %" PRId64 " row%s of %s with %" PRId64,
                            commit.deleted_rows, cli_plural(commit.deleted_rows),
                            vb_table_name(call->table), commit.added_rows);
}

const cli_command cli_overwrite_command = {
    .name = "overwrite",
    .operands = "TABLE [FILE...]",
    .summary = "Replace the rows that match a filter with those of files",
    .details = "If the files were computed from the table, name the snapshot that was read with "
               "--based-on, so that another writer's change since then is not lost.",
    .options = CLI_OPTIONS(CLI_SCOPE_OPTIONS, CLI_INPUT_OPTIONS, &cli_evolve_schema_option,
                           &cli_based_on_option, CLI_WRITE_OPTIONS),
    .examples =
        CLI_EXAMPLES("overwrite shop.items acme.parquet --where \"tenant = 'acme'\"",
                     "overwrite shop.items all.parquet --all --based-on 5781947118336215154"),
    .writes = true,
    .run = overwrite,
};
