/* Values written as text or as JSON, into columns of any type. A value that would change is
 * refused, and the builder is then of no more use. */
#ifndef VB_INGEST_APPEND_H
#define VB_INGEST_APPEND_H

#include "avro/json.h"
#include "column/builder.h"

/* A string is taken as it is. For other types, spaces around the text do not count, and nothing or
 * a word like NA is null. Nested types are JSON, and lists of numbers also as number_list.h says.
 */
vb_status vb_append_text(vb_builder *builder, vb_arena *scratch, vb_bytes text, vb_error *error);

/* Members match by name in any letter case. Into a string, all but a string goes as its JSON. */
vb_status vb_append_json(vb_builder *builder, vb_arena *scratch, const vb_avro_json *json,
                         vb_error *error);

#endif
