/* One whole column of a data file, decoded for filters to test. It is immutable, and borrows
 * nothing, so it serves every snapshot that has the file and the schema. */
#ifndef VB_VECTOR_FILTER_COLUMN_H
#define VB_VECTOR_FILTER_COLUMN_H

#include "base/shared.h"
#include "iceberg/scan/plan.h"
#include "vector/cache_budget.h"

enum {
    VB_FILTER_BLOCK_ROWS = 8192, /* in all blocks but the last, so that those of columns line up */
};

typedef struct vb_filter_block {
    vb_column rows;
    vb_bounds bounds; /* unknown for a nested column */
} vb_filter_block;

/* A shared object, which is charged to a budget for as long as it lives. */
typedef struct vb_filter_column {
    vb_shared shared;
    vb_field field;
    VB_LIST(vb_filter_block) blocks;
    /* Text that repeats is also kept as its distinct values, and for each row the place of its own
     * among them. Otherwise `codes` is NULL. */
    vb_column dictionary;
    const uint16_t *codes;
    vb_cache_budget *budget;
    size_t charge;
} vb_filter_column;

/* Gives NULL if `budget` cannot hold the column, or if part of it cannot be decoded. */
vb_status vb_filter_column_read(const vb_filter_column **out, const vb_plan *plan,
                                const vb_planned_file *file, const vb_field *field,
                                vb_cache_budget *budget, vb_error *error);

#endif
