/* Reads the types that users write. */
#ifndef VB_COLUMN_TYPE_TEXT_H
#define VB_COLUMN_TYPE_TEXT_H

#include "column/field.h"

/* The inverse of vb_field_write_type: `long`, `list<float>`, `map<string, int>` or
 * `struct<x: double, y: double>`. The result has no name or ids, and only map keys are required. */
vb_status vb_type_from_text(vb_field *out, vb_arena *arena, const char *text, vb_error *error);

#endif
