#include <errno.h>
#include <malloc.h>
#include <string.h>

#include "help.h"
#include "progress.h"
#include "shared_options.h"

enum {
    STATUS_DONE = 0,
    STATUS_ERROR = 1,
    STATUS_USAGE = 2,
    STATUS_CONFLICT = 3,
    STATUS_COMMIT_UNKNOWN = 4,
};

static vb_status flush_output(cli_call *call, vb_error *error)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return VB_OK;
    call->output_failed = true;
    return CLI_FAIL(error, VB_IO, "cannot write the output: %s", strerror(errno));
}

static vb_status run(cli_call *call, vb_error *error)
{
    if (cli_get(call, &cli_help_option)->given) {
        cli_print_help(stdout, call);
    } else if (cli_get(call, &cli_version_option)->given) {
        printf("vecberg %s (%s)\n", vb_version(), vb_simd());
    } else if (!call->command) {
        cli_print_help(stderr, call);
        return CLI_MISUSE(call, error, "name a command");
    } else {
        if (call->command->writes)
            cli_defer_signals();
        CLI_TRY(call->command->run(call, error));
        cli_progress_clear();
    }
    return flush_output(call, error);
}

/* Tells of a failure, and returns its exit status. */
static int explain(const cli_call *call, const vb_error *error)
{
    const cli_command *command = call->command;
    if (call->output_failed && command && command->writes) {
        /* A caller who saw a failure would write the same rows again. */
        cli_remark("vecberg: done, but %s", error->message);
        return STATUS_DONE;
    }
    cli_remark("vecberg: %s", error->message);
    if (call->misused) {
        const char *topic = command ? command->name : call->group;
        cli_remark("See 'vecberg %s%s--help'.", topic ? topic : "", topic ? " " : "");
        return STATUS_USAGE;
    }
    switch (error->status) {
    case VB_COMMIT_FAILED:
    case VB_CONFLICT:
        return STATUS_CONFLICT;
    case VB_COMMIT_UNKNOWN:
        return STATUS_COMMIT_UNKNOWN;
    default:
        return STATUS_ERROR;
    }
}

/* By default malloc hands large buffers back to the kernel after each page of a file, and then
 * faults on them again, which takes a third of the time of reading other engines' files. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, 8 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
}

int main(int count, char **arguments)
{
    keep_freed_memory();
    cli_call call = {0};
    vb_error error;
    const vb_names words = {(const char *const *)arguments + 1, (size_t)count - 1};
    vb_status status = cli_parse(&call, words, &error);
    if (status == VB_OK)
        status = run(&call, &error);
    int exit_status = status == VB_OK ? STATUS_DONE : explain(&call, &error);
    cli_call_release(&call);
    if (status == VB_CANCELLED)
        cli_raise_deferred_signal();
    return exit_status;
}
