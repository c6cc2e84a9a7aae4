/* Writes one Parquet file of a table, and describes it as a manifest will. */
#ifndef VB_ICEBERG_WRITE_FILE_WRITER_H
#define VB_ICEBERG_WRITE_FILE_WRITER_H

#include "iceberg/spec/data_file.h"
#include "iceberg/write/settings.h"

/* All zero is a writer with no file. Append rows through `parquet`. */
typedef struct vb_file_writer {
    vb_parquet_writer *parquet;
    vb_data_file file; /* its path, partition and spec id are set from the start */
    const vb_write_settings *settings;
    const vb_partition_spec *spec;
    vb_output *output;
    vb_arena arena;
} vb_file_writer;

typedef struct vb_file_request {
    vb_io *io;
    const vb_write_settings *settings;
    vb_file_content content;
    const vb_field *schema;
    const vb_partition_spec *spec;
    const vb_value *partition;
} vb_file_request;

/* Borrows what `request` points to. The writer needs releasing, also after a failure. */
vb_status vb_file_writer_open(vb_file_writer *out, const vb_file_request *request, vb_error *error);

/* Syncs the file. `out` lives in `arena`, and borrows nothing. */
vb_status vb_file_writer_finish(vb_data_file *out, vb_arena *arena, vb_file_writer *writer,
                                vb_error *error);

/* Removes the file unless it is finished, and leaves the writer all zero. */
void vb_file_writer_release(vb_file_writer *writer);

#endif
