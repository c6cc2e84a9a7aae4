/* Which rows a command replaces or deletes. */
#ifndef CLI_SCOPE_H
#define CLI_SCOPE_H

#include "filter.h"
#include "shared_options.h"

extern const cli_option cli_all_option;
#define CLI_SCOPE_OPTIONS CLI_FILTER_OPTIONS, &cli_all_option

/* The rows that the command is to change: those of --where, or with --all every one. */
vb_status cli_scope(vb_filter *out, cli_call *call, vb_error *error);

#endif
