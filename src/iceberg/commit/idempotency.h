/* Idempotency keys make a write safe to repeat. A key is stored in its snapshot's summary, with a
 * digest of the input, and counts for the branches that descend from that snapshot. */
#ifndef VB_ICEBERG_COMMIT_IDEMPOTENCY_H
#define VB_ICEBERG_COMMIT_IDEMPOTENCY_H

#include "column/column.h"
#include "iceberg/spec/metadata.h"

/* All zero is a write with no key. Set `key`, then describe the input; without a key that is free.
 */
typedef struct vb_idempotency {
    const char *key;
    uint64_t digest;
} vb_idempotency;

/* Starts each step of a write, and adds its arguments: the kind, a filter, a parameter. */
void vb_idempotency_add_text(vb_idempotency *idempotency, const char *text);
void vb_idempotency_add_bytes(vb_idempotency *idempotency, vb_bytes bytes);

/* Adds rows that the caller gave, in the table's schema. Their order, their division into batches
 * and columns that are null make no difference. */
vb_status vb_idempotency_add_rows(vb_idempotency *idempotency, const vb_column *rows,
                                  vb_error *error);

/* The snapshot of `branch` that was committed with the key, or VB_NO_SNAPSHOT. The same key with
 * other input is VB_INVALID_INPUT. */
vb_status vb_idempotency_find(int64_t *snapshot_id, const vb_metadata *metadata, const char *branch,
                              const vb_idempotency *idempotency, vb_error *error);

vb_status vb_idempotency_record(vb_properties *summary, vb_arena *arena,
                                const vb_idempotency *idempotency, vb_error *error);

/* Adds the removal of the keys in table properties that no longer hold for `branch`, as it has been
 * rolled back or removed. They would seem to hold again once its history was newer than they are.
 */
vb_status vb_idempotency_forget(vb_properties *changes, vb_arena *arena,
                                const vb_metadata *metadata, const char *branch, vb_error *error);

typedef bool (*vb_expires_fn)(void *context, const vb_snapshot *snapshot);

/* For expiry: adds the changes of table properties that keep the keys younger than five days which
 * it would put out of a branch's reach, and that drop those which have since grown older. */
vb_status vb_idempotency_preserve(vb_properties *changes, vb_arena *arena,
                                  const vb_metadata *metadata, vb_expires_fn expires, void *context,
                                  vb_error *error);

#endif
