/* --where and --param. */
#ifndef CLI_FILTER_H
#define CLI_FILTER_H

#include "call.h"

extern const cli_option cli_where_option, cli_param_option;
#define CLI_FILTER_OPTIONS &cli_where_option, &cli_param_option

/* Lasts as long as the call. Its text is NULL without --where; its parameters are set anyway. */
vb_status cli_filter(vb_filter *out, cli_call *call, vb_error *error);

#endif
