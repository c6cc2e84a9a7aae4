/* Writes a commit's manifests, and remembers them so that none is left behind. */
#ifndef VB_ICEBERG_COMMIT_MANIFEST_OUTPUT_H
#define VB_ICEBERG_COMMIT_MANIFEST_OUTPUT_H

#include "iceberg/commit/commit.h"

typedef struct vb_manifest_output {
    vb_arena *arena; /* lasts for the commit */
    vb_io *io;
    vb_io_batch *files; /* takes the manifests */
    int64_t snapshot_id;
    const vb_metadata *metadata; /* that the current attempt builds on */
    vb_name_list written;
} vb_manifest_output;

/* Gathers entries of one content and spec into manifests of about the table's target size. Start
 * with the first four members set, and release `scratch` at the end. */
typedef struct vb_manifest_series {
    vb_manifest_output *output;
    vb_manifests *manifests; /* appended to, in the output's arena */
    vb_manifest_content content;
    int32_t spec_id;
    vb_arena scratch;
    vb_manifest_writer *writer;
    int64_t target_size;
} vb_manifest_series;

vb_status vb_manifest_series_add(vb_manifest_series *series, const vb_manifest_entry *entry,
                                 vb_error *error);

/* Writes what has been gathered, if anything. */
vb_status vb_manifest_series_flush(vb_manifest_series *series, vb_error *error);

/* The table's `commit.manifest.target-size-bytes`. */
vb_status vb_manifest_target_size(int64_t *out, const vb_metadata *metadata, vb_error *error);

/* Visits the entries of one of the table's manifests, read so that they can be written again. */
vb_status vb_manifest_visit_whole(vb_io *io, const vb_metadata *metadata,
                                  const vb_manifest *manifest, vb_manifest_entry_fn visit,
                                  void *context, vb_error *error);

/* Removes the manifests that were written but are not in `kept`, as far as it can. */
void vb_manifest_output_clean(const vb_manifest_output *output, const vb_manifests *kept);

#endif
