/* The man page, in roff, from the same declarations as the help. */
#include <string.h>

#include "help.h"
#include "shared_options.h"

typedef struct entry {
    const char *term;
    const char *meaning;
} entry;

static const entry statuses[] = {
    {"0", "Done."},
    {"1", "An error; nothing was committed."},
    {"2", "Wrong usage."},
    {"3", "A conflict with another writer, and nothing was committed; or a failed check."},
    {"4", "The commit may or may not have landed: check the table's history."},
    {0},
};

static const entry variables[] = {
    {"PYICEBERG_CATALOG__*", "Settings of catalogs, by PyIceberg's rules and keys."},
    {"PYICEBERG_HOME", "A folder in which to look for .pyiceberg.yaml first."},
    {"AWS_*", "Credentials and settings for S3, where the catalog has none."},
    {"VECBERG_REGISTRY_TOKEN", "A bearer token for a schema registry at a URL."},
    {"VECBERG_CLIENT", "The name of this client in a registry's logs and metrics."},
    {"VECBERG_SIMD", "Forces lower kernels than the processor allows: plain or avx2."},
    {0},
};

static const entry files[] = {
    {".pyiceberg.yaml", "Catalogs, in $PYICEBERG_HOME, the home folder or the working folder."},
    {"./warehouse", "The tables and their SQLite catalog, if nothing else is set."},
    {0},
};

/* Roff would set typographic dashes and quotes, which could not be pasted into a shell. */
static void print_escaped(const char *text)
{
    static const char special[] = "\\-'`\"";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(dq"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*text);
    }
}

static void print_line(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    print_escaped(text);
    puts(after);
}

static void print_entry(entry item)
{
    print_line(".TP\n\\fB", item.term, "\\fR");
    print_line("", item.meaning, "");
}

static void print_section(const char *title, const entry *items)
{
    printf(".SH %s\n", title);
    for (; items->term; items++)
        print_entry(*items);
}

static void print_options(const cli_option *const *options)
{
    for (; options && *options; options++)
        print_entry((entry){cli_option_usage(*options).text, (*options)->help});
}

static void print_examples(const char *const *examples)
{
    puts(".EX");
    for (; *examples; examples++)
        print_line("vecberg ", *examples, "");
    puts(".EE");
}

static void print_command(const cli_command *command)
{
    print_line(".SS ", cli_command_usage(command).text, "");
    print_line("", command->summary, ".");
    if (command->details)
        print_line("", command->details, "");
    print_options(command->options);
    puts(".IP");
    print_examples(command->examples);
}

static vb_status manual(cli_call *call, vb_error *error)
{
    (void)call;
    (void)error;
    printf(".TH VECBERG 1 \"\" \"Vecberg %s\"\n.nh\n.ad l\n", vb_version());
    puts(".SH NAME\nvecberg \\- vector search in place over Apache Iceberg tables\n"
         ".SH SYNOPSIS\n.B vecberg\nCOMMAND [OPTIONS]\n"
         ".SH DESCRIPTION\n"
         "Vecberg writes Apache Iceberg tables that hold embeddings, indexes them in place,\n"
         "and searches them at any snapshot.\n"
         "A table is named namespace.table, and a filter is the text of an SQL WHERE clause.\n"
         "Results go to standard output.\n"
         ".IP");
    print_examples(cli_first_steps);
    puts(".SH OPTIONS\nThese go before or after the command. No option can be abbreviated.");
    print_options(cli_global_options);
    puts(".SH COMMANDS");
    for (const cli_command *const *command = cli_commands; *command; command++)
        print_command(*command);
    print_section("EXIT STATUS", statuses);
    print_section("ENVIRONMENT", variables);
    print_section("FILES", files);
    return VB_OK;
}

const cli_command cli_manual_command = {
    .name = "manual",
    .operands = "",
    .summary = "Print the man page, in roff",
    .details = "Where it is not installed, pipe it into `man -l -`.",
    .examples = CLI_EXAMPLES("manual"),
    .run = manual,
};
