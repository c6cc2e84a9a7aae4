/* How a producer's arrays lie in memory: what importing a schema tells importing an array. */
#ifndef VB_COLUMN_ARROW_LAYOUT_H
#define VB_COLUMN_ARROW_LAYOUT_H

#include "column/arrow.h"

#define VB_ARROW_FIELD_ID_KEY "PARQUET:field_id"
#define VB_ARROW_DOC_KEY "doc"
#define VB_ARROW_EXTENSION_KEY "ARROW:extension:name"
#define VB_ARROW_UUID_EXTENSION "arrow.uuid"

typedef enum vb_arrow_form {
    VB_ARROW_NULL,
    VB_ARROW_BITS,
    VB_ARROW_PLAIN, /* as in a column */
    VB_ARROW_SIGNED,
    VB_ARROW_UNSIGNED,
    VB_ARROW_HALF,
    VB_ARROW_BYTES,
    VB_ARROW_BYTES_VIEW,
    VB_ARROW_LIST, /* or map */
    VB_ARROW_LIST_VIEW,
    VB_ARROW_FIXED_LIST,
    VB_ARROW_STRUCT,
} vb_arrow_form;

typedef struct vb_arrow_layout {
    const vb_field *field;
    vb_arrow_form form;
    size_t width; /* of a value, an offset or a dictionary's index */
    int64_t unit; /* in nanoseconds, of times that are not stored in their kind's unit; or 0 */
    struct vb_arrow_layout *children; /* one for each of the field's */
    struct vb_arrow_layout *dictionary;
} vb_arrow_layout;

/* Fills `field` too, which the layout borrows. */
vb_status vb_arrow_import_layout(vb_arrow_layout *out, vb_field *field, vb_arena *arena,
                                 const struct ArrowSchema *schema, vb_error *error);

/* Checks that `array` has the buffers and children that the two functions below will read. */
vb_status vb_arrow_check_array(const vb_arrow_layout *layout, const struct ArrowArray *array,
                               vb_error *error);

/* Some rows of an array, counted from its own offset. */
typedef struct vb_arrow_rows {
    const vb_arrow_layout *layout;
    const struct ArrowArray *array;
    size_t first;
    size_t count;
} vb_arrow_rows;

/* Roughly the memory that the rows will take as a column. */
size_t vb_arrow_byte_size(vb_arrow_rows rows);

/* The result borrows from the array wherever it can. */
vb_status vb_arrow_import_rows(vb_column *out, vb_arena *arena, vb_arrow_rows rows,
                               vb_error *error);

/* The stream within one that vb_arrow_export_stream made, which is then released; else NULL. */
vb_stream *vb_arrow_unwrap_stream(struct ArrowArrayStream *stream);

#endif
