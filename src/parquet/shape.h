/* Rebuilds the nulls and list offsets of one field from the levels of a leaf at or below it. */
#ifndef VB_PARQUET_SHAPE_H
#define VB_PARQUET_SHAPE_H

#include "column/column.h"
#include "parquet/schema.h"

enum {
    VB_MAX_LEVEL_BLOCK = 2048,
};

/* `count` consecutive entries of a leaf that have the same levels. */
typedef struct vb_level_run {
    uint32_t repetition;
    uint32_t definition;
    size_t count;
} vb_level_run;

/* Consecutive entries of a leaf whose levels change too often for runs to pay. */
typedef struct vb_level_block {
    const uint8_t *repetitions;
    const uint8_t *definitions;
    size_t count;
} vb_level_block;

typedef struct vb_shape {
    const vb_parquet_node *node;
    struct vb_shape *next; /* of those that one leaf feeds */
    bool is_list;          /* or map */
    bool has_own_null;     /* as against one that only reflects a null struct above */
    size_t length;
    size_t null_count;
    size_t item_count;
    vb_buffer validity; /* only as far as the last null */
    vb_buffer offsets;  /* where each list starts */
} vb_shape;

void vb_shape_release(vb_shape *shape);
void vb_shape_add_nulls(vb_shape *shape, vb_level_run run);

static inline void vb_shape_add(vb_shape *shape, vb_level_run run)
{
    const vb_parquet_node *node = shape->node;
    bool has_item = run.definition > node->present_level;
    if (run.repetition > node->depth) {
        shape->item_count += run.repetition == node->depth + 1U ? run.count : 0;
        return;
    }
    if (run.definition < node->slot_level)
        return;
    if (run.definition < node->present_level)
        vb_shape_add_nulls(shape, run);
    shape->length += run.count;
    if (shape->is_list) {
        int32_t *starts = (int32_t *)vb_buffer_extend(&shape->offsets, run.count * sizeof(int32_t));
        for (size_t i = 0; starts && i < run.count; i++)
            starts[i] = (int32_t)(shape->item_count + (has_item ? i : 0));
        shape->item_count += has_item ? run.count : 0;
    }
}

/* Takes at most VB_MAX_LEVEL_BLOCK entries. */
void vb_shape_add_block(vb_shape *shape, vb_level_block block);

/* Sets the validity and, for a list, the offsets of `column`, and leaves `shape` empty. The
 * column's field and length are set, and are checked against what was added. */
vb_status vb_shape_finish(vb_column *column, vb_arena *arena, vb_shape *shape, vb_error *error);

#endif
