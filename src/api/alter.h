/* Changes of a table's metadata that other calls make. */
#ifndef VB_API_ALTER_H
#define VB_API_ALTER_H

#include "api/handle.h"
#include "iceberg/commit/commit.h"

/* vb_commit_edit as one write of the handle, so not within another. */
vb_status vb_table_edit(vb_table *table, vb_edit_fn edit, void *context, const vb_run *run,
                        vb_error *error);

/* A vb_edit_fn whose context is the schema of some rows. It adds, as optional and with the types
 * that `create` would give them, the columns and struct members that the table lacks. */
vb_status vb_edit_add_missing_columns(void *incoming, json_t *updates, vb_arena *arena,
                                      const vb_metadata *metadata, vb_error *error);

#endif
