/* Which of a writer's fields goes to which of a reader's. */
#ifndef VB_AVRO_PAIRING_H
#define VB_AVRO_PAIRING_H

#include "avro/resolve.h"

#define VB_AVRO_UNPAIRED UINT32_MAX

/* Sets each step of a record's parts to skip its field, but with the `target` that it has in
 * `parts->reader`, if any. Lists the reader's other fields as defaulted, or as problems.
 *
 * Fields pair by name, and then by the reader's aliases. A table also ignores letter case and
 * follows the writer's aliases, and it cannot take a name that could mean two columns. */
vb_status vb_avro_pair_fields(vb_avro_parts *parts, vb_arena *arena, const vb_avro_schema *writer,
                              bool as_table, vb_error *error);

#endif
