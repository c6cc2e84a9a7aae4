/* Field ids for data files that were written without them. */
#ifndef VB_ICEBERG_SPEC_NAME_MAPPING_H
#define VB_ICEBERG_SPEC_NAME_MAPPING_H

#include "base/json.h"
#include "column/field.h"

#define VB_NAME_MAPPING_PROPERTY "schema.name-mapping.default"

/* A copy of a file's schema with the ids that `mapping`, the property's value, gives its names.
 * Fields that it does not name get VB_NO_FIELD_ID. */
vb_status vb_name_mapping_apply(vb_field *out, vb_arena *arena, const char *mapping,
                                const vb_field *file_schema, vb_error *error);

/* `mapping` with the new fields and new names of `schema`. Earlier names stay, for earlier files.
 */
vb_status vb_name_mapping_update(const char **out, vb_arena *arena, const char *mapping,
                                 const vb_field *schema, vb_error *error);

#endif
