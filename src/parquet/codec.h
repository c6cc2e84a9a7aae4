/* Parquet's numbers for compression codecs. */
#ifndef VB_PARQUET_CODEC_H
#define VB_PARQUET_CODEC_H

#include "base/compression.h"

vb_status vb_parquet_compression_of(int32_t *out, vb_codec codec, vb_error *error);

/* Fails if `input` is too short to stand for `size` bytes. Call it before making room for them. */
vb_status vb_parquet_check_claim(size_t size, int32_t compression, vb_bytes input, vb_error *error);

/* Fills exactly `size` bytes. */
vb_status vb_parquet_decompress(uint8_t *out, size_t size, int32_t compression, vb_bytes input,
                                vb_error *error);

#endif
