/* The library's log, as lines of JSON on standard error. */
#ifndef CLI_LOG_H
#define CLI_LOG_H

#include "call.h"

extern const cli_option cli_log_level_option;
void cli_start_log(const cli_call *call);

#endif
