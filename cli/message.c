#include "message.h"

#include <ctype.h>
#include <limits.h>
#include <stdarg.h>

#include "progress.h"

void cli_error_set(vb_error *error, vb_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void cli_print_line(FILE *out, const char *format, ...)
{
    char line[PATH_MAX + VB_ERROR_MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    for (unsigned char *at = (unsigned char *)line; *at; at++) {
        if (iscntrl(*at))
            *at = ' ';
        else if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) /* U+0080 to U+009F */
            at[0] = at[1] = ' ';
    }
    cli_progress_clear();
    fprintf(out, "%s\n", line);
}
