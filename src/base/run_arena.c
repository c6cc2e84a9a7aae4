#include "base/run_arena.h"

typedef struct job {
    vb_arena_task_fn task;
    void *context;
    vb_arena *arenas; /* one for each worker */
} job;

static vb_status run_one(void *context, size_t task, size_t worker, vb_error *error)
{
    const job *self = context;
    return self->task(self->context, task, worker, &self->arenas[worker], error);
}

vb_status vb_run_tasks_into(vb_arena *arena, const vb_run *run, const char *stage, size_t count,
                            vb_arena_task_fn task, void *context, vb_error *error)
{
    const size_t workers = count > 1 ? vb_run_threads(run) : 1;
    job self = {task, context, VB_NEW_ARRAY(arena, vb_arena, workers)};
    VB_TRY_ALLOC(self.arenas, error);
    const vb_status status = vb_run_tasks(run, stage, count, run_one, &self, error);
    for (size_t i = 0; i < workers; i++)
        vb_arena_absorb(arena, &self.arenas[i]);
    return status;
}
