/* Compaction rewrites data files without changing the table's rows. It is three calls, which one
 * process or a cluster makes alike: plan, run each task, and commit. Workers never commit. */
#ifndef VB_ICEBERG_MAINTAIN_COMPACT_H
#define VB_ICEBERG_MAINTAIN_COMPACT_H

#include "iceberg/commit/commit.h"

/* Why a file is rewritten. The first that applies is given. */
typedef enum vb_compact_reason {
    VB_COMPACT_DELETES,
    VB_COMPACT_VECTOR_PAGES, /* large or compressed, so that reading one vector is slow */
    VB_COMPACT_SMALL,
    VB_COMPACT_REASON_COUNT,
} vb_compact_reason;

/* Files of one partition, whose live rows come to at most about one file of the target size. */
typedef struct vb_compaction_task {
    vb_name_list paths;
    vb_data_files outputs; /* once it has run */
} vb_compaction_task;

typedef struct vb_compaction {
    const vb_plan *plan; /* of all files of the snapshot that is compacted */
    VB_LIST(vb_compaction_task) tasks;
    int64_t files_by_reason[VB_COMPACT_REASON_COUNT];
    int64_t input_bytes;
    int64_t deleted_rows;        /* that the inputs still hold */
    vb_data_files stale_deletes; /* apply to no file once the inputs are gone */
} vb_compaction;

typedef struct vb_compaction_options {
    const vb_expr *filter; /* optional: only files that may hold a matching row */
    bool purge_deletes;    /* rewrite every file that holds a deleted row */
    const int32_t *vector_ids;
    size_t vector_id_count;
    const vb_run *run;
} vb_compaction_options;

/* Borrows `plan`. */
vb_status vb_compaction_plan(vb_compaction *out, vb_arena *arena, const vb_plan *plan,
                             const vb_compaction_options *options, vb_error *error);

/* Writes the task's outputs, in `arena`. `plan` is of the snapshot that the task was made for. */
vb_status vb_compaction_run(vb_compaction_task *task, vb_arena *arena, const vb_plan *plan,
                            const vb_data_writer_options *writing, vb_error *error);

/* Runs all tasks: side by side, unless `writing` has an observer. */
vb_status vb_compaction_run_all(vb_compaction *compaction, vb_arena *arena,
                                const vb_data_writer_options *writing, vb_error *error);

/* Makes `change` the commit of tasks that have all run, and gives the participant that must come
 * first in it. The commit is VB_CONFLICT if an input is gone or has new position deletes. */
vb_participant vb_compaction_stage(vb_change *change, vb_compaction *compaction);

/* After a commit that surely failed, or none: removes the outputs. */
void vb_compaction_discard(const vb_compaction *compaction);

/* Finds the delete files of `plan` that apply to no file but the inputs, nor to the outputs. */
vb_status vb_compaction_stale_deletes(vb_data_files *out, vb_arena *arena,
                                      const vb_compaction *compaction, const vb_plan *plan,
                                      vb_error *error);

/* A task, with any outputs, as JSON that names its table and `snapshot_id`. `arena` owns it. */
vb_status vb_compaction_task_to_json(json_t **out, vb_arena *arena, const vb_compaction_task *task,
                                     const vb_plan *plan, vb_error *error);

/* Refuses a task of another table, snapshot or version. Borrows from `json`. */
vb_status vb_compaction_task_from_json(vb_compaction_task *out, vb_arena *arena, const json_t *json,
                                       const vb_plan *plan, vb_error *error);

#endif
