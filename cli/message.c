#include "message.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>

#include "progress.h"

void cli_error_set(vb_error *error, vb_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

/* The bytes of the control character at `text`, or 0. U+0080 to U+009F take two. */
static size_t control_size(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
        return 2;
    return iscntrl(*at) ? 1 : 0;
}

bool cli_has_controls(const char *text)
{
    while (*text && !control_size(text))
        text++;
    return *text;
}

void cli_print_line(FILE *out, const char *format, ...)
{
    char line[PATH_MAX + VB_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    for (char *at = line; *at; at++)
        memset(at, ' ', control_size(at));
    cli_progress_clear();
    fprintf(out, "%s\n", line);
}
