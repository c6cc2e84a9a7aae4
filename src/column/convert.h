/* Primitive values from one type to another, without changing them. */
#ifndef VB_COLUMN_CONVERT_H
#define VB_COLUMN_CONVERT_H

#include "column/column.h"

/* Whether any value of the one kind could be held by the other. */
bool vb_kind_converts(vb_kind from, vb_kind to);

/* vb_column_conform for primitives whose kinds convert. */
vb_status vb_column_convert(vb_column *out, size_t *bad_row, vb_arena *arena,
                            const vb_column *column, const vb_field *field, vb_error *error);

#endif
