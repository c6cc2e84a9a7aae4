/* Branches, tags and rollback. Each appends the updates that make its change to `metadata`. */
#ifndef VB_ICEBERG_MAINTAIN_REFS_H
#define VB_ICEBERG_MAINTAIN_REFS_H

#include "iceberg/spec/metadata.h"

/* With `replace`, a ref of that name and kind is moved, and keeps the limits that `ref` leaves
 * unset. */
vb_status vb_refs_create(json_t *updates, const vb_metadata *metadata, const vb_ref *ref,
                         bool replace, vb_error *error);

vb_status vb_refs_remove(json_t *updates, const vb_metadata *metadata, const char *name,
                         bool is_tag, vb_error *error);

/* Fails with VB_CONFLICT unless the branch can move to the snapshot without losing a commit. */
vb_status vb_refs_check_fast_forward(const vb_metadata *metadata, const char *branch,
                                     int64_t snapshot_id, vb_error *error);

/* Moves `branch` to a snapshot, which must be an ancestor of its head unless `anywhere`. */
vb_status vb_refs_roll_back(json_t *updates, const vb_metadata *metadata, const char *branch,
                            int64_t snapshot_id, bool anywhere, vb_error *error);

#endif
