/* Heavy work in three calls, for a scheduler such as Spark: plan a job, run its tasks anywhere, and
 * commit their results at once. Jobs, tasks and results are JSON text that the caller only carries,
 * and frees with vb_free.
 *
 * A task may be run again, as after its machine has died; give one result for each. Nothing is
 * visible before the commit, which must come within a day. None of these calls deletes what another
 * has written, so a job that is given up leaves orphans. */
#ifndef VECBERG_JOBS_H
#define VECBERG_JOBS_H

#include <vecberg/index.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum vb_job_kind {
    VB_JOB_CREATE_INDEX, /* as vb_table_create_index */
    VB_JOB_MEND_INDEX,   /* what vb_table_optimize does to one index */
    VB_JOB_COMPACT,      /* what it does to the data files; the tasks index what they write */
} vb_job_kind;

typedef struct vb_job_options {
    vb_job_kind kind;
    vb_index_options index; /* its `run` serves every kind, and its `column` the first two */
    const char *branch;     /* NULL: main, which is the only one for a new index */
    bool purge_deleted;
    uint64_t task_rows; /* files are added to a task that encodes until it has so many; 0: 2^27 */
} vb_job_options;

/* Refreshes the handle and, if a model is needed, trains it. `plan` is an object of `job`, which is
 * null if nothing is due, and the array `tasks`; those are strings. */
VB_API vb_status vb_table_plan_job(char **plan, vb_table *table, const vb_job_options *options,
                                   vb_error *error);

/* The handle must know the job's snapshot. It may be one that was opened from a metadata file. */
VB_API vb_status vb_table_run_task(char **result, vb_table *table, const char *job,
                                   const char *task, const vb_run *run, vb_error *error);

/* Refuses `results` unless there is one for each task. `out` and `run` may be NULL. */
VB_API vb_status vb_table_commit_job(vb_commit_result *out, vb_table *table, const char *job,
                                     vb_names results, const vb_run *run, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
