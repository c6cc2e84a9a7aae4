/* The snapshot that one attempt at a commit adds. */
#ifndef VB_ICEBERG_COMMIT_NEW_SNAPSHOT_H
#define VB_ICEBERG_COMMIT_NEW_SNAPSHOT_H

#include "iceberg/commit/manifests.h"

/* In the attempt's arena. All zero until it is written. */
typedef struct vb_new_snapshot {
    vb_manifests manifests;
    const char *manifest_list; /* set also after a failure, if the file may exist */
} vb_new_snapshot;

/* Writes the snapshot's manifests and their list, and appends the updates that make it the head of
 * the change's branch. `number` counts the attempts from 1. */
vb_status vb_new_snapshot_write(vb_new_snapshot *out, json_t *updates, vb_manifest_draft *draft,
                                const vb_attempt *attempt, int64_t number, vb_error *error);

#endif
