#include "scope.h"

const cli_option cli_all_option = {.name = "all", .help = "Every row, instead of --where"};

vb_status cli_scope(vb_filter *out, cli_call *call, vb_error *error)
{
    CLI_TRY(cli_filter(out, call, error));
    const bool all = cli_get(call, &cli_all_option)->given;
    if (all == (out->text != NULL))
        return CLI_MISUSE(call, error, "%s needs either --where, or --all to mean every row",
                          call->command->name);
    if (all)
        out->text = "TRUE";
    return VB_OK;
}
