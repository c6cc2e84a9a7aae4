/* Changes of a table's metadata that other calls make. */
#ifndef VB_API_ALTER_H
#define VB_API_ALTER_H

#include "api/handle.h"
#include "iceberg/commit/commit.h"

/* vb_commit_edit as one write of the handle, so not within another. */
vb_status vb_table_edit(vb_table *table, vb_edit_fn edit, void *context, const vb_run *run,
                        vb_error *error);

/* Commits, as optional and with the types that `create` would give them, the columns and struct
 * members of `incoming` that the table lacks. Not within a write. */
vb_status vb_table_add_missing_columns(vb_table *table, const vb_field *incoming, const vb_run *run,
                                       vb_error *error);

#endif
