#include "search_options.h"

#include <inttypes.h>

#include "output.h"

const cli_option cli_query_option = {
    .name = "query",
    .letter = 'q',
    .kind = CLI_PATH,
    .placeholder = "FILE|VECTOR",
    .help = "A .npy, .fvecs or JSON file of one vector or more, or numbers: 0.1,0.2",
};
const cli_option cli_k_option = {
    .name = "k",
    .letter = 'k',
    .kind = CLI_INTEGER,
    .placeholder = "N",
    .help = "Rows to find for each query (default: 10)",
    .minimum = 1,
};
const cli_option cli_column_option = {
    .name = "column",
    .kind = CLI_TEXT,
    .placeholder = "COLUMN",
    .help = "The vector column, if the table has several",
};
const cli_option cli_recall_option = {
    .name = "recall",
    .kind = CLI_NUMBER,
    .placeholder = "SHARE",
    .help = "The share of the true neighbours to aim for (default: 0.95)",
};
const cli_option cli_exact_option = {
    .name = "exact",
    .help = "Compare with every row, even if there is an index",
};
const cli_option cli_max_distance_option = {
    .name = "max-distance",
    .kind = CLI_NUMBER,
    .placeholder = "DISTANCE",
    .help = "Leave out rows that are farther away",
};

enum {
    FALLBACK_SCAN,
    FALLBACK_ERROR
};
const cli_option cli_fallback_option = {
    .name = "fallback",
    .kind = CLI_CHOICE,
    .placeholder = "scan|error",
    .help = "What to do about files that no index covers (default: scan)",
};

vb_status cli_share(double *out, cli_call *call, const cli_option *option, vb_error *error)
{
    const cli_value *share = cli_get(call, option);
    *out = share->number;
    if (share->given && !(share->number > 0 && share->number <= 1))
        return CLI_MISUSE(call, error, "--%s must be above 0 and at most 1", option->name);
    return VB_OK;
}

bool cli_refuses_scan(const cli_call *call)
{
    return cli_get(call, &cli_fallback_option)->integer == FALLBACK_ERROR;
}

void cli_remark_provenance(int64_t snapshot_id, int64_t index_version, const char *mode)
{
    char snapshot[32] = "no snapshot";
    char index[48] = "no index";
    if (snapshot_id)
        snprintf(snapshot, sizeof snapshot, "snapshot %" PRId64, snapshot_id);
    if (index_version)
        snprintf(index, sizeof index, "index version %" PRId64, index_version);
    cli_remark("%s, %s, mode %s", snapshot, index, mode);
}
