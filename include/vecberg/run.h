/* What a long call may use, and how it reports progress. */
#ifndef VECBERG_RUN_H
#define VECBERG_RUN_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Called often, and only on the thread that made the call. `total` is 0 when it is not known.
 * Returning false stops the call with VB_CANCELLED. */
typedef bool (*vb_progress_fn)(void *context, const char *stage, int64_t done, int64_t total);

/* All zero is the default. */
typedef struct vb_run {
    int threads;           /* 0: one for each core that the process may use */
    uint64_t memory_limit; /* bytes; 0: a quarter of the machine's memory */
    vb_progress_fn progress;
    void *progress_context;
} vb_run;

#ifdef __cplusplus
}
#endif

#endif
