#include "log.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

const cli_option cli_log_level_option = {
    .name = "log-level",
    .kind = CLI_CHOICE,
    .placeholder = "error|warning|info|debug", /* in the order of vb_log_level */
    .help = "What to log on standard error (default: info)",
};

/* In one call, so that the lines of threads do not mix. A log that fails stops nothing. */
static void write_line(vb_log_level level, const char *line)
{
    (void)level;
    const struct iovec parts[] = {{(void *)line, strlen(line)}, {"\n", 1}};
    (void)!writev(STDERR_FILENO, parts, CLI_COUNT(parts));
}

void cli_start_log(const cli_call *call)
{
    const cli_value *level = cli_get(call, &cli_log_level_option);
    vb_log_to(write_line, level->given ? (vb_log_level)level->integer : VB_LOG_INFO);
}
