#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "call.h"

/* The help of the call's command, or else of its group, or else of the program. */
void cli_print_help(FILE *out, const cli_call *call);

#endif
