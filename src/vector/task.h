/* The unit of index work: it makes one segment, on any machine, and commits nothing. */
#ifndef VB_VECTOR_TASK_H
#define VB_VECTOR_TASK_H

#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/plan.h"
#include "vector/definition.h"
#include "vector/segment.h"

typedef struct vb_index_task {
    vb_model_entry model;
    bool model_is_new;
    const char *partition;
    vb_name_list paths; /* of the data files that the segment is to cover */
    int64_t rows;
    vb_segment_entries inputs; /* segments that hold those files; none: read and encode them */
} vb_index_task;

/* `model` is the task's, if the caller has it open, or else NULL. `plan` is of the snapshot that
 * the task was planned at. `out` lives in the arena of `files`, and borrows from the task. */
vb_status vb_index_task_run(vb_segment_entry *out, const vb_index_task *task, const vb_model *model,
                            const vb_plan *plan, const vb_vector_definition *definition,
                            vb_new_files *files, const vb_run *run, vb_error *error);

#endif
