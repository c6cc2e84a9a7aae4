/* Which rows of a file count. Scans, searches and writes all ask here. */
#ifndef VB_ICEBERG_SCAN_SELECT_H
#define VB_ICEBERG_SCAN_SELECT_H

#include "iceberg/scan/prune.h"

typedef struct vb_selection {
    const uint8_t *bits; /* one for each row of the file; NULL if all rows are selected, or none */
    int64_t count;
} vb_selection;

static inline vb_selection vb_selection_of(const uint8_t *bits, size_t row_count)
{
    size_t count = vb_bits_count(bits, 0, row_count);
    return (vb_selection){count && count < row_count ? bits : NULL, (int64_t)count};
}

/* The rows that no delete has removed and that match `filter`, which is bound to the plan's schema
 * and may be NULL. The file is opened only if its metadata leaves the answer open. Threads may call
 * this at once, each with its own arena. */
vb_status vb_select_rows(vb_selection *out, vb_arena *arena, const vb_plan *plan,
                         const vb_planned_file *file, const vb_expr *filter, vb_error *error);

/* The same for a caller that goes on to read the rows: if there are any, `reader` is open. */
vb_status vb_select_and_open(vb_selection *out, vb_file_reader *reader, vb_arena *arena,
                             const vb_plan *plan, const vb_planned_file *file,
                             const vb_expr *filter, vb_error *error);

/* A bit for each row of the file, set if position deletes or a deletion vector remove it. NULL if
 * the file has neither. A new deletion vector starts from these. */
vb_status vb_deleted_positions(uint8_t **out, vb_arena *arena, const vb_plan *plan,
                               const vb_planned_file *file, vb_error *error);

#endif
