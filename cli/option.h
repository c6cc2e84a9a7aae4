/* Options are data. Parsing, checking and help all come from one declaration. */
#ifndef CLI_OPTION_H
#define CLI_OPTION_H

#include <vecberg/vecberg.h>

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
    const char *placeholder;
    const char *help;
    int64_t minimum;
} cli_option;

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

/* Appends to a list whose items are freed with cli_names_release. */
vb_status cli_names_add(vb_names *names, const char *name, vb_error *error);
void cli_names_release(vb_names *names);

#endif
