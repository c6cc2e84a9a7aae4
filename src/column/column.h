/* Columns in Arrow's memory layout. A column is an immutable view: its memory belongs to an arena.
 * It has no slice offset, and its offsets start at 0. Rows are a struct column of their schema. */
#ifndef VB_COLUMN_COLUMN_H
#define VB_COLUMN_COLUMN_H

#include "base/bits.h"
#include "column/value.h"

typedef struct vb_column {
    const vb_field *field;
    size_t length;
    size_t null_count;
    const uint8_t *validity;    /* NULL if null_count is 0 */
    const int32_t *offsets;     /* length + 1, for strings, binary, lists and maps */
    const void *values;         /* see vb_kind; aligned for its type */
    struct vb_column *children; /* one for each child of the field */
} vb_column;

/* A null list or map has no items. Under a null struct, children hold anything valid. */
static inline bool vb_column_is_null(const vb_column *column, size_t row)
{
    return column->validity && !vb_bit_get(column->validity, row);
}

/* The value of a primitive column, borrowing its bytes. */
vb_value vb_column_value(const vb_column *column, size_t row);

/* Nulls `column` wherever `parent`, a struct as long as it, is null. */
vb_status vb_column_inherit_nulls(vb_column *column, vb_arena *arena, const vb_column *parent,
                                  vb_error *error);

/* The column with that field id, through structs only, null wherever a struct above it is. It is
 * VB_NOT_FOUND if there is none. */
vb_status vb_column_by_id(vb_column *out, vb_arena *arena, const vb_column *rows, int32_t id,
                          vb_error *error);

/* Roughly the memory that its rows take. */
size_t vb_column_byte_size(const vb_column *column);

/* `count` rows from `first`, borrowing what it can from `column`. */
vb_status vb_column_slice(vb_column *out, vb_arena *arena, const vb_column *column, size_t first,
                          size_t count, vb_error *error);

/* A copy of the given rows, in the given order. */
vb_status vb_column_take(vb_column *out, vb_arena *arena, const vb_column *column,
                         const uint32_t *rows, size_t count, vb_error *error);

/* The rows whose bit is set, counting bits from `first_bit`. May borrow from `column`. */
vb_status vb_column_filter(vb_column *out, vb_arena *arena, const vb_column *column,
                           const uint8_t *keep, size_t first_bit, vb_error *error);

/* `length` times the same value, which must be null for a nested field. */
vb_status vb_column_repeat(vb_column *out, vb_arena *arena, const vb_field *field, vb_value value,
                           size_t length, vb_error *error);

#endif
