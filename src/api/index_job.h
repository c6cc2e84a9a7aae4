/* What a caller's options ask of an index job. */
#ifndef VB_API_INDEX_JOB_H
#define VB_API_INDEX_JOB_H

#include <vecberg/index.h>

#include "vector/job.h"

/* Each borrows the run. */
vb_status vb_index_job_to_create(vb_index_job_options *out, vb_arena *arena, const vb_plan *plan,
                                 const vb_index_options *options, vb_error *error);
vb_index_job_options vb_index_job_to_mend(const vb_vector_definition *index, bool purge_deleted,
                                          const vb_run *run);

#endif
