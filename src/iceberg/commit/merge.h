/* Merges the small manifests that a commit inherits, so that their number stays bounded. It follows
 * `commit.manifest-merge.enabled` and `commit.manifest.min-count-to-merge`. */
#ifndef VB_ICEBERG_COMMIT_MERGE_H
#define VB_ICEBERG_COMMIT_MERGE_H

#include "iceberg/commit/manifest_output.h"

/* All zero at the start of a commit. */
typedef struct vb_manifest_merges {
    VB_LIST(struct vb_manifest_merge) made;
    int format_version; /* that they were made for; 0 before the first attempt */
} vb_manifest_merges;

/* Replaces manifests in the list, which lives in `arena`. Only a commit's first attempt merges.
 * Later ones use its results where the inputs are still there, so merging cannot starve a writer.
 */
vb_status vb_manifests_merge(vb_manifests *manifests, vb_arena *arena, vb_manifest_merges *merges,
                             vb_manifest_output *output, vb_error *error);

#endif
