/* From JSON values to Avro's binary encoding. */
#ifndef VB_AVRO_ENCODE_H
#define VB_AVRO_ENCODE_H

#include "avro/schema.h"

/* In each, bytes are a string of the characters U+0000 to U+00FF, and NaN and the infinities are
 * the strings "NaN", "Infinity" and "-Infinity". */
typedef enum vb_avro_dialect {
    /* As people write JSON. A union is its value, and takes the first branch that fits. Logical
     * types are text, such as "12.50" and "2026-03-01", though stored numbers are accepted. */
    VB_AVRO_PLAIN,
    /* The specification's JSON encoding: a union is {"branch": value}, and logical types are what
     * is stored. */
    VB_AVRO_TAGGED,
    /* That of defaults in a schema: plain unions, but logical types are what is stored. */
    VB_AVRO_DEFAULTS,
} vb_avro_dialect;

/* Appends one value, or nothing on failure. An absent field takes its default, and an unknown one
 * is refused. Errors name the place, and never quote a value. */
vb_status vb_avro_encode_text(vb_buffer *out, const vb_avro_schema *schema, vb_bytes json,
                              vb_avro_dialect dialect, vb_error *error);

/* Trying branches and filling in defaults can take exponential time, so the values that come from
 * one text share a number of steps that is in proportion to its size. */
typedef struct vb_avro_encoder {
    vb_avro_dialect dialect;
    size_t steps_left;
} vb_avro_encoder;

vb_avro_encoder vb_avro_encoder_for(vb_avro_dialect dialect, size_t text_size);

/* As vb_avro_encode_text, for JSON that is parsed already. */
vb_status vb_avro_encode(vb_buffer *out, vb_avro_encoder *encoder, const vb_avro_schema *schema,
                         const vb_avro_json *json, vb_error *error);

#endif
