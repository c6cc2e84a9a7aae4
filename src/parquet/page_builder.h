/* Shreds rows into the levels and PLAIN values of one page of one leaf. */
#ifndef VB_PARQUET_PAGE_BUILDER_H
#define VB_PARQUET_PAGE_BUILDER_H

#include "column/column.h"
#include "parquet/element.h"
#include "parquet/rle.h"

/* A field on the way from a top-level column down to a leaf. */
typedef struct vb_path_step {
    const vb_field *field;
    size_t index; /* among its parent's children */
    uint8_t depth;
    uint8_t present_level;
} vb_path_step;

typedef struct vb_page_builder {
    const vb_path_step *path;
    const vb_path_step *leaf; /* the last of `path` */
    vb_element element;
    size_t width; /* of a physical value */

    size_t row_count;
    size_t entry_count;
    size_t value_count;
    size_t weight; /* see vb_page_builder_weigh */
    vb_buffer repetitions;
    vb_buffer definitions;
    vb_buffer values; /* booleans take a byte each */
    vb_rle_encoder repetition_encoder;
    vb_rle_encoder definition_encoder;
} vb_page_builder;

/* Borrows `path`. `out` must not move afterwards. */
void vb_page_builder_init(vb_page_builder *out, const vb_path_step *path, size_t path_length);
void vb_page_builder_release(vb_page_builder *builder);

/* The bytes that the leaf's values in those rows would take if none were null. */
size_t vb_page_builder_weigh(const vb_page_builder *builder, const vb_column *rows, size_t first,
                             size_t count);

vb_status vb_page_builder_add(vb_page_builder *builder, const vb_column *rows, size_t first,
                              size_t count, vb_error *error);

/* Appends the levels as a version 1 page starts with them. */
vb_status vb_page_builder_write_levels(vb_buffer *out, vb_page_builder *builder, vb_error *error);

void vb_page_builder_clear(vb_page_builder *builder);

/* The next of the PLAIN values at `cursor`, without its length. */
static inline vb_bytes vb_plain_value(vb_cursor *cursor, size_t width)
{
    return vb_cursor_take(cursor, width ? width : vb_cursor_u32(cursor));
}

#endif
