#include "output.h"
#include "shared_options.h"

static vb_status index_status(cli_call *call, vb_error *error)
{
    const vb_read_at at = cli_read_at(call);
    CLI_TRY(cli_open_table(call, error));
    static const char *const columns[] = {
        "column",   "metric", "index_version", "covered_rows",    "rows",  "lag_seconds",
        "segments", "deltas", "dead_rows",     "skipped_vectors", "bytes", "unreferenced_blobs",
        "reasons"};
    char *json;
    CLI_TRY(vb_table_index_status(&json, call->table, &at, error));
    return cli_print_report(call, json, CLI_NAMES_OF(columns), error);
}

const cli_command cli_index_status_command = {
    .name = "index status",
    .operands = "TABLE",
    .summary = "Show how much of a table each index covers",
    .options = CLI_OPTIONS(CLI_READ_AT_OPTIONS),
    .examples = CLI_EXAMPLES("index status shop.items"),
    .run = index_status,
};
