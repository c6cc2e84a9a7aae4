/* Errors and remarks, which go to standard error. */
#ifndef CLI_MESSAGE_H
#define CLI_MESSAGE_H

#include <stdbool.h>
#include <stdio.h>

#include <vecberg/error.h>

#define CLI_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))

void cli_error_set(vb_error *error, vb_status status, const char *format, ...) CLI_PRINTF(3);

#define CLI_FAIL(error, status, ...) (cli_error_set(error, status, __VA_ARGS__), status)
#define CLI_FAIL_MEMORY(error) CLI_FAIL(error, VB_NO_MEMORY, "out of memory")

#define CLI_TRY(call)                                                                              \
    do {                                                                                           \
        const vb_status cli_try_status = (call);                                                   \
        if (cli_try_status != VB_OK)                                                               \
            return cli_try_status;                                                                 \
    } while (0)

/* Whether a terminal would act on any of its characters. */
bool cli_has_controls(const char *text);

/* Prints one line. Messages quote data, so control characters in it are replaced. */
void cli_print_line(FILE *out, const char *format, ...) CLI_PRINTF(2);

#define cli_remark(...) cli_print_line(stderr, __VA_ARGS__)

#endif
