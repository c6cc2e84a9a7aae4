/* Avro's binary encoding, straight into columns. */
#ifndef VB_INGEST_AVRO_VALUE_H
#define VB_INGEST_AVRO_VALUE_H

#include "avro/binary.h"
#include "column/builder.h"

/* Appends the value at `cursor` to a builder of the field that vb_avro_to_field made of `schema`.
 * Bytes that are no such value are VB_CORRUPT, and leave part of a row in the builder. */
vb_status vb_avro_append_value(vb_builder *builder, vb_cursor *cursor, const vb_avro_schema *schema,
                               vb_error *error);

#endif
