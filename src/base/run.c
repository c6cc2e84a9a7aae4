#include "base/run.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/arithmetic.h"

enum {
    MAX_THREADS = 256,
};

typedef struct task_crew {
    vb_task_fn task;
    void *context;
    size_t count;
    atomic_size_t next_task;
    atomic_size_t next_worker;
    atomic_bool failed;
    vb_error *error; /* written by the first to fail, and read once all have ended */
} task_crew;

size_t vb_run_threads(const vb_run *run)
{
    if (run && run->threads > 0)
        return (size_t)VB_MIN(run->threads, MAX_THREADS);
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (size_t)VB_MIN(CPU_COUNT(&cores), MAX_THREADS);
}

uint64_t vb_run_memory_limit(const vb_run *run)
{
    if (run && run->memory_limit)
        return run->memory_limit;
    return (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE) / 4;
}

vb_status vb_run_report(const vb_run *run, const char *stage, int64_t done, int64_t total,
                        vb_error *error)
{
    if (run && run->progress && !run->progress(run->progress_context, stage, done, total))
        return VB_FAIL(error, VB_CANCELLED, "stopped while %s", stage);
    return VB_OK;
}

static void work(task_crew *crew, size_t worker, const vb_run *run, const char *stage)
{
    while (!atomic_load(&crew->failed)) {
        size_t task = atomic_fetch_add(&crew->next_task, 1);
        if (task >= crew->count)
            return;
        vb_error error;
        vb_status status = vb_run_report(run, stage, (int64_t)task, (int64_t)crew->count, &error);
        if (status == VB_OK)
            status = crew->task(crew->context, task, worker, &error);
        if (status != VB_OK && !atomic_exchange(&crew->failed, true))
            *crew->error = error;
    }
}

static void *work_silently(void *argument)
{
    task_crew *crew = argument;
    work(crew, atomic_fetch_add(&crew->next_worker, 1), NULL, "");
    return NULL;
}

vb_status vb_run_tasks(const vb_run *run, const char *stage, size_t count, vb_task_fn task,
                       void *context, vb_error *error)
{
    task_crew crew = {
        .task = task, .context = context, .count = count, .next_worker = 1, .error = error};
    size_t threads = count > 1 ? vb_run_threads(run) : 1;

    /* If the system refuses a thread, those that it granted do all the work. */
    pthread_t others[MAX_THREADS];
    size_t started = 0;
    while (started + 1 < VB_MIN(threads, count) &&
           pthread_create(&others[started], NULL, work_silently, &crew) == 0)
        started++;
    work(&crew, 0, run, stage);
    for (size_t i = 0; i < started; i++)
        pthread_join(others[i], NULL);
    return atomic_load(&crew.failed) ? vb_failure(error) : VB_OK;
}
