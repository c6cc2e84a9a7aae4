#include "option.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "message.h"

vb_status cli_names_add(vb_names *names, const char *name, vb_error *error)
{
    const char **items = reallocarray((void *)names->items, names->count + 1, sizeof *items);
    if (!items)
        return CLI_FAIL_MEMORY(error);
    items[names->count++] = name;
    names->items = items;
    return VB_OK;
}

void cli_names_release(vb_names *names)
{
    free((void *)names->items);
}

void cli_value_release(cli_value *value)
{
    cli_names_release(&value->names);
    free((void *)value->pairs.items);
}

bool cli_parse_integer(int64_t *out, const char *text)
{
    char *end;
    errno = 0;
    *out = strtoll(text, &end, 10);
    return errno == 0 && end != text && *end == '\0';
}

static bool parse_number(double *out, const char *text)
{
    char *end;
    *out = strtod(text, &end);
    return end != text && *end == '\0' && isfinite(*out);
}

/* 512M, 512MB and 512MiB are the same. */
static bool parse_size(int64_t *out, const char *text)
{
    static const char prefixes[] = "KMGT";
    char *unit;
    double bytes = strtod(text, &unit);
    const char *prefix = *unit ? strchr(prefixes, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        bytes = ldexp(bytes, 10 * (int)(prefix - prefixes + 1));
        unit += unit[1] == 'i' ? 2 : 1;
    }
    if ((*unit && strcasecmp(unit, "B") != 0) || !(bytes >= 1 && bytes < 0x1p63))
        return false;
    *out = (int64_t)bytes;
    return true;
}

bool cli_parse_choice(int64_t *out, const char *choices, const char *text)
{
    for (*out = 0; *choices; ++*out) {
        size_t length = strcspn(choices, "|");
        if (length == strlen(text) && strncmp(choices, text, length) == 0)
            return true;
        choices += length + (choices[length] == '|');
    }
    return false;
}

static char *trim(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' '; end--)
        end[-1] = '\0';
    return text;
}

static vb_status add_names(vb_names *names, char *text, vb_error *error)
{
    while (text)
        CLI_TRY(cli_names_add(names, trim(strsep(&text, ",")), error));
    return VB_OK;
}

static vb_status add_pair(vb_pairs *pairs, char *text, vb_error *error)
{
    vb_pair *items = reallocarray((void *)pairs->items, pairs->count + 1, sizeof *items);
    if (!items)
        return CLI_FAIL_MEMORY(error);
    const char *key = strsep(&text, "=");
    items[pairs->count++] = (vb_pair){key, text};
    pairs->items = items;
    return VB_OK;
}

const char *cli_option_dashes(const cli_option *option)
{
    return option->name[1] ? "--" : "-";
}

bool cli_option_repeats(const cli_option *option)
{
    return option->kind >= CLI_NAMES;
}

static vb_status expect(bool holds, const char *wanted, const cli_option *option, const char *text,
                        vb_error *error)
{
    if (holds)
        return VB_OK;
    return CLI_FAIL(error, VB_INVALID_INPUT, "%s%s takes %s, not \"%s\"", cli_option_dashes(option),
                    option->name, wanted, text);
}

static vb_status read_integer(int64_t *out, const cli_option *option, const char *text,
                              vb_error *error)
{
    char wanted[64];
    snprintf(wanted, sizeof wanted, "a whole number of at least %" PRId64, option->minimum);
    return expect(cli_parse_integer(out, text) && *out >= option->minimum, wanted, option, text,
                  error);
}

vb_status cli_value_add(cli_value *value, const cli_option *option, char *text, vb_error *error)
{
    /* Letting the last one win would drop a filter or a snapshot without a word. */
    if (value->given && option->kind != CLI_FLAG && !cli_option_repeats(option))
        return CLI_FAIL(error, VB_INVALID_INPUT, "%s%s is given twice", cli_option_dashes(option),
                        option->name);
    value->given = true;
    value->text = text;

    switch (option->kind) {
    case CLI_FLAG:
        break;
    case CLI_TEXT:
    case CLI_PATH:
        return expect(*text, option->placeholder, option, text, error);
    case CLI_CHOICE:
        return expect(cli_parse_choice(&value->integer, option->placeholder, text),
                      option->placeholder, option, text, error);
    case CLI_INTEGER:
        return read_integer(&value->integer, option, text, error);
    case CLI_NUMBER:
        return expect(parse_number(&value->number, text), "a number", option, text, error);
    case CLI_SIZE:
        return expect(parse_size(&value->integer, text), "a size such as 512M or 2G", option, text,
                      error);
    case CLI_NAMES:
        return add_names(&value->names, text, error);
    case CLI_TEXTS:
    case CLI_PATHS:
        return cli_names_add(&value->names, text, error);
    case CLI_PAIRS:
        CLI_TRY(
            expect(*text != '=' && strchr(text, '='), option->placeholder, option, text, error));
        return add_pair(&value->pairs, text, error);
    }
    return VB_OK;
}
