/* What a manifest says of a data file or a delete file, and the bounds within that. */
#ifndef VB_ICEBERG_SPEC_DATA_FILE_H
#define VB_ICEBERG_SPEC_DATA_FILE_H

#include "column/value.h"

/* Stands for null in the counts, sizes, ids and sequence numbers of manifests. */
#define VB_ABSENT (-1)

typedef enum vb_file_content {
    VB_CONTENT_DATA = 0,
    VB_CONTENT_POSITION_DELETES = 1, /* a deletion vector, if the format is Puffin */
    VB_CONTENT_EQUALITY_DELETES = 2,
} vb_file_content;

typedef enum vb_file_format {
    VB_FILE_PARQUET,
    VB_FILE_AVRO,
    VB_FILE_ORC,
    VB_FILE_PUFFIN,
} vb_file_format;

/* As manifests spell it, such as "PARQUET". */
const char *vb_file_format_name(vb_file_format format);

/* One column of one file. Numbers may be VB_ABSENT. Bounds stay serialised, so that they survive
 * a rewrite whatever has become of their column; one whose `data` is NULL is absent. */
typedef struct vb_column_metrics {
    int32_t field_id;
    int64_t size;
    int64_t value_count;
    int64_t null_count;
    int64_t nan_count;
    vb_bytes lower;
    vb_bytes upper;
} vb_column_metrics;

/* Start from VB_EMPTY_DATA_FILE. Pointers are NULL, and numbers VB_ABSENT, for what is not set. */
typedef struct vb_data_file {
    vb_file_content content;
    const char *path;
    vb_file_format format;
    int32_t spec_id;
    const vb_value *partition; /* one for each child of the spec's partition type */
    int64_t record_count;
    int64_t size;
    const vb_column_metrics *metrics; /* in any order, one for a field id */
    size_t metric_count;
    vb_bytes key_metadata; /* set if the file is encrypted */
    const int64_t *split_offsets;
    size_t split_offset_count;
    const int32_t *equality_ids;
    size_t equality_id_count;
    int32_t sort_order_id;
    int64_t first_row_id;             /* v3; inherited when read */
    const char *referenced_data_file; /* the one data file that position deletes apply to */
    int64_t content_offset;           /* v3: where a deletion vector lies in its Puffin file */
    int64_t content_size;
} vb_data_file;

#define VB_EMPTY_DATA_FILE                                                                         \
    ((vb_data_file){.sort_order_id = VB_ABSENT,                                                    \
                    .first_row_id = VB_ABSENT,                                                     \
                    .content_offset = VB_ABSENT,                                                   \
                    .content_size = VB_ABSENT})

/* A deep copy, which borrows nothing. `out` may be `file`. */
vb_status vb_data_file_copy(vb_data_file *out, vb_arena *arena, const vb_data_file *file,
                            const vb_field *partition_type, vb_error *error);

/* NULL if the file has none for that field. */
const vb_column_metrics *vb_data_file_metrics(const vb_data_file *file, int32_t field_id);

/* What the metrics say of a column that is now of `kind`. Bounds that are NaN, out of order or do
 * not decode are unknown. Borrows from `metrics`. */
vb_bounds vb_column_metrics_bounds(const vb_column_metrics *metrics, vb_kind kind);

/* The same for the primitive `field` of a file. */
vb_bounds vb_data_file_bounds(const vb_data_file *file, const vb_field *field);

/* Serialises the bounds of a column of `size` bytes. Strings are cut to `truncate` characters and
 * binary to as many bytes, unless it is 0; the upper bound is then raised, or dropped if it cannot
 * be. A NaN count is kept only for floats and doubles. */
vb_status vb_column_metrics_make(vb_column_metrics *out, vb_arena *arena, const vb_field *field,
                                 const vb_bounds *bounds, int64_t size, size_t truncate,
                                 vb_error *error);

/* Appends a non-null primitive in Iceberg's binary single-value serialisation. */
void vb_single_value_write(vb_buffer *out, vb_kind kind, vb_value value);

/* Reads one, also if it was written before its column was promoted (int to long, float to double,
 * date to timestamp). Null if `bytes` is absent or malformed. Borrows from `bytes`. */
vb_value vb_single_value_read(vb_kind kind, vb_bytes bytes);

#endif
