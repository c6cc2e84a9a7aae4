#include "filter.h"
#include "output.h"
#include "shared_options.h"

static const cli_option limit_option = {
    .name = "limit",
    .letter = 'n',
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Print at most this many rows",
};

static vb_status scan(cli_call *call, vb_error *error)
{
    const cli_value *limit = cli_get(call, &limit_option);
    vb_scan_options options = {
        .at = cli_read_at(call),
        .selected_fields = cli_get(call, &cli_select_option)->names,
        .has_limit = limit->given,
        .limit = (uint64_t)limit->integer,
        .run = cli_run(call),
    };
    CLI_TRY(cli_filter(&options.row_filter, call, error));
    CLI_TRY(cli_open_table(call, error));
    struct ArrowArrayStream rows;
    CLI_TRY(vb_table_scan(&rows, call->table, &options, error));
    return cli_print_rows(call, &rows, error);
}

const cli_command cli_scan_command = {
    .name = "scan",
    .operands = "TABLE",
    .summary = "Print a table's rows",
    .options = CLI_OPTIONS(CLI_FILTER_OPTIONS, &cli_select_option, &limit_option,
                           CLI_READ_AT_OPTIONS, &cli_output_option),
    .examples = CLI_EXAMPLES("scan shop.items --select id,title --limit 20",
                             "scan shop.items --where 'tenant = :t AND price < 10' --param t=acme",
                             "scan shop.items --as-of 2026-12-22T09:00Z --format csv"),
    .run = scan,
};
