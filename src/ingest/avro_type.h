/* The columns that hold the values of an Avro schema. */
#ifndef VB_INGEST_AVRO_TYPE_H
#define VB_INGEST_AVRO_TYPE_H

#include "avro/schema.h"

/* A record is a struct, an array a list, and a map a map from strings. A union with null is
 * optional. A union of several other types is a struct with a member for each, `member0` and so on,
 * of which one is set. Fields have no ids, and borrow from `schema`. A type that contains itself is
 * refused. */
vb_status vb_avro_to_field(vb_field *out, vb_arena *arena, const char *name,
                           const vb_avro_schema *schema, vb_error *error);

/* How many of a union's first `count` branches are not null. */
size_t vb_avro_count_members(const vb_avro_schema *choice, size_t count);

#endif
