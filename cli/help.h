#ifndef CLI_HELP_H
#define CLI_HELP_H

#include "call.h"

/* Examples for the program as a whole. The list ends with NULL. */
extern const char *const cli_first_steps[];

typedef struct cli_usage {
    char text[2 * CLI_MAX_NAME];
} cli_usage;

/* As in "-o, --output FILE" and "vecberg scan TABLE [OPTIONS]". */
cli_usage cli_option_usage(const cli_option *option);
cli_usage cli_command_usage(const cli_command *command);

/* The help of the call's command, or else of its group, or else of the program. */
void cli_print_help(FILE *out, const cli_call *call);

#endif
