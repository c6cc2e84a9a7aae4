/* Puffin, Iceberg's container of blobs: what its footer says of each, and how it is framed.
 *
 *     magic  blob...  magic  JSON  size of JSON (4)  flags (4)  magic */
#ifndef VB_PUFFIN_BLOB_H
#define VB_PUFFIN_BLOB_H

#include <vecberg/common.h>

#include "base/compression.h"
#include "base/pairs.h"

#define VB_PUFFIN_MAGIC "PFA1"

enum {
    VB_PUFFIN_MAGIC_SIZE = 4,
    VB_PUFFIN_MAX_FOOTER_SIZE = 256 << 20,
};

typedef struct vb_puffin_blob {
    const char *type;
    const int32_t *field_ids;
    size_t field_count;
    int64_t snapshot_id; /* -1 if it is not known yet, as is the sequence number */
    int64_t sequence_number;
    vb_pairs properties;
    uint64_t offset; /* in the file */
    uint64_t length; /* as stored */
    vb_codec codec;  /* none, VB_CODEC_LZ4_FRAME or VB_CODEC_ZSTD */
} vb_puffin_blob;

#endif
