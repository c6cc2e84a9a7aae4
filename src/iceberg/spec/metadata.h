/* One version of a table's metadata, in format version 1, 2 or 3. It is immutable and
 * reference-counted, so threads may share it; all that it gives out lives as long as it does. */
#ifndef VB_ICEBERG_SPEC_METADATA_H
#define VB_ICEBERG_SPEC_METADATA_H

#include "iceberg/spec/partition.h"
#include "iceberg/spec/snapshot.h"
#include "io/io.h"

/* In the metadata folder of a table that has no catalog: names the current metadata file. */
#define VB_VERSION_HINT "version-hint.text"

typedef struct vb_log_entry {
    int64_t timestamp_ms;
    int64_t snapshot_id; /* in the snapshot log */
    const char *file;    /* in the metadata log */
    vb_bytes text;       /* as stored */
} vb_log_entry;

typedef VB_LIST(vb_log_entry) vb_log_entries;

typedef struct vb_metadata {
    const char *file; /* where it is stored; "" while a REST catalog has it staged */
    int format_version;
    const char *uuid;     /* "" in early version 1 tables */
    const char *location; /* with no slash at the end */
    int64_t last_sequence_number;
    int64_t last_updated_ms;
    int32_t last_column_id;
    int32_t last_partition_id;
    int64_t next_row_id; /* 0 before version 3 */
    vb_properties properties;

    const vb_schema *schema; /* the current one */
    const vb_schema *schemas;
    size_t schema_count;
    const vb_partition_spec *spec; /* the one that writers use */
    const vb_partition_spec *specs;
    size_t spec_count;

    const vb_snapshot *current; /* the head of `main`, or NULL */
    const vb_snapshot *const *snapshots;
    size_t snapshot_count;
    const vb_ref *refs; /* with `main`, if it has a snapshot */
    size_t ref_count;
    vb_log_entries snapshot_log;
    vb_log_entries metadata_log;
} vb_metadata;

/* Reads a metadata file, plain or gzipped. What has not changed since `previous`, which may be
 * NULL, is shared with it instead of being parsed again. */
vb_status vb_metadata_load(const vb_metadata **out, vb_io *io, const char *file,
                           const vb_metadata *previous, vb_error *error);

/* The same from JSON text. It takes the contents of `text`, also on failure. */
vb_status vb_metadata_parse(const vb_metadata **out, vb_buffer *text, const char *file,
                            const vb_metadata *previous, vb_error *error);

const vb_metadata *vb_metadata_retain(const vb_metadata *metadata);

/* Accepts NULL. */
void vb_metadata_release(const vb_metadata *metadata);

/* Keeps it alive until `arena` is released. False if memory has run out. */
bool vb_metadata_hold(vb_arena *arena, const vb_metadata *metadata);

/* The same, but it takes the caller's reference, also on failure. */
bool vb_metadata_give(vb_arena *arena, const vb_metadata *metadata);

/* The number in a name such as `00007-<uuid>.metadata.json` or `v7.metadata.json`; else 0. */
uint64_t vb_metadata_file_version(const char *file);

/* The whole document. */
vb_bytes vb_metadata_text(const vb_metadata *metadata);

/* A top-level member other than the snapshots and the two logs, or NULL. Not to be changed. */
const json_t *vb_metadata_member(const vb_metadata *metadata, const char *name);

/* Each is NULL if there is none. */
const vb_snapshot *vb_metadata_snapshot(const vb_metadata *metadata, int64_t id);
const vb_schema *vb_metadata_schema(const vb_metadata *metadata, int32_t id);
const vb_partition_spec *vb_metadata_spec(const vb_metadata *metadata, int32_t id);
const vb_ref *vb_metadata_ref(const vb_metadata *metadata, const char *name);

/* The snapshot that a ref points to, or NULL. A NULL `name` means `main`. */
const vb_snapshot *vb_metadata_head(const vb_metadata *metadata, const char *name);

/* NULL if it has no parent, or that has expired. A walk through parents always ends. */
const vb_snapshot *vb_metadata_parent(const vb_metadata *metadata, const vb_snapshot *snapshot);

/* Whether `ancestor_id` is `snapshot`, which may be NULL, or is reached through its parents. */
bool vb_metadata_descends(const vb_metadata *metadata, const vb_snapshot *snapshot,
                          int64_t ancestor_id);

/* Which state of a table to read. At most one is set; all zero is the present. */
typedef struct vb_snapshot_choice {
    bool by_id;
    int64_t snapshot_id;
    bool by_time;
    int64_t as_of_ms;
    const char *ref;
} vb_snapshot_choice;

/* Gives the snapshot, NULL for an empty table, and the schema to read it in: the current one for
 * a branch, else the snapshot's own. A snapshot or ref that does not exist is VB_NOT_FOUND, as is
 * a time before the retained history or in a gap that expiry has left in it. */
vb_status vb_metadata_resolve(const vb_snapshot **snapshot, const vb_schema **schema,
                              const vb_metadata *metadata, const vb_snapshot_choice *choice,
                              vb_error *error);

/* Where new data files, and new manifests and metadata files, go. NULL if memory has run out. */
const char *vb_metadata_data_folder(vb_arena *arena, const vb_metadata *metadata);
const char *vb_metadata_folder(vb_arena *arena, const vb_metadata *metadata);

#endif
