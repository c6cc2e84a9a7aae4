/* The live files of one snapshot. A plan is immutable and reference-counted, so threads may share
 * it; all that it gives out lives as long as it does. */
#ifndef VB_ICEBERG_SCAN_PLAN_H
#define VB_ICEBERG_SCAN_PLAN_H

#include "base/run.h"
#include "expr/expr.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/spec/metadata.h"

typedef struct vb_delete_file {
    const vb_data_file *data; /* deletion vectors may share a path; their offsets then differ */
    const vb_partition_spec *spec;
    int64_t sequence_number;
} vb_delete_file;

typedef struct vb_planned_file {
    const vb_data_file *data;
    const vb_partition_spec *spec;
    int64_t snapshot_id; /* that added it */
    int64_t sequence_number;
    int64_t file_sequence_number;
    vb_delete_file *const *deletes; /* those that may apply to it, in no order */
    size_t delete_count;
} vb_planned_file;

typedef struct vb_plan {
    vb_io *io;
    const vb_metadata *metadata;
    const vb_snapshot *snapshot; /* NULL for an empty table */
    const vb_schema *schema;
    bool is_filtered;
    const vb_planned_file *files; /* oldest first, then as their manifest lists them */
    size_t file_count;
    int64_t row_count;              /* with deleted rows */
    vb_delete_file *const *deletes; /* all that are live, even if they apply to no file here */
    size_t delete_count;
} vb_plan;

typedef struct vb_plan_request {
    vb_io *io;                   /* must outlive the plan */
    const vb_metadata *metadata; /* which the plan retains */
    const vb_snapshot *snapshot;
    const vb_schema *schema; /* NULL: the current one */
    const vb_expr *filter;   /* optional: files that cannot match are left out */
    const vb_plan *previous; /* optional: of the same table; its manifests are not read again */
    const vb_run *run;
} vb_plan_request;

/* With one reference. */
vb_status vb_plan_new(const vb_plan **out, const vb_plan_request *request, vb_error *error);

/* The same, for `arena` to release. */
vb_status vb_plan_new_in(const vb_plan **out, vb_arena *arena, const vb_plan_request *request,
                         vb_error *error);

const vb_plan *vb_plan_retain(const vb_plan *plan);

/* Accepts NULL. */
void vb_plan_release(const vb_plan *plan);

/* Keeps it alive until `arena` is released. False if memory has run out. */
bool vb_plan_hold(vb_arena *arena, const vb_plan *plan);

/* The file with exactly that path, or NULL. */
const vb_planned_file *vb_plan_find(const vb_plan *plan, const char *path);

/* The plan's schema if it has that field, else the latest that had it, else NULL. */
const vb_schema *vb_plan_schema_with(const vb_plan *plan, int32_t field_id);

#endif
