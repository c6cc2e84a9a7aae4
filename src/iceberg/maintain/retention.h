/* Decides which snapshots and refs expire, by the policy of the table specification. */
#ifndef VB_ICEBERG_MAINTAIN_RETENTION_H
#define VB_ICEBERG_MAINTAIN_RETENTION_H

#include "iceberg/spec/metadata.h"

/* What is not set comes from the table's `history.expire.*` properties. A branch's own limits come
 * before both. */
typedef struct vb_retention {
    int64_t now_ms;
    bool has_cutoff;
    int64_t cutoff_ms;   /* snapshots made before it are old */
    int64_t retain_last; /* of each branch; 0: not set */
    /* If there are any, exactly these expire. */
    const int64_t *snapshot_ids;
    size_t snapshot_id_count;
} vb_retention;

/* Appends the updates that expire them, and that keep their young idempotency keys. */
vb_status vb_retention_apply(json_t *updates, vb_arena *arena, const vb_metadata *metadata,
                             const vb_retention *retention, vb_error *error);

#endif
