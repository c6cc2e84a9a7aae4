#include "output.h"

static vb_status tables(cli_call *call, vb_error *error)
{
    static const char *const columns[] = {"table"};
    CLI_TRY(cli_open_catalog(call, error));
    char *json;
    CLI_TRY(vb_catalog_list_tables(&json, call->catalog, cli_operand(call, 0), error));
    return cli_print_report(call, json, CLI_NAMES_OF(columns), error);
}

const cli_command cli_tables_command = {
    .name = "tables",
    .operands = "[NAMESPACE]",
    .summary = "List the tables of a catalog",
    .examples = CLI_EXAMPLES("tables", "tables shop --catalog production"),
    .run = tables,
};
