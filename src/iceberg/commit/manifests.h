/* The manifests of a new snapshot: those of the added files, then the parent's, rewritten where
 * they hold a removed file. A commit keeps one draft for all its attempts, so that a lost race
 * costs only the work that the winner has made necessary. */
#ifndef VB_ICEBERG_COMMIT_MANIFESTS_H
#define VB_ICEBERG_COMMIT_MANIFESTS_H

#include "base/map.h"
#include "iceberg/commit/merge.h"
#include "iceberg/commit/summary.h"

/* Start with `output` set and all else zero. */
typedef struct vb_manifest_draft {
    vb_manifest_output output;
    vb_bytes added_identity; /* of the files that `added` was written for */
    vb_manifests added;
    vb_bytes removed_identity; /* of the files that `filtered` was made for */
    vb_map filtered;           /* from the path of a parent's manifest to what has become of it */
    vb_manifest_merges merges;
} vb_manifest_draft;

/* Lists the snapshot's manifests, in the attempt's arena, and counts the files that come and go.
 * It is VB_CONFLICT if a file to be removed is not live in the parent. */
vb_status vb_manifest_draft_build(vb_manifests *out, vb_change_tally *tally,
                                  vb_manifest_draft *draft, const vb_attempt *attempt,
                                  vb_error *error);

#endif
