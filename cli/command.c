#include "command.h"

#include <string.h>

const cli_command *const cli_commands[] = {
#define CLI_COMMAND(name) &cli_##name##_command,
#include "commands.def"
    NULL,
};

bool cli_command_in_group(const cli_command *command, const char *group)
{
    size_t length = strlen(group);
    return strncmp(command->name, group, length) == 0 && command->name[length] == ' ';
}

bool cli_command_operand(cli_operand_form *out, const cli_command *command, size_t index)
{
    for (const char *word = command->operands; *word; index--) {
        const size_t length = strcspn(word, " ");
        if (index == 0 || memchr(word, '.', length)) {
            const char *name = word + (*word == '[');
            snprintf(out->placeholder, sizeof out->placeholder, "%.*s", (int)strcspn(name, " .]"),
                     name);
            out->is_optional = *word == '[' || index > 0;
            return true;
        }
        word += length + (word[length] == ' ');
    }
    return false;
}
