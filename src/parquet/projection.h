/* Matches wanted fields to a file's, gives each needed leaf a reader, and joins what they read into
 * columns. Each nested field takes its shape from the first leaf that is read below it. */
#ifndef VB_PARQUET_PROJECTION_H
#define VB_PARQUET_PROJECTION_H

#include "parquet/leaf.h"

typedef struct vb_projection {
    struct vb_projected_field *root;
    VB_LIST(vb_leaf_reader *) readers;
} vb_projection;

/* Plans to read `node`, which is the root of `tree` or one of its children, as `field`. Errors name
 * the column, and not the file. */
vb_status vb_projection_plan(vb_projection *out, vb_arena *arena, const vb_parquet_tree *tree,
                             const vb_parquet_node *node, const vb_field *field, vb_file *file,
                             vb_error *error);

/* Hands to `arena` the `row_count` rows that every reader has read since the last call. */
vb_status vb_projection_take(vb_column *out, vb_arena *arena, vb_projection *projection,
                             size_t row_count, vb_error *error);

/* As VB_TRY, naming the column that holds `node`. */
#define VB_TRY_COLUMN(call, error, node)                                                           \
    VB_TRY_AT(call, error, "column \"%s\"", vb_parquet_column_name(node))

#endif
