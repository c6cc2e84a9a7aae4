/* Options that searches, joins and checks share. */
#ifndef CLI_SEARCH_OPTIONS_H
#define CLI_SEARCH_OPTIONS_H

#include "call.h"

extern const cli_option cli_query_option, cli_k_option, cli_column_option, cli_recall_option,
    cli_exact_option, cli_max_distance_option, cli_fallback_option;

/* A number above 0 and at most 1; or 0 if the option was not given. */
vb_status cli_share(double *out, cli_call *call, const cli_option *option, vb_error *error);

bool cli_refuses_scan(const cli_call *call);

/* Says what an answer came from. 0 stands for no snapshot, or no index. */
void cli_remark_provenance(int64_t snapshot_id, int64_t index_version, const char *mode);

#endif
