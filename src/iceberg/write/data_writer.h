/* Writes rows into a table's data files, one or more for each partition, in bounded memory. */
#ifndef VB_ICEBERG_WRITE_DATA_WRITER_H
#define VB_ICEBERG_WRITE_DATA_WRITER_H

#include "base/run.h"
#include "column/batch.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/spec/metadata.h"

typedef VB_LIST(vb_data_file) vb_data_files;

/* A view of the files from `first` on, which holds while the list grows. */
static inline vb_data_files vb_data_files_from(const vb_data_files *files, size_t first)
{
    const size_t count = files->count - first;
    return (vb_data_files){count ? &files->items[first] : NULL, count, count};
}

/* Sees what is written, so that it need not be read back. One file is written at a time: all its
 * rows come in order, then `finished`, then those of the next. Each function is optional, runs on
 * the writer's thread, may fail the write, and must copy what it keeps. */
typedef struct vb_write_observer {
    vb_status (*rows)(void *context, const char *path, int64_t first_row, const vb_column *rows,
                      vb_error *error);
    /* The file is synced: open it to build its page maps. */
    vb_status (*finished)(void *context, const vb_data_file *file, vb_error *error);
    void *context;
} vb_write_observer;

typedef struct vb_data_writer_options {
    vb_io *io;
    const vb_metadata *metadata; /* gives the schema, the partition spec and the properties */
    const vb_field *schema; /* NULL: the table's. Otherwise that, with more columns after its own */
    const vb_run *run;
    vb_write_observer observer;
    const int32_t *vector_ids; /* as in vb_parquet_options */
    size_t vector_id_count;
} vb_data_writer_options;

/* For one thread at a time. After a failure it can only be released. */
typedef struct vb_data_writer vb_data_writer;

/* Borrows what `options` points to. The writer is released with `arena`, which removes all that it
 * wrote unless vb_data_writer_finish has succeeded. */
vb_status vb_data_writer_new(vb_data_writer **out, vb_arena *arena,
                             const vb_data_writer_options *options, vb_error *error);

/* `rows` are in the writer's schema. Nothing of them is kept. */
vb_status vb_data_writer_append(vb_data_writer *writer, const vb_column *rows, vb_error *error);

/* Appends the synced files to `out`, in `arena`. They are then the caller's to commit or remove. */
vb_status vb_data_writer_finish(vb_data_files *out, vb_arena *arena, vb_data_writer *writer,
                                vb_error *error);

/* The run for so many tasks that each write files: of one thread, if there is an observer. */
vb_run vb_data_writer_crew(const vb_data_writer_options *options, size_t task_count);

/* Writes and finishes all of `rows`, in that stream's schema. Takes it, also on failure. */
vb_status vb_data_files_write(vb_data_files *out, vb_arena *arena,
                              const vb_data_writer_options *options, vb_stream *rows,
                              vb_error *error);

/* Removes files that no commit can have taken, as far as it can: what stays is an orphan. */
void vb_data_files_remove(vb_io *io, const vb_data_files *files);

#endif
