/* Shared libraries that are loaded at their first use. libcurl and libpq each bring some thirty
 * others, which would make every start of the command several times as slow.
 *
 *     #define FUNCTIONS(X) X(PQexec) X(PQclear)
 *     VB_LIBRARY(pq, "libpq.so.5", FUNCTIONS);
 *     ...
 *     VB_TRY(vb_library_load(&pq_library, error));
 *     pq.PQclear(result);
 */
#ifndef VB_BASE_LIBRARY_H
#define VB_BASE_LIBRARY_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

typedef struct vb_library {
    const char *file;
    const char *const *names; /* ends with NULL */
    void *functions;          /* a struct with a pointer for each name */
    atomic_bool is_loaded;
} vb_library;

#define VB_LIBRARY_MEMBER(name) __typeof__(name) *(name);
#define VB_LIBRARY_NAME(name) #name,

#define VB_LIBRARY(table, file, FUNCTIONS)                                                         \
    static struct {                                                                                \
        FUNCTIONS(VB_LIBRARY_MEMBER)                                                               \
    }(table);                                                                                      \
    static vb_library table##_library = {                                                          \
        file, (const char *const[]){FUNCTIONS(VB_LIBRARY_NAME) NULL}, &(table), false}

/* Costs nothing once it has succeeded. The library is never unloaded. */
vb_status vb_library_load(vb_library *library, vb_error *error);

/* The file of certificate authorities to give them. NULL if they are the system's own, which know
 * it; those in a wheel know only where the machine that built them had it. */
const char *vb_library_authorities(void);

#endif
