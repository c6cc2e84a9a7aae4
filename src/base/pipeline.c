#include "base/pipeline.h"

#include <pthread.h>

#include "base/arithmetic.h"

enum {
    SLOTS_FOR_A_THREAD = 3,
    MAX_SLOTS = 512,
};

/* All but `pipeline` is guarded by the lock. */
typedef struct line {
    const vb_pipeline *pipeline;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    size_t started;
    size_t taken;
    size_t helpers;
    bool is_made[MAX_SLOTS];
    bool failed;
    vb_error *error;
} line;

size_t vb_pipeline_slots(const vb_run *run, uint64_t most)
{
    size_t threads = vb_run_threads(run);
    size_t wanted = threads == 1 ? 1 : VB_MIN(threads * SLOTS_FOR_A_THREAD, MAX_SLOTS);
    return (size_t)VB_CLAMP(most, 1, wanted);
}

/* Takes the lock back after a step that ran without it. */
static void end_step(line *self, vb_status status, const vb_error *error)
{
    pthread_mutex_lock(&self->lock);
    if (status != VB_OK && !self->failed) {
        self->failed = true;
        *self->error = *error;
    }
    pthread_cond_broadcast(&self->changed);
}

static void make_or_wait(line *self, size_t worker)
{
    const vb_pipeline *pipeline = self->pipeline;
    size_t task = self->started;
    if (task == VB_MIN(self->taken + pipeline->slots, pipeline->count)) {
        pthread_cond_wait(&self->changed, &self->lock);
        return;
    }
    self->started++;
    pthread_mutex_unlock(&self->lock);
    vb_error error;
    end_step(self, pipeline->make(pipeline->context, task, worker, &error), &error);
    self->is_made[task % pipeline->slots] = true;
}

static void take_next(line *self)
{
    const vb_pipeline *pipeline = self->pipeline;
    size_t task = self->taken;
    pthread_mutex_unlock(&self->lock);
    vb_error error;
    end_step(self, pipeline->take(pipeline->context, task, &error), &error);
    self->is_made[task % pipeline->slots] = false;
    self->taken++;
}

static void *help(void *argument)
{
    line *self = argument;
    pthread_mutex_lock(&self->lock);
    size_t worker = ++self->helpers;
    while (!self->failed && self->started < self->pipeline->count)
        make_or_wait(self, worker);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

static void lead(line *self)
{
    pthread_mutex_lock(&self->lock);
    while (!self->failed && self->taken < self->pipeline->count) {
        if (self->is_made[self->taken % self->pipeline->slots])
            take_next(self);
        else
            make_or_wait(self, 0);
    }
    pthread_mutex_unlock(&self->lock);
}

vb_status vb_pipeline_run(const vb_pipeline *pipeline, const vb_run *run, vb_error *error)
{
    line self = {.pipeline = pipeline,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .error = error};
    size_t threads = VB_MIN(vb_run_threads(run), VB_MIN(pipeline->slots, pipeline->count));

    /* If the system refuses a thread, those that it granted do all the work. */
    pthread_t others[MAX_SLOTS];
    size_t started = 0;
    while (started + 1 < threads && pthread_create(&others[started], NULL, help, &self) == 0)
        started++;
    lead(&self);
    for (size_t i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    pthread_cond_destroy(&self.changed);
    pthread_mutex_destroy(&self.lock);
    return self.failed ? vb_failure(error) : VB_OK;
}
