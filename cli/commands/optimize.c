#include <string.h>

#include "output.h"
#include "progress.h"
#include "shared_options.h"

static const cli_option purge_deleted_option = {
    .name = "purge-deleted",
    .help = "Rewrite data and indexes so that, after expiry, nothing of a deleted row is left",
};
static const cli_option index_only_option = {
    .name = "index-only",
    .help = "Leave the data files alone",
};

static vb_status optimize(cli_call *call, vb_error *error)
{
    const vb_optimize_options options = {
        .branch = cli_get(call, &cli_branch_option)->text,
        .dry_run = cli_get(call, &cli_dry_run_option)->given,
        .purge_deleted = cli_get(call, &purge_deleted_option)->given,
        .index_only = cli_get(call, &index_only_option)->given,
        .run = cli_run(call),
    };
    CLI_TRY(cli_open_table(call, error));
    char *json;
    CLI_TRY(vb_table_optimize(&json, call->table, &options, error));
    if (cli_format(call) != VB_FORMAT_TABLE || strcmp(json, "[]") != 0)
        return cli_print_report(call, json, (vb_names){0}, error);
    vb_free(json);
    cli_progress_clear();
    puts("Nothing is due.");
    return VB_OK;
}

const cli_command cli_optimize_command = {
    .name = "optimize",
    .operands = "TABLE",
    .summary = "Do whatever upkeep the data files and the indexes are due",
    .details =
        "It compacts small files and those with many deletes; indexes what other engines "
        "wrote; merges deltas; rebuilds what is stale, damaged or outgrown; and deletes index "
        "files that nothing reaches, once they are three days old.",
    .options = CLI_OPTIONS(&cli_dry_run_option, &purge_deleted_option, &index_only_option,
                           &cli_branch_option),
    .examples =
        CLI_EXAMPLES("optimize shop.items --dry-run", "optimize shop.items --purge-deleted"),
    .writes = true,
    .run = optimize,
};
