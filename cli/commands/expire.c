#include <stdlib.h>

#include "output.h"
#include "shared_options.h"

static const cli_option older_than_option = {
    .name = "older-than",
    .kind = CLI_TEXT,
    .placeholder = "AGE",
    .help = "As in 30d or 12h, or a time (default: the table's setting, or 5d)",
};
static const cli_option retain_last_option = {
    .name = "retain-last",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Keep this many snapshots of each branch, however old",
    .minimum = 1,
};
static const cli_option snapshot_option = {
    .name = "snapshot",
    .kind = CLI_NAMES,
    .placeholder = "IDS",
    .help = "Instead, expire exactly these",
};

static vb_status print_expiry(cli_call *call, json_t *report, bool dry_run, vb_error *error)
{
    int snapshots = (int)json_array_size(json_object_get(report, "snapshot_ids"));
    int refs = (int)json_array_size(json_object_get(report, "refs"));
    int files = (int)json_array_size(json_object_get(report, "files"));
    return cli_print_change(call, report, error,
                            "%s %d snapshot%s and %d ref%s of %s, and %s %d file%s",
                            dry_run ? "Would expire" : "Expired", snapshots, cli_plural(snapshots),
                            refs, cli_plural(refs), vb_table_name(call->table),
                            dry_run ? "delete" : "deleted", files, cli_plural(files));
}

static vb_status expire_with(cli_call *call, int64_t *ids, vb_error *error)
{
    const vb_names typed = cli_get(call, &snapshot_option)->names;
    const vb_expire_options options = {
        .older_than = cli_get(call, &older_than_option)->text,
        .retain_last = cli_get(call, &retain_last_option)->integer,
        .snapshot_ids = ids,
        .snapshot_id_count = typed.count,
        .dry_run = cli_get(call, &cli_dry_run_option)->given,
        .run = cli_run(call),
    };
    for (size_t i = 0; i < typed.count; i++) {
        if (!cli_parse_integer(&ids[i], typed.items[i]))
            return CLI_MISUSE(call, error, "\"%s\" is not a snapshot id", typed.items[i]);
    }
    CLI_TRY(cli_open_table(call, error));
    char *json;
    CLI_TRY(vb_table_expire(&json, call->table, &options, error));
    return print_expiry(call, cli_read_cleanup(call, json), options.dry_run, error);
}

static vb_status expire(cli_call *call, vb_error *error)
{
    int64_t *ids = calloc(cli_get(call, &snapshot_option)->names.count + 1, sizeof *ids);
    if (!ids)
        return CLI_FAIL_MEMORY(error);
    vb_status status = expire_with(call, ids, error);
    free(ids);
    return status;
}

const cli_command cli_expire_command = {
    .name = "expire",
    .operands = "TABLE",
    .summary = "Remove old snapshots, and the files that only they need",
    .details = "The snapshots of tags and the heads of branches stay, unless the ref itself has "
               "grown too old. A branch's own limits come before these options.",
    .options =
        CLI_OPTIONS(&older_than_option, &retain_last_option, &snapshot_option, &cli_dry_run_option),
    .examples = CLI_EXAMPLES("expire shop.items --older-than 30d",
                             "expire shop.items --older-than 0s --retain-last 10 --dry-run"),
    .writes = true,
    .run = expire,
};
