#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(vb_error *error, const char *cause)
{
    size_t used = strlen(error->message);
    (void)snprintf(error->message + used, sizeof error->message - used, ": %.*s",
                   (int)(sizeof error->message - used), cause);
}

void vb_error_set(vb_error *error, vb_status status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->status = status;
}

void vb_error_set_errno(vb_error *error, const char *format, ...)
{
    int code = errno;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);

    char text[128];
    append_cause(error, strerror_r(code, text, sizeof text));
    error->status = code == ENOENT ? VB_NOT_FOUND : VB_IO;
}

void vb_error_prefix(vb_error *error, const char *format, ...)
{
    vb_error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append_cause(error, cause.message);
}
