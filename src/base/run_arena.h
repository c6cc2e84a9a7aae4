/* Tasks whose results must outlast them. */
#ifndef VB_BASE_RUN_ARENA_H
#define VB_BASE_RUN_ARENA_H

#include "base/arena.h"
#include "base/run.h"

/* As vb_task_fn. `arena` is the worker's own. */
typedef vb_status (*vb_arena_task_fn)(void *context, size_t task, size_t worker, vb_arena *arena,
                                      vb_error *error);

/* As vb_run_tasks. What the tasks put in their arenas ends up in `arena`, also on failure. */
vb_status vb_run_tasks_into(vb_arena *arena, const vb_run *run, const char *stage, size_t count,
                            vb_arena_task_fn task, void *context, vb_error *error);

#endif
