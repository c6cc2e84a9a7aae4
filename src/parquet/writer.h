/* Writes Parquet files with Iceberg's mapping of types. Pages are small, hold whole rows, and have
 * checksums and an offset index, so that one row is one small read. Vector columns are PLAIN and
 * uncompressed. One row group is held in memory. */
#ifndef VB_PARQUET_WRITER_H
#define VB_PARQUET_WRITER_H

#include "base/compression.h"
#include "column/column.h"
#include "io/io.h"

typedef struct vb_parquet_options {
    vb_codec codec; /* none, snappy, gzip, zstd, brotli or LZ4 block */
    size_t row_group_bytes;
    size_t page_bytes; /* of values, before compression */
    size_t threads;    /* that compress; 0 is 1. The file is the same for any number */
    /* The ids of the lists that are vectors. If NULL, every list of floats or doubles is one. */
    const int32_t *vector_ids;
    size_t vector_id_count;
} vb_parquet_options;

#define VB_PARQUET_DEFAULTS                                                                        \
    ((vb_parquet_options){                                                                         \
        .codec = VB_CODEC_ZSTD, .row_group_bytes = 32 << 20, .page_bytes = 32 << 10})

typedef struct vb_parquet_leaf_summary {
    const vb_field *field; /* a primitive of the writer's schema */
    int64_t size;          /* in the file */
    /* Not truncated. Within a list or a map there are only counts. Only floats and doubles have a
     * NaN count. */
    vb_bounds bounds;
} vb_parquet_leaf_summary;

/* What a manifest says of a file. */
typedef struct vb_parquet_summary {
    int64_t file_size;
    int64_t row_count;
    int64_t *split_offsets; /* where each row group starts */
    size_t group_count;
    vb_parquet_leaf_summary *leaves;
    size_t leaf_count;
} vb_parquet_summary;

/* For one thread at a time. After a failure it can only be released. */
typedef struct vb_parquet_writer vb_parquet_writer;

/* Borrows `output`, which the caller finishes or discards, and `schema`, whose fields need not have
 * ids. NULL options mean the defaults. */
vb_status vb_parquet_writer_new(vb_parquet_writer **out, vb_output *output, const vb_field *schema,
                                const vb_parquet_options *options, vb_error *error);

/* `rows` has the schema's type. A null in a required field is refused. */
vb_status vb_parquet_writer_append(vb_parquet_writer *writer, const vb_column *rows,
                                   vb_error *error);

/* Roughly the size of the file if it were finished now. */
uint64_t vb_parquet_writer_size(const vb_parquet_writer *writer);

/* Writes what is left and the footer. The summary lives in `arena`. */
vb_status vb_parquet_writer_finish(vb_parquet_summary *out, vb_arena *arena,
                                   vb_parquet_writer *writer, vb_error *error);

/* Needed after finishing too. Accepts NULL. */
void vb_parquet_writer_release(vb_parquet_writer *writer);

#endif
