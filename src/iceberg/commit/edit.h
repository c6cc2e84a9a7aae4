/* Changes of the metadata alone, which are made again on the newest version after each lost race.
 */
#ifndef VB_ICEBERG_COMMIT_EDIT_H
#define VB_ICEBERG_COMMIT_EDIT_H

#include "base/run.h"
#include "iceberg/catalog/catalog.h"

/* Appends to the JSON array `updates` what is to change in `metadata`; nothing if nothing is. */
typedef vb_status (*vb_edit_fn)(void *context, json_t *updates, vb_arena *arena,
                                const vb_metadata *metadata, vb_error *error);

/* `base` as `edit` would leave it, which is stored nowhere and lasts as long as `arena`. */
vb_status vb_edit_preview(const vb_metadata **out, json_t **updates, vb_arena *arena,
                          const vb_metadata *base, vb_edit_fn edit, void *context, vb_error *error);

/* Commits a change of the metadata alone, calling `edit` again after each lost race. */
vb_status vb_commit_edit(vb_iceberg_table *table, vb_edit_fn edit, void *context, const vb_run *run,
                         vb_error *error);

#endif
