#include <signal.h>
#include <unistd.h>

#include "call.h"
#include "complete.h"
#include "embed.h"

#define SHELLS "bash|zsh|fish"

SERVER_EMBED(cli_bash_script, CLI_SHELLS "/vecberg.bash");
SERVER_EMBED(cli_zsh_script, CLI_SHELLS "/_vecberg");
SERVER_EMBED(cli_fish_script, CLI_SHELLS "/vecberg.fish");

enum {
    PATIENCE_SECONDS = 3, /* with a catalog, while the user's shell waits */
};

static vb_status completion(cli_call *call, vb_error *error)
{
    static const char *const scripts[] = {cli_bash_script, cli_zsh_script, cli_fish_script};
    int64_t shell;
    if (!cli_parse_choice(&shell, SHELLS, cli_operand(call, 0)))
        return CLI_MISUSE(call, error, "completion takes " SHELLS ", not \"%s\"",
                          cli_operand(call, 0));
    if (!cli_operand(call, 1)) {
        fputs(scripts[shell], stdout);
        return VB_OK;
    }
    signal(SIGALRM, _exit);
    alarm(PATIENCE_SECONDS);
    cli_complete(cli_operands_from(call, 1));
    return VB_OK;
}

const cli_command cli_completion_command = {
    .name = "completion",
    .operands = SHELLS " [WORD...]",
    .summary = "Print the script that makes a shell complete this command",
    .details = "Have the shell read it when it starts. The script passes the words of a line, and "
               "then the command prints what the last one may become.",
    .examples = CLI_EXAMPLES("completion bash", "completion fish"),
    .run = completion,
};
