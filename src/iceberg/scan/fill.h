/* Supplies the values that a data file leaves to the table's metadata: identity partitions, initial
 * defaults, and the metadata columns. */
#ifndef VB_ICEBERG_SCAN_FILL_H
#define VB_ICEBERG_SCAN_FILL_H

#include "column/column.h"
#include "iceberg/scan/plan.h"

typedef struct vb_fill vb_fill;

/* Compares `projection` with the file's own schema, `stored`. `request` is what to read from the
 * file. If that is `projection` itself, `out` is NULL. */
vb_status vb_fill_plan(const vb_fill **out, const vb_field **request, vb_arena *arena,
                       const vb_plan *plan, const vb_planned_file *file, const vb_field *stored,
                       const vb_field *projection, vb_error *error);

/* Turns rows that were read as the request into rows of the projection. They are consecutive, or
 * else those from `first_row` on whose bit is set in `selection`. */
vb_status vb_fill_apply(vb_column *rows, vb_arena *arena, const vb_fill *fill, int64_t first_row,
                        const uint8_t *selection, vb_error *error);

/* The value of a field in the file's partition; NULL unless that is by the field's identity. */
const vb_value *vb_identity_value(const vb_planned_file *file, int32_t field_id);

/* The child of `stored`, a nested field of a file, that holds child `index` of `field`, or NULL. */
const vb_field *vb_stored_child(const vb_field *stored, const vb_field *field, size_t index);

#endif
