/* Parquet's hybrid of repeated and bit-packed runs, which holds levels and dictionary indices. */
#ifndef VB_PARQUET_RLE_H
#define VB_PARQUET_RLE_H

#include "base/buffer.h"
#include "base/cursor.h"

enum {
    VB_RLE_MAX_WIDTH = 32,
    VB_RLE_MAX_LITERALS = 504, /* so that the header of a packed run is one byte */
};

/* The bits needed for values up to `highest`. */
static inline unsigned vb_bit_width(uint32_t highest)
{
    return highest ? 32 - (unsigned)__builtin_clz(highest) : 0;
}

/* The `width` bits, at most 57, from bit `first` of `bytes`. Bits past the end are 0. */
static inline uint64_t vb_unpack(vb_bytes bytes, size_t first, unsigned width)
{
    uint64_t word = 0;
    size_t at = first / 8;
    if (at + sizeof word <= bytes.size)
        memcpy(&word, bytes.data + at, sizeof word);
    else if (at < bytes.size)
        memcpy(&word, bytes.data + at, bytes.size - at);
    return (word >> (first % 8)) & (((uint64_t)1 << width) - 1);
}

typedef struct vb_rle_decoder {
    vb_cursor input;
    unsigned width;
    size_t left; /* in the current run */
    uint32_t repeated;
    vb_bytes packed; /* from the start of the current run, if that is packed; else empty */
    size_t bit;
} vb_rle_decoder;

/* With a `width` of 0, an endless run of zeros. */
vb_rle_decoder vb_rle_decoder_over(vb_bytes bytes, unsigned width);

/* Takes some equal values and tells how many: 0 at the end of the input. */
size_t vb_rle_next_run(uint32_t *value, vb_rle_decoder *decoder);

/* Tells how many values it read, which is `count` unless the input ends. */
size_t vb_rle_read(uint32_t *out, vb_rle_decoder *decoder, size_t count);

typedef struct vb_rle_encoder {
    vb_buffer *out;
    unsigned width;
    uint32_t value;
    size_t repeats; /* of `value`, which follow the literals */
    size_t literal_count;
    uint32_t literals[VB_RLE_MAX_LITERALS];
} vb_rle_encoder;

/* Ends the run of equal values. */
void vb_rle_end_run(vb_rle_encoder *encoder);

static inline void vb_rle_put(vb_rle_encoder *encoder, uint32_t value, size_t count)
{
    if (value != encoder->value && count) {
        vb_rle_end_run(encoder);
        encoder->value = value;
    }
    encoder->repeats += count;
}

void vb_rle_write_all(vb_buffer *out, const uint32_t *values, size_t count, unsigned width);

/* Writes what is pending. The encoder can then start afresh. */
void vb_rle_finish(vb_rle_encoder *encoder);

#endif
