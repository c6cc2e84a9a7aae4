/* Words are read in order. Only the global options are known until the command has been named. */
#include <getopt.h>
#include <string.h>

#include "shared_options.h"
#include "suggest.h"

enum {
    OPERAND = 1,      /* what getopt_long returns for one, when it reads in order */
    FIRST_LONG = 256, /* and for the first long option; the others follow */
    MAX_NAME = 128,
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

static vb_status fail_unknown(const char *what, const char *dashes, const cli_suggestion *name,
                              vb_error *error)
{
    if (!name->best)
        return CLI_FAIL(error, VB_INVALID_INPUT, "unknown %s \"%s%s\"", what, dashes, name->typed);
    return CLI_FAIL(error, VB_INVALID_INPUT, "unknown %s \"%s%s\"; did you mean \"%s%s\"?", what,
                    dashes, name->typed, dashes, name->best);
}

static vb_status read_command_word(parser *self, const char *word, vb_error *error)
{
    cli_call *call = self->call;
    if (!call->group && strcmp(word, cli_help_option.name) == 0) {
        for (size_t i = 0; i < call->option_count; i++)
            call->values[i].given |= call->options[i] == &cli_help_option;
        return VB_OK;
    }

    char name[MAX_NAME];
    snprintf(name, sizeof name, "%s%s%s", call->group ? call->group : "", call->group ? " " : "",
             word);
    cli_suggestion suggestion = {.typed = name};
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
        cli_suggestion_offer(&suggestion, (*command)->name);
    }
    return fail_unknown("command", "", &suggestion, error);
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
    char name[MAX_NAME];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    cli_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < call->option_count; i++) {
        if (strcmp(call->options[i]->name, name) == 0)
            return VB_OK;
        cli_suggestion_offer(&suggestion, call->options[i]->name);
    }
    if (!call->command && some_command_takes(name))
        return CLI_FAIL(error, VB_INVALID_INPUT, "--%s goes after the command", name);
    return fail_unknown("option", "--", &suggestion, error);
}

static vb_status read_option(cli_call *call, int code, const char *word, vb_error *error)
{
    bool is_long = word[1] == '-';
    if (is_long)
        CLI_TRY(check_long_name(call, word, error));
    for (size_t i = 0; i < call->option_count; i++) {
        if (code == FIRST_LONG + (int)i || code == call->options[i]->letter)
            return cli_value_add(&call->values[i], call->options[i], optarg, error);
    }
    if (code == ':')
        return CLI_FAIL(error, VB_INVALID_INPUT, "%s needs a value", word);
    if (is_long)
        return CLI_FAIL(error, VB_INVALID_INPUT, "%.*s takes no value", (int)strcspn(word, "="),
                        word);
    return CLI_FAIL(error, VB_INVALID_INPUT, "unknown option \"%s\"", word);
}

static vb_status check_operands(const cli_call *call, vb_error *error)
{
    size_t index = 0;
    for (const char *name = call->command->operands; *name; index++) {
        size_t length = strcspn(name, " ");
        if (*name != '[' && index >= call->operands.count)
            return CLI_FAIL(error, VB_INVALID_INPUT, "%s needs %.*s", call->command->name,
                            (int)strcspn(name, " ."), name);
        if (memchr(name, '.', length))
            return VB_OK;
        name += length + (name[length] == ' ');
    }
    if (index < call->operands.count)
        return CLI_FAIL(error, VB_INVALID_INPUT, "unexpected \"%s\"", cli_operand(call, index));
    return VB_OK;
}

static vb_status read_words(parser *self, int count, char **arguments, vb_error *error)
{
    for (;;) {
        const char *word = arguments[optind];
        int code = getopt_long(count, arguments, self->letters, self->longs, NULL);
        if (code == -1)
            break;
        CLI_TRY(code == OPERAND ? read_operand(self, optarg, error)
                                : read_option(self->call, code, word, error));
    }
    while (optind < count) /* those after `--` */
        CLI_TRY(read_operand(self, arguments[optind++], error));

    const cli_call *call = self->call;
    if (cli_get(call, &cli_help_option)->given || cli_get(call, &cli_version_option)->given)
        return VB_OK;
    return call->command ? check_operands(call, error) : VB_OK;
}

vb_status cli_parse(cli_call *call, int count, char **arguments, vb_error *error)
{
    parser self = {.call = call, .letters = "-:"};
    allow_options(&self, cli_global_options);
    vb_status status = read_words(&self, count, arguments, error);
    call->misused = status == VB_INVALID_INPUT;
    return status;
}
