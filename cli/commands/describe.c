#include "output.h"
#include "shared_options.h"

static vb_status print_description(const cli_call *call, const json_t *table, vb_error *error)
{
    static const char *const facts[] = {"table",       "location",     "format_version",
                                        "snapshot_id", "rows",         "files",
                                        "key",         "partition_by", "properties"};
    vb_format format = cli_format(call);
    if (format != VB_FORMAT_CSV)
        CLI_TRY(cli_print_json(call, table, CLI_NAMES_OF(facts), error));
    if (format == VB_FORMAT_TABLE)
        putchar('\n');
    if (format == VB_FORMAT_TABLE || format == VB_FORMAT_CSV)
        CLI_TRY(cli_print_json(call, json_object_get(table, "columns"), (vb_names){0}, error));
    return VB_OK;
}

static vb_status describe(cli_call *call, vb_error *error)
{
    CLI_TRY(cli_open_table(call, error));
    char *json;
    CLI_TRY(vb_table_describe(&json, call->table, error));
    json_t *table = cli_parse_report(json);
    vb_status status = print_description(call, table, error);
    json_decref(table);
    return status;
}

const cli_command cli_describe_command = {
    .name = "describe",
    .operands = "TABLE",
    .summary = "Show a table's columns, size, partitions and properties",
    .details = "As CSV, it lists the columns alone.",
    .examples = CLI_EXAMPLES("describe shop.items"),
    .run = describe,
};
