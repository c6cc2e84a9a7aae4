/* A command is one file in commands/ and one line in commands.def. */
#ifndef CLI_COMMAND_H
#define CLI_COMMAND_H

#include "message.h"
#include "option.h"

typedef struct cli_call cli_call;

/* Lists of options and of examples end with NULL. */
#define CLI_OPTIONS(...) ((const cli_option *const[]){__VA_ARGS__, NULL})
#define CLI_EXAMPLES(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct cli_command {
    const char *name; /* one word, or a group and a word */
    /* As in "TABLE [FILE...]": brackets mark what may be left out, and dots what may repeat. */
    const char *operands;
    const char *summary;
    const char *details;              /* or NULL */
    const cli_option *const *options; /* beyond the global ones, or NULL */
    const char *const *examples;      /* without the program's name */
    /* Signals wait until it can stop cleanly, and a failure to print does not fail it. */
    bool writes;
    vb_status (*run)(cli_call *call, vb_error *error);
} cli_command;

#define CLI_COMMAND(name) extern const cli_command cli_##name##_command;
#include "commands.def"
#undef CLI_COMMAND

enum {
#define CLI_COMMAND(name) CLI_PLACE_OF_##name,
#include "commands.def"
#undef CLI_COMMAND
    CLI_COMMAND_COUNT
};

/* In the order of the help, ending with NULL. */
extern const cli_command *const cli_commands[];

/* Whether the command's first word is `group`, and another follows. */
bool cli_command_in_group(const cli_command *command, const char *group);

typedef struct cli_operand_form {
    char placeholder[CLI_MAX_NAME]; /* without brackets and dots */
    bool is_optional;
} cli_operand_form;

/* What the command takes as its operand number `index`. False if it takes none there. */
bool cli_command_operand(cli_operand_form *out, const cli_command *command, size_t index);

#endif
