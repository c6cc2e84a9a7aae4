/* Chosen rows of chosen files: what a write removes, compares or carries into new files. */
#ifndef VB_ICEBERG_WRITE_PICKS_H
#define VB_ICEBERG_WRITE_PICKS_H

#include "column/batch.h"
#include "iceberg/scan/select.h"
#include "iceberg/write/data_writer.h"

typedef struct vb_pick {
    const vb_planned_file *file;
    vb_selection rows;
} vb_pick;

typedef VB_LIST(vb_pick) vb_picks;

/* All rows of a file, deleted or not. */
vb_pick vb_pick_all(const vb_planned_file *file);

/* Leave in `pick` only the rows that are, or are not, in `other`. New bits go in `arena`. */
vb_status vb_pick_keep(vb_pick *pick, vb_arena *arena, vb_selection other, vb_error *error);
vb_status vb_pick_drop(vb_pick *pick, vb_arena *arena, vb_selection other, vb_error *error);

/* Moves its bits into `arena`. */
vb_status vb_pick_move(vb_pick *pick, vb_arena *arena, vb_error *error);

/* Whether they are the same rows of the same file, perhaps in two plans. */
bool vb_pick_equal(const vb_pick *a, const vb_pick *b);

/* Appends `pick` unless it is empty. */
vb_status vb_picks_add(vb_picks *picks, vb_arena *arena, vb_pick pick, vb_error *error);

int64_t vb_picks_rows(const vb_picks *picks);

/* Leave in `picks` only the live rows that match `filter`, or all rows but those. */
vb_status vb_picks_keep_matching(vb_picks *picks, vb_arena *arena, const vb_plan *plan,
                                 const vb_expr *filter, const vb_run *run, vb_error *error);
vb_status vb_picks_drop_matching(vb_picks *picks, vb_arena *arena, const vb_plan *plan,
                                 const vb_expr *filter, const vb_run *run, vb_error *error);

/* Takes out the rows of `part`, which was narrowed from a copy of `picks`. */
vb_status vb_picks_subtract(vb_picks *picks, vb_arena *arena, const vb_picks *part,
                            vb_error *error);

/* Appends all rows of each file of `plan` whose metadata lets a row match `filter`. */
vb_status vb_picks_add_candidates(vb_picks *picks, vb_arena *arena, const vb_plan *plan,
                                  const vb_expr *filter, vb_error *error);

/* Appends all rows of `files`, which were written for `metadata` and are not committed yet. */
vb_status vb_picks_add_written(vb_picks *picks, vb_arena *arena, const vb_metadata *metadata,
                               const vb_data_files *files, vb_error *error);

/* A stream of the picked rows, in order. It borrows its arguments. */
vb_status vb_picks_open(vb_stream **out, const vb_plan *plan, const vb_picks *picks,
                        const vb_field *projection, vb_error *error);

/* `file` as `plan` has it, or NULL. A path that was reused for another file does not count. */
const vb_planned_file *vb_plan_find_same(const vb_plan *plan, const vb_planned_file *file);

/* Whether `wanted`, of any plan, applies to `file`. The search starts at `hint`. */
bool vb_has_deletes(const vb_planned_file *file, const vb_delete_file *wanted, size_t hint);

/* Whether one file has the same deletes in two plans. */
bool vb_same_deletes(const vb_planned_file *a, const vb_planned_file *b);

/* The columns that rows keep when they move to a new file: the schema's, then in version 3 those
 * of row lineage. */
vb_status vb_carried_columns(const vb_field **out, vb_arena *arena, const vb_metadata *metadata,
                             vb_error *error);

#endif
