/* One run of the program: what was typed, and what has been opened for it. */
#ifndef CLI_CALL_H
#define CLI_CALL_H

#include "command.h"

enum {
    CLI_MAX_OPTIONS = 64, /* of one command, with the global ones */
};

struct cli_call {
    const char *group;          /* the first word of a command of two, or NULL */
    const cli_command *command; /* NULL until all its words have been read */
    vb_names operands;
    const cli_option *options[CLI_MAX_OPTIONS];
    cli_value values[CLI_MAX_OPTIONS];
    size_t option_count;
    const cli_option *lacks_value; /* the option that the words ended with, if it needs one */

    /* These choose the exit status of a failure. */
    bool misused;
    bool output_failed;

    /* Opened on demand, and closed with the call. */
    vb_catalog *catalog;
    vb_table *table;
    vb_registry *registry;
    vb_avsc *schema;
    vb_param *params;
};

/* Fills a zeroed call, which borrows from `words` and splits lists in place. There is no command if
 * none was named. */
vb_status cli_parse(cli_call *call, vb_names words, vb_error *error);

/* The same for the start of a line: it does not count the operands. */
vb_status cli_read_words(cli_call *call, vb_names words, vb_error *error);
void cli_call_release(cli_call *call);

const cli_value *cli_get(const cli_call *call, const cli_option *option);

/* How many of the command's own options were given. */
size_t cli_count_given(const cli_call *call);

/* NULL if it was left out. */
const char *cli_operand(const cli_call *call, size_t index);
vb_names cli_operands_from(const cli_call *call, size_t index);

/* Fails as wrong usage: `return CLI_MISUSE(call, error, "...");` */
#define CLI_MISUSE(call, error, ...)                                                               \
    ((call)->misused = true, CLI_FAIL(error, VB_INVALID_INPUT, __VA_ARGS__))

/* By the global options. The result borrows `warehouse`, which it fills. */
vb_catalog_options cli_catalog_options(vb_pair *warehouse, const cli_call *call);

/* Sets `call->catalog`, by the global options. */
vb_status cli_open_catalog(cli_call *call, vb_error *error);

/* Sets `call->table` to the one that the first operand names. A path is opened read-only. */
vb_status cli_open_table(cli_call *call, vb_error *error);

#endif
