/* The compression codecs that Parquet, Avro and Puffin share. */
#ifndef VB_BASE_COMPRESSION_H
#define VB_BASE_COMPRESSION_H

#include "base/buffer.h"

typedef enum vb_codec {
    VB_CODEC_NONE,
    VB_CODEC_DEFLATE, /* raw, with no header */
    VB_CODEC_GZIP,
    VB_CODEC_SNAPPY,
    VB_CODEC_ZSTD,
    VB_CODEC_LZ4_BLOCK,
    VB_CODEC_LZ4_FRAME,
    VB_CODEC_BROTLI,
} vb_codec;

/* Appends the compressed form of `input`, at a level that favours speed. */
vb_status vb_compress(vb_buffer *out, vb_codec codec, vb_bytes input, vb_error *error);

/* The most that `size` stored bytes can stand for. Check a claim by it before making room. */
size_t vb_decompressed_bound(vb_codec codec, size_t size);

/* For formats that store the original size: fills exactly `size` bytes, or is VB_CORRUPT. */
vb_status vb_decompress_exact(void *out, size_t size, vb_codec codec, vb_bytes input,
                              vb_error *error);

/* For formats that do not: appends the original, or is VB_CORRUPT if it exceeds `limit` bytes. */
vb_status vb_decompress(vb_buffer *out, vb_codec codec, vb_bytes input, size_t limit,
                        vb_error *error);

#endif
