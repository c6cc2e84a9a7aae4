/* Threads, memory limits and progress for long calls. A NULL run means the defaults. */
#ifndef VB_BASE_RUN_H
#define VB_BASE_RUN_H

#include <stddef.h>

#include <vecberg/run.h>

#include "base/error.h"

size_t vb_run_threads(const vb_run *run);
uint64_t vb_run_memory_limit(const vb_run *run);

/* Tells the caller how far `stage` has come, and fails if the caller wants to stop. Only for the
 * calling thread. */
vb_status vb_run_report(const vb_run *run, const char *stage, int64_t done, int64_t total,
                        vb_error *error);

/* `worker` is below vb_run_threads and is used by one thread at a time, so it can pick scratch. */
typedef vb_status (*vb_task_fn)(void *context, size_t task, size_t worker, vb_error *error);

/* Runs tasks 0 to `count` - 1, starting them in order, and stops at the first failure. The caller
 * is worker 0 and reports progress as `stage`. The other threads last only for the call, which
 * costs some 20 microseconds each and leaves nothing behind to hang after a fork. */
vb_status vb_run_tasks(const vb_run *run, const char *stage, size_t count, vb_task_fn task,
                       void *context, vb_error *error);

#endif
