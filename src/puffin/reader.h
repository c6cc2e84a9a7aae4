/* Reads the footer and the blobs of a Puffin file. Errors name the file. */
#ifndef VB_PUFFIN_READER_H
#define VB_PUFFIN_READER_H

#include "io/io.h"
#include "puffin/blob.h"

typedef struct vb_puffin_footer {
    const vb_puffin_blob *blobs; /* each is known to lie between the magic and the footer */
    size_t blob_count;
    vb_pairs properties;
} vb_puffin_footer;

/* Takes one read, or two if the footer is large. */
vb_status vb_puffin_read_footer(vb_puffin_footer *out, vb_arena *arena, vb_file *file,
                                vb_error *error);

/* The whole blob, decompressed. For a part of an uncompressed one, read `file` directly. */
vb_status vb_puffin_read_blob(vb_bytes *out, vb_arena *arena, vb_file *file,
                              const vb_puffin_blob *blob, vb_error *error);

#endif
