/* The columns of a new table, from those that the user has. */
#ifndef VB_API_COLUMNS_H
#define VB_API_COLUMNS_H

#include <vecberg/catalog.h>

#include "column/field.h"

/* A copy of `given` with the types and vector columns that `options` ask for, and with the nearest
 * stored type in place of each that tables of `format_version` lack. */
vb_status vb_columns_for_table(vb_field *out, vb_arena *arena, const vb_field *given,
                               const vb_create_options *options, int64_t format_version,
                               vb_error *error);

#endif
