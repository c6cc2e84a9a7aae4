/* Writes a Puffin file from start to end, in bounded memory. Blobs are stored uncompressed, so that
 * they can be read by range. After a failure, the writer can only be released. */
#ifndef VB_PUFFIN_WRITER_H
#define VB_PUFFIN_WRITER_H

#include "io/io.h"
#include "puffin/blob.h"

typedef struct vb_puffin_writer vb_puffin_writer;

/* Creates the file. The writer is released with `arena`, which removes an unfinished file. */
vb_status vb_puffin_writer_new(vb_puffin_writer **out, vb_arena *arena, vb_io *io, const char *path,
                               vb_error *error);

/* Where in the file the next byte will lie. */
uint64_t vb_puffin_position(const vb_puffin_writer *writer);

/* Starts a blob at the next multiple of `alignment` (0 or 1: at once), and returns its offset. */
uint64_t vb_puffin_begin_blob(vb_puffin_writer *writer, size_t alignment);

/* Adds bytes to the blob. Small pieces are buffered, and large ones are not copied. */
vb_status vb_puffin_append(vb_puffin_writer *writer, vb_bytes bytes, vb_error *error);

/* Ends the blob, described by `blob`, whose offset, length and codec it sets. Borrows nothing. */
vb_status vb_puffin_end_blob(vb_puffin_blob *blob, vb_puffin_writer *writer, vb_error *error);

/* Begins, fills and ends a blob. */
vb_status vb_puffin_add_blob(vb_puffin_blob *blob, vb_puffin_writer *writer, vb_bytes bytes,
                             vb_error *error);

/* Writes the footer and syncs the file. `created-by` is added to `properties`. `file_size` may be
 * NULL. */
vb_status vb_puffin_finish(uint64_t *file_size, vb_puffin_writer *writer, vb_pairs properties,
                           vb_error *error);

#endif
