/* Reads Parquet files by ranges. Errors name the file; damage is VB_CORRUPT.
 *
 * A projection is a tree of fields that is matched to the file's. A struct's children match by id,
 * or by name if the wanted field or the whole file has no ids. An optional field that the file
 * lacks is null, and a required one is refused, as is a null in a required field. Values are
 * promoted as Iceberg allows: int to long, float to double, date to timestamp, and a decimal to
 * more digits. Timestamps convert to the wanted unit and zone, and binary to strings. */
#ifndef VB_PARQUET_READER_H
#define VB_PARQUET_READER_H

#include "column/batch.h"
#include "io/io.h"

/* A file's footer. Any number of threads may use it at once. */
typedef struct vb_parquet vb_parquet;

typedef struct vb_row_group {
    int64_t first_row; /* its position in the file */
    int64_t row_count;
} vb_row_group;

/* Reads the footer into `arena`. Borrows `file`. */
vb_status vb_parquet_open(vb_parquet **out, vb_arena *arena, vb_file *file, vb_error *error);

/* The file's own schema. Before `parquet` is shared or read, the caller may set the ids in it, and
 * nothing else: that is how a name mapping is applied. */
vb_field *vb_parquet_schema(const vb_parquet *parquet);

int64_t vb_parquet_row_count(const vb_parquet *parquet);
size_t vb_parquet_group_count(const vb_parquet *parquet);
vb_row_group vb_parquet_group(const vb_parquet *parquet, size_t group);

/* What the footer says of the primitive with `field`'s id, in `field`'s type. All is unknown if the
 * file has no such id. Bytes are borrowed from `parquet`. */
vb_bounds vb_parquet_bounds(const vb_parquet *parquet, size_t group, const vb_field *field);

/* Reads one row group in batches of about a megabyte. For one thread at a time. */
typedef struct vb_parquet_scan vb_parquet_scan;

/* Borrows its arguments, and the batches borrow `projection`, a struct that may be empty.
 * `selection` is NULL, or has a bit for each row of the file: long stretches with no bit set are
 * then skipped, mostly unread. Batches hold consecutive rows, selected or not. */
vb_status vb_parquet_scan_open(vb_parquet_scan **out, const vb_parquet *parquet, size_t group,
                               const vb_field *projection, const uint8_t *selection,
                               vb_error *error);

/* Has the batches hold only the selected rows, and decodes no others. Only before the first. */
void vb_parquet_scan_keep_to_selection(vb_parquet_scan *scan);

/* Gives the caller a batch and the position in the file of its first row, or NULL at the end. */
vb_status vb_parquet_scan_next(vb_batch **out, int64_t *first_row, vb_parquet_scan *scan,
                               vb_error *error);

/* Accepts NULL. */
void vb_parquet_scan_close(vb_parquet_scan *scan);

/* Clears the bit of each of `rows` that fails. False if it cannot tell. */
typedef bool (*vb_sieve_fn)(const void *context, uint8_t *bits, const vb_column *rows);

/* Finds which rows of a group pass `sieve` by showing it only the dictionary of the one column in
 * `projection`, and a null. `passed` has a bit for each row of the file, and those of the group are
 * assigned. `is_done` is false, and no bit changed, if the column is not stored in that way. */
vb_status vb_parquet_sift(bool *is_done, uint8_t *passed, const vb_parquet *parquet, size_t group,
                          const vb_field *projection, vb_sieve_fn sieve, const void *context,
                          vb_error *error);

/* All rows of a file in its own schema, with `locate`. Takes `file`, also on failure. */
vb_status vb_parquet_stream(vb_stream **out, vb_file *file, vb_error *error);

#endif
