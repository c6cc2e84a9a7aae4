/* `branch` and `tag`, which differ only in their kind. */
#include <inttypes.h>
#include <string.h>

#include "output.h"
#include "shared_options.h"

static const cli_option delete_option = {
    .name = "delete",
    .help = "Remove it; its snapshots stay until they expire",
};
static const cli_option replace_option = {
    .name = "replace",
    .help = "Move it, if it exists",
};
static const cli_option fast_forward_option = {
    .name = "fast-forward",
    .help = "Move it, unless it would lose commits",
};
static const cli_option max_ref_age_option = {
    .name = "max-ref-age",
    .kind = CLI_TEXT,
    .placeholder = "AGE",
    .help = "Let expire remove it once its snapshot is older, as in 90d",
};
static const cli_option max_snapshot_age_option = {
    .name = "max-snapshot-age",
    .kind = CLI_TEXT,
    .placeholder = "AGE",
    .help = "Have expire keep its snapshots for this long",
};
static const cli_option min_snapshots_option = {
    .name = "min-snapshots-to-keep",
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Have expire keep this many of its snapshots, however old",
    .minimum = 1,
};

static const char *const kind_names[] = {[VB_BRANCH] = "branch", [VB_TAG] = "tag"};

static vb_status list_refs(cli_call *call, vb_ref_kind kind, vb_error *error)
{
    static const char *const columns[] = {
        "name",           "snapshot_id",         "committed_at",
        "max_ref_age_ms", "max_snapshot_age_ms", "min_snapshots_to_keep"};
    char *json;
    CLI_TRY(vb_table_refs(&json, call->table, error));
    json_t *refs = cli_parse_report(json);
    for (size_t i = json_array_size(refs); i-- > 0;) {
        const char *type = cli_json_text(json_array_get(refs, i), "type");
        if (strcmp(type, kind_names[kind]) != 0)
            json_array_remove(refs, i);
    }
    const vb_names shown = {columns, CLI_COUNT(columns) - (kind == VB_TAG ? 2 : 0)};
    return cli_print_answer(call, refs, shown, error);
}

static json_t *report_ref(const cli_call *call, int64_t snapshot_id)
{
    return json_pack("{ss ss so}", "table", vb_table_name(call->table), "name",
                     cli_operand(call, 1), "snapshot_id", cli_json_id(snapshot_id));
}

static vb_status create_ref(cli_call *call, vb_ref_kind kind, const char *name, vb_error *error)
{
    const vb_ref_options options = {
        .at = cli_read_at(call),
        .replace = cli_get(call, &replace_option)->given,
        .fast_forward = cli_get(call, &fast_forward_option)->given,
        .max_ref_age = cli_get(call, &max_ref_age_option)->text,
        .max_snapshot_age = cli_get(call, &max_snapshot_age_option)->text,
        .min_snapshots_to_keep = cli_get(call, &min_snapshots_option)->integer,
    };
    int64_t id;
    CLI_TRY(vb_table_create_ref(&id, call->table, kind, name, &options, error));
    return cli_print_change(call, report_ref(call, id), error, "The %s %s is at snapshot %" PRId64,
                            kind_names[kind], name, id);
}

static vb_status manage(cli_call *call, vb_ref_kind kind, vb_error *error)
{
    const char *name = cli_operand(call, 1);
    bool deletes = cli_get(call, &delete_option)->given;
    if (!name && cli_count_given(call))
        return CLI_MISUSE(call, error, "name the %s", kind_names[kind]);
    if (deletes && cli_count_given(call) > 1)
        return CLI_MISUSE(call, error, "--delete goes with no other option");
    CLI_TRY(cli_open_table(call, error));
    if (!name)
        return list_refs(call, kind, error);
    if (!deletes)
        return create_ref(call, kind, name, error);
    CLI_TRY(vb_table_remove_ref(call->table, kind, name, error));
    return cli_print_change(call, report_ref(call, 0), error, "Removed the %s %s", kind_names[kind],
                            name);
}

static vb_status branch(cli_call *call, vb_error *error)
{
    return manage(call, VB_BRANCH, error);
}

static vb_status tag(cli_call *call, vb_error *error)
{
    return manage(call, VB_TAG, error);
}

const cli_command cli_branch_command = {
    .name = "branch",
    .operands = "TABLE [BRANCH]",
    .summary = "List, create, move or remove branches",
    .details =
        "Without BRANCH it lists them. A branch starts at the current snapshot unless another "
        "is given. Write to it with --branch, and read it with --ref.",
    .options =
        CLI_OPTIONS(CLI_READ_AT_OPTIONS, &fast_forward_option, &replace_option, &delete_option,
                    &max_ref_age_option, &max_snapshot_age_option, &min_snapshots_option),
    .examples =
        CLI_EXAMPLES("branch shop.items trial", "branch shop.items main --ref trial --fast-forward",
                     "branch shop.items trial --delete"),
    .writes = true,
    .run = branch,
};

const cli_command cli_tag_command = {
    .name = "tag",
    .operands = "TABLE [NAME]",
    .summary = "List, create, move or remove tags",
    .details =
        "Without NAME it lists them. A tag keeps its snapshot from expiring: the current one "
        "unless another is given. Read it with --ref.",
    .options =
        CLI_OPTIONS(CLI_READ_AT_OPTIONS, &replace_option, &delete_option, &max_ref_age_option),
    .examples = CLI_EXAMPLES("tag shop.items launch --max-ref-age 90d", "tag shop.items"),
    .writes = true,
    .run = tag,
};
