/* Rows of any type as bytes, for comparing and hashing. */
#ifndef VB_COLUMN_ROW_KEY_H
#define VB_COLUMN_ROW_KEY_H

#include "column/column.h"

/* Appends bytes that are equal when the values are. Null children of a struct add nothing, so a new
 * column leaves them as they were. Stored digests depend on these bytes. */
void vb_column_write_key(vb_buffer *out, const vb_column *column, size_t row);

#endif
