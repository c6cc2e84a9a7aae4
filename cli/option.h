/* Options are data. Parsing, help, the man page and completion all come from one declaration. */
#ifndef CLI_OPTION_H
#define CLI_OPTION_H

#include <vecberg/vecberg.h>

enum {
    CLI_MAX_NAME = 128, /* bytes of a command's name, an option's or a placeholder */
};

#define CLI_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define CLI_NAMES_OF(array) ((vb_names){array, CLI_COUNT(array)})

typedef enum cli_kind {
    CLI_FLAG,
    CLI_TEXT,
    CLI_PATH,    /* text that names a file or a folder */
    CLI_CHOICE,  /* `integer` is its place among the `|`-separated words of the placeholder */
    CLI_INTEGER, /* at least `minimum` */
    CLI_NUMBER,
    CLI_SIZE,  /* `integer` is in bytes */
    CLI_NAMES, /* separated by commas; this kind and those below may be repeated */
    CLI_TEXTS, /* in `names` */
    CLI_PATHS, /* in `names` */
    CLI_PAIRS, /* KEY=VALUE */
} cli_kind;

typedef struct cli_option {
    const char *name;
    char letter; /* or 0 */
    cli_kind kind;
    const char *placeholder; /* it also tells completion what to offer: see complete.c */
    const char *suggestions; /* what it is to go by instead, or NULL */
    const char *help;
    int64_t minimum;
} cli_option;

/* What goes before its name: one dash or two. */
const char *cli_option_dashes(const cli_option *option);
bool cli_option_repeats(const cli_option *option);

/* All zero if the option was not given, which is also what the library takes as its default. */
typedef struct cli_value {
    bool given;
    const char *text;
    int64_t integer;
    double number;
    vb_names names;
    vb_pairs pairs;
} cli_value;

/* Checks `text` against the option's kind and adds it to `value`, which then borrows from it.
 * Lists are split in place. */
vb_status cli_value_add(cli_value *value, const cli_option *option, char *text, vb_error *error);
void cli_value_release(cli_value *value);

/* Reads all of `text` as a decimal integer. */
bool cli_parse_integer(int64_t *out, const char *text);

/* The place of `text` among `choices`, which are separated by `|`. */
bool cli_parse_choice(int64_t *out, const char *choices, const char *text);

/* Appends to a list whose items are freed with cli_names_release. */
vb_status cli_names_add(vb_names *names, const char *name, vb_error *error);
void cli_names_release(vb_names *names);

#endif
