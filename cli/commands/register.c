#include "output.h"

static vb_status register_table(cli_call *call, vb_error *error)
{
    const char *name = cli_operand(call, 0);
    CLI_TRY(cli_open_catalog(call, error));
    CLI_TRY(
        vb_catalog_register_table(&call->table, call->catalog, name, cli_operand(call, 1), error));
    return cli_print_change(call, json_pack("{ss}", "table", name), error, "Registered %s", name);
}

const cli_command cli_register_command = {
    .name = "register",
    .operands = "TABLE METADATA",
    .summary = "Enter an existing table in the catalog",
    .details =
        "METADATA is its current metadata file, or its folder if that has a version hint. To "
        "only read such a table, give that path to any command in place of a name.",
    .examples = CLI_EXAMPLES("register shop.items /lake/items/metadata/v7.metadata.json"),
    .writes = true,
    .run = register_table,
};
