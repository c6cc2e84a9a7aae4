/* From JSON values to Avro's binary encoding. */
#ifndef VB_AVRO_ENCODE_H
#define VB_AVRO_ENCODE_H

#include "avro/schema.h"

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
