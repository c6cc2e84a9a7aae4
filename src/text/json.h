#ifndef VB_TEXT_JSON_H
#define VB_TEXT_JSON_H

#include "column/column.h"

/* Appends one value as compact JSON. Structs and maps are objects. Booleans, integers and finite
 * floats are themselves; all else is a string that holds its literal. */
void vb_text_write_json(vb_buffer *out, const vb_column *column, size_t row);

#endif
