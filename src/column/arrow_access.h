/* Where the values of a producer's rows lie. Only for the two files that measure and import them.
 * Buffers come without their sizes, so the producer is trusted for those. All else is checked. */
#ifndef VB_COLUMN_ARROW_ACCESS_H
#define VB_COLUMN_ARROW_ACCESS_H

#include "column/arrow_layout.h"

enum {
    VALIDITY_BUFFER,
    VALUES_BUFFER, /* or offsets, or views */
    DATA_BUFFER,   /* or a list view's sizes */
};

typedef struct span {
    int64_t begin;
    int64_t end;
} span;

static inline vb_status refuse(const vb_arrow_layout *layout, const char *fault, vb_error *error)
{
    return VB_FAIL(error, VB_INVALID_INPUT, "the Arrow array of \"%s\" %s", layout->field->name,
                   fault);
}

/* A map's children lie within one struct of entries. */
static inline const struct ArrowArray *parent_of_children(const vb_arrow_layout *layout,
                                                          const struct ArrowArray *array)
{
    return layout->field->kind == VB_KIND_MAP ? array->children[0] : array;
}

static inline size_t position(vb_arrow_rows rows, size_t row)
{
    return (size_t)rows.array->offset + rows.first + row;
}

static inline const uint8_t *item_at(vb_arrow_rows rows, size_t buffer, size_t row)
{
    return (const uint8_t *)rows.array->buffers[buffer] + position(rows, row) * rows.layout->width;
}

#define LOAD(type, bytes) (*(type *)memcpy(&(type){0}, bytes, sizeof(type)))

/* A decimal of 256 bits and at most 38 digits lies in its first half. */
static inline vb_int128 integer_at(vb_arrow_rows rows, size_t buffer, size_t row)
{
    const uint8_t *bytes = item_at(rows, buffer, row);
    bool is_unsigned = rows.layout->form == VB_ARROW_UNSIGNED;
    switch (rows.layout->width) {
    case 1:
        return is_unsigned ? *bytes : LOAD(int8_t, bytes);
    case 2:
        return is_unsigned ? LOAD(uint16_t, bytes) : LOAD(int16_t, bytes);
    case 4:
        return is_unsigned ? (int64_t)LOAD(uint32_t, bytes) : LOAD(int32_t, bytes);
    case 8:
        return is_unsigned ? (vb_int128)LOAD(uint64_t, bytes) : LOAD(int64_t, bytes);
    default:
        return LOAD(vb_int128, bytes);
    }
}

/* The bytes or items of one row, or for a struct the row of its children. */
static inline span span_at(vb_arrow_rows rows, size_t row)
{
    vb_arrow_form form = rows.layout->form;
    if (form == VB_ARROW_STRUCT || form == VB_ARROW_FIXED_LIST) {
        int64_t length = form == VB_ARROW_STRUCT ? 1 : rows.layout->field->length;
        int64_t begin = (int64_t)position(rows, row) * length;
        return (span){begin, begin + length};
    }
    vb_int128 begin = integer_at(rows, VALUES_BUFFER, row);
    vb_int128 end = form == VB_ARROW_LIST_VIEW ? begin + integer_at(rows, DATA_BUFFER, row)
                                               : integer_at(rows, VALUES_BUFFER, row + 1);
    return (span){(int64_t)begin, (int64_t)end};
}

static inline size_t span_size(span items)
{
    return (size_t)items.end - (size_t)items.begin;
}

static inline vb_arrow_rows child_rows(vb_arrow_rows rows, size_t child, span items)
{
    const struct ArrowArray *parent = parent_of_children(rows.layout, rows.array);
    size_t entries_offset = parent == rows.array ? 0 : (size_t)parent->offset;
    return (vb_arrow_rows){&rows.layout->children[child], parent->children[child],
                           entries_offset + (size_t)items.begin, span_size(items)};
}

static inline bool is_within_array(vb_arrow_rows rows)
{
    size_t length = (size_t)rows.array->length;
    return rows.first <= length && rows.count <= length - rows.first;
}

#endif
