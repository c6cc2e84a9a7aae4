/* Builds a column row by row. As with a buffer, failure is remembered and reported at the end. */
#ifndef VB_COLUMN_BUILDER_H
#define VB_COLUMN_BUILDER_H

#include "column/column.h"

typedef struct vb_builder {
    const vb_field *field;
    size_t length;
    size_t null_count;
    vb_buffer validity; /* empty until the first null */
    vb_buffer offsets;
    vb_buffer values;
    struct vb_builder *children;
    bool overflowed; /* an offset has passed INT32_MAX */
} vb_builder;

/* An empty builder, with one for each child, released with `arena`. */
vb_status vb_builder_new(vb_builder **out, vb_arena *arena, const vb_field *field, vb_error *error);

/* For any kind. The children of a struct each gain a placeholder. */
void vb_builder_append_null(vb_builder *builder);

/* For primitives. The value may be null; that of a fixed or uuid must have the right size. */
void vb_builder_append_value_at(vb_builder *builder, const vb_value *value);

/* The same. Copying a value that was just written stalls the processor, so inner loops avoid it. */
static inline void vb_builder_append_value(vb_builder *builder, vb_value value)
{
    vb_builder_append_value_at(builder, &value);
}

/* For fixed-width kinds: `count` non-null values as they lie in a column. */
void vb_builder_append_raw(vb_builder *builder, const void *values, size_t count);

/* For nested kinds: ends a non-null row, after its parts were appended to the children. */
void vb_builder_end_row(vb_builder *builder);

/* Copies `count` rows from a column of the same type. */
void vb_builder_append_rows(vb_builder *builder, const vb_column *from, size_t first, size_t count);

/* Roughly the memory that its rows take. */
size_t vb_builder_byte_size(const vb_builder *builder);

/* Hands the rows to `arena` and leaves the builder empty, ready for more. */
vb_status vb_builder_finish(vb_column *out, vb_arena *arena, vb_builder *builder, vb_error *error);

#endif
