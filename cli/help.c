#include "help.h"

#include <string.h>

#include "shared_options.h"

enum {
    WIDTH = 100,
    OPTION_HELP_COLUMN = 32,
    SUMMARY_COLUMN = 24,
};

const char *const cli_first_steps[] = {
    "create shop.items --from day1.parquet --vector emb --key id",
    "index create shop.items emb --metric cosine",
    "search shop.items --query q.npy -k 5 --select id,title",
    NULL,
};

/* Continues a line that has `column` characters, keeping the text to the right of `margin`. */
static void print_wrapped(FILE *out, int column, int margin, const char *text)
{
    bool is_first = true;
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (is_first ? column > 0 && column + 2 > margin : column + 1 + length > WIDTH) {
            fputc('\n', out);
            column = 0;
            is_first = true;
        }
        column += fprintf(out, "%*s%.*s", is_first ? margin - column : 1, "", length, text);
        text += length + (text[length] == ' ');
        is_first = false;
    }
    fputc('\n', out);
}

cli_usage cli_option_usage(const cli_option *option)
{
    char letter[sizeof "-x, "] = "";
    if (option->letter && option->name[1])
        snprintf(letter, sizeof letter, "-%c, ", option->letter);
    cli_usage usage;
    snprintf(usage.text, sizeof usage.text, "%s%s%s%s%s%s", letter, cli_option_dashes(option),
             option->name, option->placeholder ? " " : "",
             option->placeholder ? option->placeholder : "", option->kind > CLI_NAMES ? "..." : "");
    return usage;
}

cli_usage cli_command_usage(const cli_command *command)
{
    cli_usage usage;
    snprintf(usage.text, sizeof usage.text, "vecberg %s %s%s[OPTIONS]", command->name,
             command->operands, *command->operands ? " " : "");
    return usage;
}

static void print_options(FILE *out, const char *title, const cli_option *const *options)
{
    if (!options)
        return;
    fprintf(out, "\n%s:\n", title);
    for (; *options; options++)
        print_wrapped(out, fprintf(out, "  %s", cli_option_usage(*options).text),
                      OPTION_HELP_COLUMN, (*options)->help);
}

static void print_examples(FILE *out, const char *const *examples)
{
    fputs("\nExamples:\n", out);
    for (; *examples; examples++)
        fprintf(out, "  vecberg %s\n", *examples);
}

static void print_command(FILE *out, const cli_command *command)
{
    fprintf(out, "%s.\n\nUsage: %s\n", command->summary, cli_command_usage(command).text);
    if (command->details) {
        fputc('\n', out);
        print_wrapped(out, 0, 0, command->details);
    }
    print_options(out, "Options", command->options);
    print_options(out, "Global options", cli_global_options);
    print_examples(out, command->examples);
}

static void print_commands(FILE *out, const char *group)
{
    fputs("Usage: vecberg COMMAND [OPTIONS]\n\nCommands:\n", out);
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (!group || cli_command_in_group(*command, group))
            print_wrapped(out, fprintf(out, "  %s", (*command)->name), SUMMARY_COLUMN,
                          (*command)->summary);
    }
}

void cli_print_help(FILE *out, const cli_call *call)
{
    if (call->command) {
        print_command(out, call->command);
        return;
    }
    if (call->group) {
        print_commands(out, call->group);
    } else {
        fputs("Vector search in place over Apache Iceberg tables.\n\n", out);
        print_commands(out, NULL);
        print_options(out, "Global options", cli_global_options);
        print_examples(out, cli_first_steps);
    }
    fputs("\nRun 'vecberg COMMAND --help' for a command's options and examples.\n", out);
}
