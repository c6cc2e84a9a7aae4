/* Building and mending an index, in three steps that one process and a cluster take alike: plan
 * the tasks, run them anywhere, and commit their segments at once. */
#ifndef VB_VECTOR_JOB_H
#define VB_VECTOR_JOB_H

#include "vector/binder.h"
#include "vector/task.h"

typedef struct vb_index_job_options {
    vb_vector_definition definition; /* of the plan's schema */
    bool creates;                    /* a new index, which gets its generation here */
    const char *retrain;             /* a reason to retrain even if that is not due, or NULL */
    int64_t allowance;               /* as for vb_index_due */
    int64_t task_rows;               /* no file is added to a task this large; 0: a full segment */
    const vb_run *run;
} vb_index_job_options;

typedef struct vb_index_job {
    const vb_plan *plan;
    const vb_run *run;
    const char *retrain; /* why a model is trained first, or NULL */
    VB_LIST(vb_index_task) tasks;
    size_t lost_segments; /* that are dropped as missing, damaged or of an unknown format */
    bool binds_again;     /* the snapshot does not itself name the index that it could use */
    vb_index_edit edit;
    vb_new_files *files;
} vb_index_job;

/* Finds what is due at the snapshot of `plan`, which it borrows. Writes nothing. Releasing `arena`
 * removes whatever the job goes on to write, unless that was committed. */
vb_status vb_index_job_plan(vb_index_job *out, vb_arena *arena, const vb_plan *plan,
                            const vb_index_job_options *options, vb_error *error);

static inline bool vb_index_job_is_empty(const vb_index_job *job)
{
    return !job->edit.creates && !job->edit.replaces_model && !job->tasks.count &&
           !job->edit.inputs.count && !job->binds_again;
}

/* Trains the model that the tasks need, if any. With no vector to train on, it drops the tasks. */
vb_status vb_index_job_train(vb_index_job *job, vb_error *error);

/* Trains, and runs every task in this process. */
vb_status vb_index_job_run(vb_index_job *job, vb_error *error);

/* Commits an edit as a `replace` snapshot, if it changes anything. `files`, which may be NULL, are
 * kept unless the commit has surely failed. */
vb_status vb_index_edit_commit(vb_commit_outcome *out, vb_iceberg_table *table, const char *branch,
                               vb_index_edit *edit, vb_new_files *files, const vb_run *run,
                               vb_error *error);

#endif
