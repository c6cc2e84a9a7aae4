/* What each kind of job does within the envelope that jobs.c gives it. */
#ifndef VB_API_JOB_KINDS_H
#define VB_API_JOB_KINDS_H

#include "api/handle.h"
#include "iceberg/commit/commit.h"

typedef struct vb_job_context {
    vb_arena *arena; /* it owns all JSON that is passed in or out */
    vb_table *table;
    const vb_plan *plan; /* of the job's snapshot, in the schema that it was planned in */
    const char *branch;
    int64_t started_ms;
    json_t *details; /* of the kind. Planning leaves it NULL if nothing is due */
    const vb_run *run;
} vb_job_context;

typedef struct vb_job_functions {
    const char *name;
    /* Appends to the array `tasks`. */
    vb_status (*plan)(json_t *tasks, vb_job_context *job, const vb_job_options *options,
                      vb_error *error);
    vb_status (*run)(json_t **result, const vb_job_context *job, const json_t *task,
                     vb_error *error);
    /* Within a write. `results` is an array in the order of the tasks. */
    vb_status (*commit)(vb_commit_outcome *out, const vb_job_context *job, const json_t *results,
                        vb_error *error);
} vb_job_functions;

extern const vb_job_functions vb_index_job_functions;
extern const vb_job_functions vb_compaction_job_functions;

#endif
