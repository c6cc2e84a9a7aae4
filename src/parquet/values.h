/* Decodes PLAIN and dictionary-encoded values into their physical form, with no gaps for nulls. */
#ifndef VB_PARQUET_VALUES_H
#define VB_PARQUET_VALUES_H

#include "parquet/rle.h"

enum {
    VB_SHORT_COPY = 64, /* byte arrays up to this size are copied by moves of a fixed size */
};

/* May read and write VB_SHORT_COPY bytes, whatever the size. */
static inline void vb_copy_array(uint8_t *restrict to, const uint8_t *from, size_t size)
{
    if (size <= VB_SHORT_COPY / 2)
        memcpy(to, from, VB_SHORT_COPY / 2);
    else if (size <= VB_SHORT_COPY)
        memcpy(to, from, VB_SHORT_COPY);
    else
        memcpy(to, from, size);
}

typedef struct vb_raw_values {
    size_t width; /* 0 for byte arrays */
    size_t count;
    vb_buffer data;
    vb_buffer offsets; /* of byte arrays: count + 1 of int32_t, once any have been read */
} vb_raw_values;

void vb_raw_values_release(vb_raw_values *values);

/* Forgets the values and keeps their memory. */
void vb_raw_values_clear(vb_raw_values *values);

vb_bytes vb_raw_value(const vb_raw_values *values, size_t index);

/* The values of one page. */
typedef struct vb_value_decoder {
    vb_cursor plain;
    const vb_raw_values *dictionary; /* NULL if the values are PLAIN */
    vb_rle_decoder indices;
} vb_value_decoder;

vb_value_decoder vb_value_decoder_over(vb_bytes bytes, const vb_raw_values *dictionary);

/* Appends `count` values. */
vb_status vb_value_decoder_read(vb_raw_values *out, vb_value_decoder *decoder, size_t count,
                                vb_error *error);

/* Of the next `count` values, appends those whose bit is set, counting bits from `first`. */
vb_status vb_value_decoder_pick(vb_raw_values *out, vb_value_decoder *decoder, const uint8_t *bits,
                                size_t first, size_t count, vb_error *error);

vb_status vb_value_decoder_skip(vb_value_decoder *decoder, size_t width, size_t count,
                                vb_error *error);

#endif
