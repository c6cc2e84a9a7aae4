/* How the rows of two snapshots differ. States are compared, not history, so neither expiry,
 * rollback nor the rewriting of files changes the answer. */
#ifndef VB_ICEBERG_WRITE_DIFFERENCE_H
#define VB_ICEBERG_WRITE_DIFFERENCE_H

#include "iceberg/write/picks.h"

/* Rows of one snapshot. */
typedef struct vb_side {
    const vb_plan *plan;
    vb_picks picks;
} vb_side;

/* A copy that can be narrowed on its own. */
vb_status vb_side_copy(vb_side *out, vb_arena *arena, const vb_side *side, vb_error *error);

/* The live rows of `plan` that match `filter`. */
vb_status vb_side_matching(vb_side *out, vb_arena *arena, const vb_plan *plan,
                           const vb_expr *filter, const vb_run *run, vb_error *error);

/* The live rows of `plan` that match `filter` and are not live at the same place in `other`. Files
 * that both hold with the same deletes are not read. */
vb_status vb_side_of(vb_side *out, vb_arena *arena, const vb_plan *plan, const vb_plan *other,
                     const vb_expr *filter, const vb_run *run, vb_error *error);

typedef struct vb_difference {
    int64_t gone;  /* rows that were changed or deleted */
    int64_t fresh; /* rows that were changed or added */
} vb_difference;

/* Compares the rows by their values, so that one that has only moved counts for nothing. */
vb_status vb_sides_compare(vb_difference *out, const vb_side *before, const vb_side *after,
                           const vb_run *run, vb_error *error);

#endif
