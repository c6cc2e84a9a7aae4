/* Snapshots, and the names that refer to them. */
#ifndef VB_ICEBERG_SPEC_SNAPSHOT_H
#define VB_ICEBERG_SPEC_SNAPSHOT_H

#include "iceberg/spec/properties.h"

#define VB_NO_SNAPSHOT INT64_C(-1)
#define VB_MAIN_BRANCH "main"

static inline const char *vb_branch_or_main(const char *branch)
{
    return branch ? branch : VB_MAIN_BRANCH;
}

/* Immutable, and shared by the versions of a table's metadata that hold it. */
typedef struct vb_snapshot {
    int64_t id;
    int64_t parent_id;       /* or VB_NO_SNAPSHOT */
    int64_t sequence_number; /* 0 in version 1 */
    int64_t timestamp_ms;
    int32_t schema_id;            /* or -1 */
    const char *manifest_list;    /* NULL if the snapshot names its manifests itself */
    const char *const *manifests; /* which only early version 1 tables do */
    size_t manifest_count;
    const char *operation; /* "append", "replace", "overwrite" or "delete"; "" if not recorded */
    vb_properties summary; /* with the operation */
    int64_t first_row_id;  /* -1 before version 3 */
    bool encrypted;
    vb_bytes text; /* as stored */
} vb_snapshot;

/* With one reference. Borrows nothing. */
vb_status vb_snapshot_parse(const vb_snapshot **out, vb_bytes text, vb_error *error);
const vb_snapshot *vb_snapshot_retain(const vb_snapshot *snapshot);
void vb_snapshot_release(const vb_snapshot *snapshot);

/* A count in the summary, or -1 if it is missing or not a count. */
int64_t vb_snapshot_count(const vb_snapshot *snapshot, const char *key);

/* A branch or a tag. Each limit is 0 unless it is set. */
typedef struct vb_ref {
    const char *name;
    int64_t snapshot_id;
    bool is_tag;
    int64_t min_snapshots_to_keep;
    int64_t max_snapshot_age_ms;
    int64_t max_ref_age_ms;
} vb_ref;

#endif
