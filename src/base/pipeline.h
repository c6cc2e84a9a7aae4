/* Tasks whose results must be used in order, as when they go into one file. */
#ifndef VB_BASE_PIPELINE_H
#define VB_BASE_PIPELINE_H

#include "base/run.h"

typedef struct vb_pipeline {
    size_t count;
    /* Tasks that may be started and not yet taken. A task's number modulo this can pick its room.
     */
    size_t slots;
    vb_task_fn make; /* on any thread, started in order */
    vb_status (*take)(void *context, size_t task, vb_error *error); /* on the caller's, in order */
    void *context;
} vb_pipeline;

/* Enough that no thread waits as a rule, but at most `most` and at least one. */
size_t vb_pipeline_slots(const vb_run *run, uint64_t most);

/* Stops at the first failure. Workers are numbered below both vb_run_threads and `slots`. It
 * reports no progress: `take` can. */
vb_status vb_pipeline_run(const vb_pipeline *pipeline, const vb_run *run, vb_error *error);

#endif
