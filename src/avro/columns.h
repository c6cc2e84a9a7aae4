/* The columns that hold the values of an Avro schema. */
#ifndef VB_AVRO_COLUMNS_H
#define VB_AVRO_COLUMNS_H

#include "avro/schema.h"

/* A record is a struct, an array a list, and a map a map from strings. A union with null is
 * optional. A union of several other types is a struct with a member for each, `member0` and so on,
 * of which one is set. Fields have no ids, and borrow from `schema`. A type that contains itself is
 * refused. */
vb_status vb_avro_to_field(vb_field *out, vb_arena *arena, const char *name,
                           const vb_avro_schema *schema, vb_error *error);

/* The same for the rows of a table. Also refuses what is no record, and a record in which no field
 * has a type, since no data file could hold it. */
vb_status vb_avro_to_columns(vb_field *out, vb_arena *arena, const vb_avro_schema *schema,
                             vb_error *error);

#endif
