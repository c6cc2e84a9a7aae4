/* Logical types, and how Avro's scalars correspond to the types and values of columns. */
#ifndef VB_AVRO_LOGICAL_H
#define VB_AVRO_LOGICAL_H

#include "avro/schema.h"
#include "base/random.h"
#include "column/value.h"

/* For the parser: sets the logical type and its parameters from the definition. */
void vb_avro_find_logical(vb_avro_schema *schema);

/* As schemas spell it; empty for none. */
const char *vb_avro_logical_name(vb_avro_logical logical);

/* Sets the kind and parameters that hold a type up to VB_AVRO_ENUM. Milliseconds become
 * microseconds, symbols become strings, and a logical type that no kind holds is unsupported. */
void vb_avro_scalar_type(vb_field *field, const vb_avro_schema *schema);

/* Turns a scalar as it is stored into a value of `kind`, which vb_avro_scalar_type gave. `uuid` is
 * room for the result. False if it is out of range or malformed. */
bool vb_avro_to_column_value(vb_value *value, uint8_t uuid[VB_UUID_SIZE],
                             const vb_avro_schema *schema, vb_kind kind);

/* Appends the encoding of a non-null value of that kind. False if `schema` cannot hold it. */
bool vb_avro_write_column_value(vb_buffer *out, const vb_avro_schema *schema, vb_kind kind,
                                vb_value value);

/* Appends the schema that Iceberg gives the primitive `field`, named after its id if need be. */
void vb_avro_write_column_type(vb_buffer *out, const vb_field *field);

/* Appends a non-null value of `field` in that schema. */
void vb_avro_write_as_column_type(vb_buffer *out, const vb_field *field, vb_value value);

#endif
