/* What a value may be follows from its placeholder in the help: TABLE, COLUMN, FILE, a|b|c. */
#include "complete.h"

#include <ctype.h>
#include <string.h>

#include "output.h"

typedef struct completion {
    cli_call call;       /* the words before the last */
    const char *word;    /* the last */
    const char *unknown; /* the end of it that is to be completed */
} completion;

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static int settled_length(const completion *self)
{
    return (int)(self->unknown - self->word);
}

static void begin(const completion *self, const char *kind)
{
    printf("%s\t%.*s\n", kind, settled_length(self), self->word);
}

/* Names come from catalogs, so one that would break the lines or act on a terminal is left out. */
static void offer(const completion *self, const char *candidate, const char *description)
{
    if (!candidate || !starts_with(candidate, self->unknown) || cli_has_controls(candidate))
        return;
    printf("%.*s%s%s%s\n", settled_length(self), self->word, candidate, description ? "\t" : "",
           description ? description : "");
}

static void offer_choices(const completion *self, const char *choices)
{
    while (*choices) {
        char choice[CLI_MAX_NAME];
        const size_t length = strcspn(choices, "|");
        snprintf(choice, sizeof choice, "%.*s", (int)length, choices);
        offer(self, choice, NULL);
        choices += length + (choices[length] == '|');
    }
}

/* Offers `member` of each object in a report's array, which is `list` or else the whole. */
static void offer_members(const completion *self, char *json, const char *list, const char *member)
{
    json_t *report = cli_parse_report(json);
    const json_t *items = list ? json_object_get(report, list) : report;
    for (size_t i = 0; i < json_array_size(items); i++)
        offer(self, cli_json_text(json_array_get(items, i), member), NULL);
    json_decref(report);
}

/* A failure only leaves nothing to offer. */
static void offer_names(completion *self, const char *placeholder)
{
    cli_call *call = &self->call;
    const bool names_table = cli_operand(call, 0) && starts_with(call->command->operands, "TABLE");
    vb_error error;
    char *json;
    if (strstr(placeholder, "TABLE")) {
        if (cli_open_catalog(call, &error) == VB_OK &&
            vb_catalog_list_tables(&json, call->catalog, NULL, &error) == VB_OK)
            offer_members(self, json, NULL, "table");
    } else if (names_table && starts_with(placeholder, "COLUMN")) {
        if (cli_open_table(call, &error) == VB_OK &&
            vb_table_describe(&json, call->table, &error) == VB_OK)
            offer_members(self, json, "columns", "name");
    } else if (names_table && (!strcmp(placeholder, "REF") || !strcmp(placeholder, "BRANCH"))) {
        if (cli_open_table(call, &error) == VB_OK &&
            vb_table_refs(&json, call->table, &error) == VB_OK)
            offer_members(self, json, NULL, "name");
    }
}

static void complete_placeholder(completion *self, const char *placeholder)
{
    if (starts_with(placeholder, "FILE") || !strcmp(placeholder, "DIR") ||
        !strcmp(placeholder, "METADATA")) {
        begin(self, "files");
        return;
    }
    begin(self, "words");
    if (islower((unsigned char)*placeholder))
        offer_choices(self, placeholder);
    else
        offer_names(self, placeholder);
}

static void complete_value(completion *self, const cli_option *option)
{
    const char *placeholder = option->suggestions ? option->suggestions : option->placeholder;
    const char *comma = strrchr(self->unknown, ','), *equals = strchr(self->unknown, '=');
    if (option->kind == CLI_NAMES && comma)
        self->unknown = comma + 1;
    if (option->kind == CLI_PAIRS && equals) {
        self->unknown = equals + 1;
        placeholder = strchr(option->placeholder, '=') + 1;
    }
    complete_placeholder(self, placeholder);
}

static void complete_option(completion *self)
{
    const cli_call *call = &self->call;
    const char *equals = strchr(self->word, '=');
    if (!equals)
        begin(self, "words");
    for (size_t i = 0; i < call->option_count; i++) {
        const cli_option *option = call->options[i];
        char name[CLI_MAX_NAME];
        int length = snprintf(name, sizeof name, "%s%s", cli_option_dashes(option), option->name);
        if (!equals && (!call->values[i].given || cli_option_repeats(option))) {
            offer(self, name, option->help);
        } else if (equals == self->word + length && starts_with(self->word, name) &&
                   option->placeholder) {
            self->unknown = equals + 1;
            complete_value(self, option);
        }
    }
}

static void complete_command(const completion *self)
{
    const char *group = self->call.group;
    char last[CLI_MAX_NAME] = "";
    begin(self, "words");
    for (const cli_command *const *command = cli_commands; *command; command++) {
        if (group && !cli_command_in_group(*command, group))
            continue;
        const char *name = (*command)->name + (group ? strlen(group) + 1 : 0);
        if (cli_command_in_group(*command, last))
            continue;
        snprintf(last, sizeof last, "%.*s", (int)strcspn(name, " "), name);
        offer(self, last, strchr(name, ' ') ? NULL : (*command)->summary);
    }
}

static void complete_word(completion *self)
{
    const cli_call *call = &self->call;
    const bool is_option = *self->word == '-';
    cli_operand_form form;
    if (call->lacks_value)
        complete_value(self, call->lacks_value);
    else if (!is_option && !call->command)
        complete_command(self);
    else if (!is_option && cli_command_operand(&form, call->command, call->operands.count))
        complete_placeholder(self, form.placeholder);
    else
        complete_option(self);
}

void cli_complete(vb_names words)
{
    const char *word = words.items[words.count - 1];
    completion self = {.word = word, .unknown = word};
    vb_error error;
    words.count--;
    if (cli_read_words(&self.call, words, &error) == VB_OK || self.call.lacks_value)
        complete_word(&self);
    cli_call_release(&self.call);
}
