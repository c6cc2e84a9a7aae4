/* Raising errors and passing them up. A message names the thing, the cause and the way out. */
#ifndef VB_BASE_ERROR_H
#define VB_BASE_ERROR_H

#include <vecberg/error.h>

#define VB_PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define VB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

void vb_error_set(vb_error *error, vb_status status, const char *format, ...) VB_PRINTF(3);

/* Describes `errno` after the formatted text. A missing file is VB_NOT_FOUND, all else VB_IO. */
void vb_error_set_errno(vb_error *error, const char *format, ...) VB_PRINTF(2);

/* Puts the formatted place and ": " before the message. */
void vb_error_prefix(vb_error *error, const char *format, ...) VB_PRINTF(2);

/* The status of an error that has been set, in a form that analysers can see is a failure. */
static inline vb_status vb_failure(const vb_error *error)
{
    return error->status == VB_OK ? VB_IO : error->status;
}

/* Each sets the error and is its status: `return VB_FAIL(error, VB_CORRUPT, "...");` */
#define VB_FAIL(error, status, ...) (vb_error_set(error, status, __VA_ARGS__), status)
#define VB_FAIL_ERRNO(error, ...) (vb_error_set_errno(error, __VA_ARGS__), vb_failure(error))
#define VB_FAIL_AT(error, ...) (vb_error_prefix(error, __VA_ARGS__), vb_failure(error))
#define VB_FAIL_MEMORY(error) VB_FAIL(error, VB_NO_MEMORY, "out of memory")

#define VB_TRY(call)                                                                               \
    do {                                                                                           \
        const vb_status vb_try_status = (call);                                                    \
        if (vb_try_status != VB_OK)                                                                \
            return vb_try_status;                                                                  \
    } while (0)

/* As VB_TRY, naming the place of the failure. */
#define VB_TRY_AT(call, error, ...)                                                                \
    do {                                                                                           \
        if ((call) != VB_OK)                                                                       \
            return VB_FAIL_AT(error, __VA_ARGS__);                                                 \
    } while (0)

/* Fails with VB_NO_MEMORY if `allocation` is NULL or false. */
#define VB_TRY_ALLOC(allocation, error)                                                            \
    do {                                                                                           \
        if (!(allocation))                                                                         \
            return VB_FAIL_MEMORY(error);                                                          \
    } while (0)

#endif
