/* Words are read in order. Only the global options are known until the command has been named. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "shared_options.h"

enum {
    OPERAND = 1,      /* what getopt_long returns for one, when it reads in order */
    FIRST_LONG = 256, /* and for the first long option; the others follow */
};

typedef struct parser {
    cli_call *call;
    struct option longs[CLI_MAX_OPTIONS + 1];
    char letters[sizeof "-:" + 2 * (size_t)CLI_MAX_OPTIONS];
} parser;

static void allow_options(parser *self, const cli_option *const *options)
{
    cli_call *call = self->call;
    for (; options && *options && call->option_count < CLI_MAX_OPTIONS; options++) {
        const cli_option *option = *options;
        size_t index = call->option_count++;
        int argument = option->kind == CLI_FLAG ? no_argument : required_argument;
        call->options[index] = option;
        self->longs[index] = (struct option){option->name, argument, NULL, FIRST_LONG + (int)index};
        if (option->letter) {
            char *end = strchr(self->letters, '\0');
            end[0] = option->letter;
            end[1] = argument == required_argument ? ':' : '\0';
        }
    }
}

static vb_status fail_unknown(const char *what, const char *dashes, const char *typed,
                              vb_names known, vb_error *error)
{
    const char *meant = vb_nearest_name(typed, known);
    if (!meant)
        return CLI_FAIL(error, VB_INVALID_INPUT, "unknown %s \"%s%s\"", what, dashes, typed);
    return CLI_FAIL(error, VB_INVALID_INPUT, "unknown %s \"%s%s\"; did you mean \"%s%s\"?", what,
                    dashes, typed, dashes, meant);
}

/* The names of groups count too, so that `indx create` is not taken for `index drop`. */
static vb_status fail_unknown_command(const char *typed, vb_error *error)
{
    char first_words[CLI_COMMAND_COUNT][CLI_MAX_NAME];
    const char *known[2 * CLI_COMMAND_COUNT];
    for (size_t i = 0; i < CLI_COMMAND_COUNT; i++) {
        const char *name = cli_commands[i]->name;
        snprintf(first_words[i], sizeof first_words[i], "%.*s", (int)strcspn(name, " "), name);
        known[2 * i] = first_words[i];
        known[2 * i + 1] = name;
    }
    return fail_unknown("command", "", typed, CLI_NAMES_OF(known), error);
}

static vb_status read_command_word(parser *self, const char *word, vb_error *error)
{
    cli_call *call = self->call;
    if (!call->group && strcmp(word, cli_help_option.name) == 0) {
        for (size_t i = 0; i < call->option_count; i++)
            call->values[i].given |= call->options[i] == &cli_help_option;
        return VB_OK;
    }

    char name[CLI_MAX_NAME];
    snprintf(name, sizeof name, "%s%s%s", call->group ? call->group : "", call->group ? " " : "",
             word);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (strcmp((*command)->name, name) == 0) {
            call->command = *command;
            allow_options(self, (*command)->options);
            return VB_OK;
        }
        if (cli_command_in_group(*command, name)) {
            call->group = word;
            return VB_OK;
        }
    }
    return fail_unknown_command(name, error);
}

static vb_status read_operand(parser *self, const char *word, vb_error *error)
{
    if (!self->call->command)
        return read_command_word(self, word, error);
    return cli_names_add(&self->call->operands, word, error);
}

static bool some_command_takes(const char *name)
{
    for (const cli_command *const *command = cli_commands; *command; command++) {
        for (const cli_option *const *option = (*command)->options; option && *option; option++) {
            if (strcmp((*option)->name, name) == 0)
                return true;
        }
    }
    return false;
}

/* getopt_long accepts abbreviations, but a script that used one would break, or change its
 * meaning, when an option is added. */
static vb_status check_long_name(const cli_call *call, const char *word, vb_error *error)
{
    char name[CLI_MAX_NAME];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    const char *known[CLI_MAX_OPTIONS];
    for (size_t i = 0; i < call->option_count; i++) {
        known[i] = call->options[i]->name;
        if (strcmp(known[i], name) == 0)
            return VB_OK;
    }
    if (!call->command && some_command_takes(name))
        return CLI_FAIL(error, VB_INVALID_INPUT, "--%s goes after the command", name);
    return fail_unknown("option", "--", name, (vb_names){known, call->option_count}, error);
}

static vb_status read_option(cli_call *call, int code, const char *word, vb_error *error)
{
    bool is_long = word[1] == '-';
    if (is_long)
        CLI_TRY(check_long_name(call, word, error));
    const int found = code == ':' ? optopt : code;
    for (size_t i = 0; i < call->option_count; i++) {
        if (found != FIRST_LONG + (int)i && found != call->options[i]->letter)
            continue;
        if (code != ':')
            return cli_value_add(&call->values[i], call->options[i], optarg, error);
        call->lacks_value = call->options[i];
        return CLI_FAIL(error, VB_INVALID_INPUT, "%s needs a value", word);
    }
    if (is_long)
        return CLI_FAIL(error, VB_INVALID_INPUT, "%.*s takes no value", (int)strcspn(word, "="),
                        word);
    return CLI_FAIL(error, VB_INVALID_INPUT, "unknown option \"%s\"", word);
}

/* `arguments` are as those of main: after a program's name, and ending with NULL. */
static vb_status read_arguments(cli_call *call, int count, char **arguments, vb_error *error)
{
    parser self = {.call = call, .letters = "-:"};
    allow_options(&self, cli_global_options);
    optind = 0; /* starts afresh, at the first word */
    for (;;) {
        const char *word = arguments[optind ? optind : 1];
        int code = getopt_long(count, arguments, self.letters, self.longs, NULL);
        if (code == -1)
            break;
        CLI_TRY(code == OPERAND ? read_operand(&self, optarg, error)
                                : read_option(call, code, word, error));
    }
    while (optind < count) /* those after `--` */
        CLI_TRY(read_operand(&self, arguments[optind++], error));
    return VB_OK;
}

vb_status cli_read_words(cli_call *call, vb_names words, vb_error *error)
{
    char **arguments = calloc(words.count + 2, sizeof *arguments);
    if (!arguments)
        return CLI_FAIL_MEMORY(error);
    arguments[0] = "vecberg";
    memcpy(arguments + 1, words.items, words.count * sizeof *arguments);
    vb_status status = read_arguments(call, (int)words.count + 1, arguments, error);
    free(arguments);
    return status;
}

static vb_status check_operands(const cli_call *call, vb_error *error)
{
    if (!call->command || cli_get(call, &cli_help_option)->given ||
        cli_get(call, &cli_version_option)->given)
        return VB_OK;
    cli_operand_form form;
    for (size_t i = 0; i < call->operands.count; i++) {
        if (!cli_command_operand(&form, call->command, i))
            return CLI_FAIL(error, VB_INVALID_INPUT, "unexpected \"%s\"", cli_operand(call, i));
    }
    if (cli_command_operand(&form, call->command, call->operands.count) && !form.is_optional)
        return CLI_FAIL(error, VB_INVALID_INPUT, "%s needs %s", call->command->name,
                        form.placeholder);
    return VB_OK;
}

vb_status cli_parse(cli_call *call, vb_names words, vb_error *error)
{
    vb_status status = cli_read_words(call, words, error);
    if (status == VB_OK)
        status = check_operands(call, error);
    call->misused = status == VB_INVALID_INPUT;
    return status;
}
