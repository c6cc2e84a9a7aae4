#include "output.h"
#include "shared_options.h"

static const cli_option delete_option = {
    .name = "delete",
    .help = "Delete those that are old enough",
};
static const cli_option older_than_option = {
    .name = "older-than",
    .kind = CLI_TEXT,
    .placeholder = "AGE",
    .help = "As in 7d, or a time (default: 3d)",
};
static const cli_option force_option = {
    .name = "force",
    .help = "Allow an age under 3d, or folders shared with a dropped table",
};

static vb_status orphans(cli_call *call, vb_error *error)
{
    static const char *const columns[] = {"bytes", "modified_at", "too_young", "deleted", "path"};
    const vb_orphans_options options = {
        .older_than = cli_get(call, &older_than_option)->text,
        .remove = cli_get(call, &delete_option)->given,
        .force = cli_get(call, &force_option)->given,
        .dry_run = cli_get(call, &cli_dry_run_option)->given,
        .run = cli_run(call),
    };
    CLI_TRY(cli_open_table(call, error));
    char *json;
    CLI_TRY(vb_table_orphans(&json, call->table, &options, error));
    return cli_print_report(call, json, CLI_NAMES_OF(columns), error);
}

const cli_command cli_orphans_command = {
    .name = "orphans",
    .operands = "TABLE",
    .summary = "List or delete the files that nothing reaches",
    .details = "Crashes and other engines leave them. A young one may belong to a running writer, "
               "so it is listed but not deleted.",
    .options = CLI_OPTIONS(&delete_option, &older_than_option, &force_option, &cli_dry_run_option),
    .examples = CLI_EXAMPLES("orphans shop.items", "orphans shop.items --delete"),
    .writes = true,
    .run = orphans,
};
