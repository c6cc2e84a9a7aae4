/* Data and delete files in Avro, which Iceberg allows beside Parquet. They are read from start to
 * end. Errors do not name the file. */
#ifndef VB_ICEBERG_SCAN_AVRO_ROWS_H
#define VB_ICEBERG_SCAN_AVRO_ROWS_H

#include "column/batch.h"
#include "io/io.h"

/* The file's own schema, with the ids that it has. */
vb_status vb_avro_file_schema(vb_field *out, vb_arena *arena, vb_file *file, vb_error *error);

typedef struct vb_avro_rows vb_avro_rows;

/* `stored` is that schema, whose ids are matched with those of `projection`. Borrows them, and
 * closes with `arena`. */
vb_status vb_avro_rows_open(vb_avro_rows **out, vb_arena *arena, vb_file *file,
                            const vb_field *stored, const vb_field *projection, vb_error *error);

/* Gives the caller a batch, or NULL at the end. */
vb_status vb_avro_rows_next(vb_batch **out, vb_avro_rows *rows, vb_error *error);

#endif
