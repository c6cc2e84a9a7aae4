/* Avro's object container files: a header with the schema, then blocks of encoded values. */
#ifndef VB_AVRO_CONTAINER_H
#define VB_AVRO_CONTAINER_H

#include "avro/binary.h"
#include "base/compression.h"

#define VB_AVRO_MAGIC "Obj\x01"

enum {
    VB_AVRO_MAX_BLOCK_SIZE = 1 << 30, /* stored or decompressed; the header counts as a block */
};

/* Where a file's bytes come from: `start`, which is borrowed, and then `read`, unless it is NULL.
 * `read` fills at most `*size` bytes and sets `*size` to their number, which is 0 at the end. */
typedef struct vb_avro_source {
    vb_bytes start;
    vb_status (*read)(void *out, size_t *size, void *context, vb_error *error);
    void *context;
} vb_avro_source;

typedef struct vb_avro_reader vb_avro_reader;

/* Reads the header. The reader and its schema are released with `arena`. Errors do not name the
 * file. */
vb_status vb_avro_reader_open(vb_avro_reader **out, vb_arena *arena, vb_avro_source source,
                              vb_error *error);

const vb_avro_schema *vb_avro_reader_schema(const vb_avro_reader *reader);

/* An entry of the header, terminated, or NULL. */
const char *vb_avro_reader_metadata(const vb_avro_reader *reader, const char *key);

/* A cursor at the next value, which the caller must read whole; NULL at the end. Its bytes hold
 * until the next call. A file cut short is VB_CORRUPT, as is a value that failed the cursor. */
vb_status vb_avro_reader_next(vb_cursor **out, vb_avro_reader *reader, vb_error *error);

typedef struct vb_avro_writer vb_avro_writer;

/* A writer that appends a file to `file`, which the caller may drain between calls. The codec is
 * none, deflate, snappy or zstd. The writer is released with `arena`. */
vb_status vb_avro_writer_new(vb_avro_writer **out, vb_arena *arena, vb_buffer *file,
                             vb_bytes schema, vb_pairs metadata, vb_codec codec, vb_error *error);

/* Where to encode each value, before calling vb_avro_writer_end_value. */
vb_buffer *vb_avro_writer_block(const vb_avro_writer *writer);

vb_status vb_avro_writer_end_value(vb_avro_writer *writer, vb_error *error);

/* Ends the block, after which `file` is complete. */
vb_status vb_avro_writer_flush(vb_avro_writer *writer, vb_error *error);

#endif
