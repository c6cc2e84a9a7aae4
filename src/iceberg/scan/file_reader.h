/* Reads a planned file in the table's schema. Columns match by field id, or through the name
 * mapping. One that the file lacks has its identity partition value, else its initial default,
 * else null. Errors name the file. */
#ifndef VB_ICEBERG_SCAN_FILE_READER_H
#define VB_ICEBERG_SCAN_FILE_READER_H

#include "iceberg/scan/plan.h"
#include "parquet/reader.h"

/* Any number of threads may use it at once. */
typedef struct vb_file_reader {
    const vb_plan *plan;
    const vb_planned_file *planned;
    vb_file *file;
    vb_parquet *parquet; /* NULL for an Avro file */
    vb_field *stored;    /* its own schema, with the name mapping applied */
} vb_file_reader;

/* Opens a file without reading it; it closes with `arena`. ORC and encryption are
 * VB_UNSUPPORTED. A size other than the manifest's is VB_CORRUPT. */
vb_status vb_data_file_open(vb_file **out, vb_arena *arena, vb_io *io, const vb_data_file *data,
                            vb_error *error);

/* Also reads the footer, and checks the row count. Borrows `plan`. */
vb_status vb_file_reader_open(vb_file_reader *out, vb_arena *arena, const vb_plan *plan,
                              const vb_planned_file *planned, vb_error *error);

/* Whether a page map gives the true values of `field`: the file is Parquet, and holds all of it. */
bool vb_file_reader_stores(const vb_file_reader *reader, const vb_field *field);

/* How many stretches of the file can be read independently. */
size_t vb_file_reader_group_count(const vb_file_reader *reader);

/* The rows of a file in order, for one thread at a time. */
typedef struct vb_file_rows vb_file_rows;

/* Closes with `arena`, and borrows its arguments. `projection` is a struct of the schema's fields,
 * which the batches borrow. `selection` is NULL, or has a bit for each row of the file: long
 * stretches with no bit set are then skipped. Batches hold consecutive rows, selected or not. */
vb_status vb_file_rows_open(vb_file_rows **out, vb_arena *arena, const vb_file_reader *reader,
                            const vb_field *projection, const uint8_t *selection, vb_error *error);

/* Leaves out all groups but one. Only before the first batch. */
void vb_file_rows_keep_to_group(vb_file_rows *rows, size_t group);

/* Has the batches hold only the selected rows. Only before the first batch. */
void vb_file_rows_keep_to_selection(vb_file_rows *rows);

/* Gives the caller a batch and the position of its first row, or NULL at the end. */
vb_status vb_file_rows_next(vb_batch **out, int64_t *first_row, vb_file_rows *rows,
                            vb_error *error);

/* Scratch memory may come from the batch's arena. */
typedef vb_status (*vb_file_rows_fn)(void *context, vb_batch *batch, int64_t first_row,
                                     vb_error *error);

/* Calls `visit` with each batch that vb_file_rows_next would give. */
vb_status vb_file_rows_visit(const vb_file_reader *reader, const vb_field *projection,
                             const uint8_t *selection, vb_file_rows_fn visit, void *context,
                             vb_error *error);

/* Copies `count` rows from `first` into `arena`. */
vb_status vb_file_reader_copy(vb_column *out, vb_arena *arena, const vb_file_reader *reader,
                              const vb_field *projection, int64_t first, size_t count,
                              vb_error *error);

#endif
