#include "output.h"
#include "shared_options.h"

static const cli_option purge_option = {
    .name = "purge",
    .help = "Delete its files too",
};

static vb_status drop(cli_call *call, vb_error *error)
{
    const char *name = cli_operand(call, 0);
    const vb_drop_options options = {
        .purge = cli_get(call, &purge_option)->given,
        .dry_run = cli_get(call, &cli_dry_run_option)->given,
        .run = cli_run(call),
    };
    CLI_TRY(cli_open_catalog(call, error));
    char *json;
    CLI_TRY(vb_catalog_drop_table(&json, call->catalog, name, &options, error));
    json_t *report = cli_read_cleanup(call, json);
    const char *verb = options.dry_run ? "Would drop" : "Dropped";
    if (!options.purge)
        return cli_print_change(call, report, error, "%s %s, leaving its files", verb, name);
    int files = (int)json_array_size(json_object_get(report, "files"));
    return cli_print_change(call, report, error, "%s %s with its %d file%s", verb, name, files,
                            cli_plural(files));
}

const cli_command cli_drop_command = {
    .name = "drop",
    .operands = "TABLE",
    .summary = "Remove a table from the catalog",
    .details = "Without --purge its files stay, and `register` can bring it back.",
    .options = CLI_OPTIONS(&purge_option, &cli_dry_run_option),
    .examples = CLI_EXAMPLES("drop shop.items", "drop shop.items --purge --dry-run"),
    .writes = true,
    .run = drop,
};
