/* From the physical form of a leaf's values to the type that is wanted. */
#ifndef VB_PARQUET_CONVERT_H
#define VB_PARQUET_CONVERT_H

#include "column/column.h"
#include "parquet/schema.h"
#include "parquet/values.h"

typedef struct vb_conversion {
    const vb_element *element;
    size_t width; /* of a physical value */
    const vb_field *field;
    int64_t multiplier; /* between units of time; else 1 */
    int64_t divisor;
} vb_conversion;

/* False if `leaf` cannot be read as `field`. */
bool vb_conversion_plan(vb_conversion *out, const vb_parquet_node *leaf, const vb_field *field);

/* False if the value does not fit. The result borrows `stored`. */
bool vb_stored_value(vb_value *out, const vb_conversion *conversion, vb_bytes stored);

/* Sets the values and offsets of `column`, whose length and validity are set, from one raw value
 * for each row that is not null. Takes the memory of `raw` where it can, and leaves it empty. */
vb_status vb_stored_column(vb_column *column, vb_arena *arena, const vb_conversion *conversion,
                           vb_raw_values *raw, vb_error *error);

#endif
