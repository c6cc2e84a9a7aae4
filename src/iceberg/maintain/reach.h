/* Walks from metadata to every file that it reaches, reading each manifest once. */
#ifndef VB_ICEBERG_MAINTAIN_REACH_H
#define VB_ICEBERG_MAINTAIN_REACH_H

#include "base/map.h"
#include "base/run.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/spec/metadata.h"

/* Called from several threads, one at a time, and perhaps again for the same path. */
typedef vb_status (*vb_reach_fn)(void *context, const char *path, vb_error *error);

/* Set the first members; the visitor may change between calls. */
typedef struct vb_reach {
    vb_arena *arena;
    vb_io *io;
    const vb_run *run;
    vb_reach_fn visit;
    void *context;
    bool skips_missing; /* a missing list or manifest reaches nothing, and is no error */

    vb_manifests manifests; /* those found so far, each once */
    vb_map known;
} vb_reach;

/* Visits the statistics files. */
vb_status vb_reach_statistics(vb_reach *reach, const vb_metadata *metadata, vb_error *error);

/* Visits the manifest lists of the snapshots, and those of their manifests that are new to it. */
vb_status vb_reach_snapshots(vb_reach *reach, const vb_snapshot *const *snapshots, size_t count,
                             vb_error *error);

/* Visits the live data and delete files of `count` of the manifests, from `first` on. */
vb_status vb_reach_files(vb_reach *reach, size_t first, size_t count, vb_error *error);

/* Visits all that the metadata reaches. */
vb_status vb_reach_all(vb_reach *reach, const vb_metadata *metadata, vb_error *error);

#endif
