/* The live entries of one manifest, in memory. Manifests never change, so the plans of successive
 * snapshots share them. */
#ifndef VB_ICEBERG_SCAN_MANIFEST_FILES_H
#define VB_ICEBERG_SCAN_MANIFEST_FILES_H

#include "base/shared.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/spec/partition.h"

typedef struct vb_manifest_files {
    vb_shared shared;
    vb_manifest_entries entries;
    /* What the entries inherit from the manifest list; an upgrade to version 3 adds row ids. */
    int64_t sequence_number;
    int64_t first_row_id;
} vb_manifest_files;

/* With one reference. */
vb_status vb_manifest_files_load(vb_manifest_files **out, vb_io *io, const vb_manifest *manifest,
                                 const vb_partition_spec *spec, vb_error *error);

/* Another reference, if reading `manifest`, which has the same path, would give the same entries.
 * Otherwise NULL. */
vb_manifest_files *vb_manifest_files_share(vb_manifest_files *files, const vb_manifest *manifest);

#endif
