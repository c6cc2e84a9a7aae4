/* Manifests and manifest lists, of format versions 1 to 3. They are read by field id, whatever the
 * version and the writer, and what is read can be written again without loss. */
#ifndef VB_ICEBERG_SPEC_MANIFEST_H
#define VB_ICEBERG_SPEC_MANIFEST_H

#include "iceberg/spec/data_file.h"
#include "iceberg/spec/snapshot.h"
#include "io/io.h"

typedef enum vb_manifest_content {
    VB_MANIFEST_DATA = 0,
    VB_MANIFEST_DELETES = 1,
} vb_manifest_content;

/* The values of one partition field within a manifest. */
typedef struct vb_partition_summary {
    bool contains_null;
    int contains_nan; /* 0, 1 or VB_ABSENT */
    vb_bytes lower;   /* single values; `data` is NULL if all values are null or NaN */
    vb_bytes upper;
} vb_partition_summary;

/* An entry of a manifest list. Version 1 has sequence numbers of 0, and may lack the counts. */
typedef struct vb_manifest {
    const char *path;
    int64_t size;
    int32_t spec_id;
    vb_manifest_content content;
    int64_t sequence_number;     /* VB_ABSENT until a manifest list assigns it */
    int64_t min_sequence_number; /* of its live files; VB_ABSENT if all of them inherit theirs */
    int64_t added_snapshot_id;
    int32_t added_files;
    int32_t existing_files;
    int32_t deleted_files;
    int64_t added_rows;
    int64_t existing_rows;
    int64_t deleted_rows;
    const vb_partition_summary *partitions; /* one for each field of the spec, or NULL */
    size_t partition_count;
    vb_bytes key_metadata; /* `data` is set if the manifest is encrypted */
    int64_t first_row_id;  /* v3, or VB_ABSENT */
} vb_manifest;

typedef VB_LIST(vb_manifest) vb_manifests;

/* What is known of the field at `position` in the manifest's spec; `field` is that child of the
 * partition type. A summary has no counts, so each is 0 or unknown. Borrows from `manifest`. */
vb_bounds vb_manifest_partition_bounds(const vb_manifest *manifest, size_t position,
                                       const vb_field *field);

/* ---- Manifest lists ---- */

/* Appends the list's manifests to `out`. */
vb_status vb_manifest_list_read(vb_manifests *out, vb_arena *arena, vb_io *io, const char *path,
                                vb_error *error);

/* Stands in for a list's entry, for a manifest that a version 1 snapshot names directly. */
vb_status vb_manifest_describe(vb_manifest *out, vb_arena *arena, vb_io *io, const char *path,
                               int64_t snapshot_id, vb_error *error);

/* Appends the manifests of `snapshot`, which may be NULL, in either way that it names them. */
vb_status vb_snapshot_manifests(vb_manifests *out, vb_arena *arena, vb_io *io,
                                const vb_snapshot *snapshot, vb_error *error);

typedef struct vb_manifest_list_header {
    int format_version;
    int64_t snapshot_id;
    int64_t parent_snapshot_id; /* or VB_ABSENT */
    int64_t sequence_number;    /* ignored in v1 */
    int64_t first_row_id;       /* v3: the table's `next-row-id` */
} vb_manifest_list_header;

/* Writes and syncs a list. Absent sequence numbers become the snapshot's, and in v3 data manifests
 * without a first row id are given one; `manifests` itself is not changed, so a retry can use it
 * again. `assigned_rows`, which may be NULL, is the snapshot's `added-rows`. From v2 on the counts
 * are required: see vb_manifest_count. */
vb_status vb_manifest_list_write(int64_t *assigned_rows, vb_io *io, const char *path,
                                 const vb_manifest_list_header *header,
                                 const vb_manifest *manifests, size_t count, vb_error *error);

/* ---- Reading manifests ---- */

typedef enum vb_entry_status {
    VB_ENTRY_EXISTING = 0,
    VB_ENTRY_ADDED = 1,
    VB_ENTRY_DELETED = 2,
} vb_entry_status;

/* When read, the snapshot id and the sequence number are always set, by inheritance if need be. */
typedef struct vb_manifest_entry {
    vb_entry_status status;
    int64_t snapshot_id;          /* that added the file, or that deleted it */
    int64_t sequence_number;      /* of the data: deletes are compared with this one */
    int64_t file_sequence_number; /* of the commit that added the file; early v2 may lack it */
    vb_data_file file;
} vb_manifest_entry;

typedef VB_LIST(vb_manifest_entry) vb_manifest_entries;

/* All zero but the type reads everything, which is what an entry needs to be written again. */
typedef struct vb_manifest_read_options {
    /* A struct with a child for each field of the manifest's spec, matched by id. Values are
     * promoted to its types. NULL: partitions are not read. */
    const vb_field *partition_type;
    bool live_only;            /* leaves out deleted entries */
    bool select_metrics;       /* reads the metrics of `metric_ids` only, which may be none */
    const int32_t *metric_ids; /* few: they are searched one by one */
    size_t metric_id_count;
} vb_manifest_read_options;

/* `entry` holds only for the call; keep it with vb_data_file_copy. */
typedef vb_status (*vb_manifest_entry_fn)(void *context, const vb_manifest_entry *entry,
                                          vb_error *error);

/* Visits the entries in order, holding only the file and one block in memory. */
vb_status vb_manifest_visit(vb_io *io, const vb_manifest *manifest,
                            const vb_manifest_read_options *options, vb_manifest_entry_fn visit,
                            void *context, vb_error *error);

/* Appends the entries to `out`. */
vb_status vb_manifest_read(vb_manifest_entries *out, vb_arena *arena, vb_io *io,
                           const vb_manifest *manifest, const vb_manifest_read_options *options,
                           vb_error *error);

/* Fills in the counts of files and rows by reading the manifest, if any is absent. */
vb_status vb_manifest_count(vb_manifest *manifest, vb_io *io, vb_error *error);

/* ---- Writing manifests ---- */

typedef struct vb_manifest_header {
    int format_version;
    vb_manifest_content content;
    int64_t snapshot_id; /* of the commit that will add the manifest */
    int32_t schema_id;
    const char *schema_json; /* the table's schema */
    int32_t spec_id;
    const char *spec_fields_json; /* the array of the spec's fields */
    const vb_field *partition_type;
} vb_manifest_header;

typedef struct vb_manifest_writer vb_manifest_writer;

/* A writer that gathers entries in memory and is released with `arena`. It borrows what `header`
 * points to. */
vb_status vb_manifest_writer_new(vb_manifest_writer **out, vb_arena *arena,
                                 const vb_manifest_header *header, vb_error *error);

/* Writes an entry as it is given; the writer keeps nothing of it. Added and deleted entries get
 * the header's snapshot id. Only an added entry may have absent sequence numbers, which it then
 * inherits, so that its manifest serves every attempt of a commit. */
vb_status vb_manifest_writer_add(vb_manifest_writer *writer, const vb_manifest_entry *entry,
                                 vb_error *error);

/* Roughly the size that the file has reached. */
size_t vb_manifest_writer_size(const vb_manifest_writer *writer);

/* Writes and syncs the file, once. `out` lives in `arena`, and needs nothing of the writer. */
vb_status vb_manifest_writer_finish(vb_manifest *out, vb_arena *arena, vb_manifest_writer *writer,
                                    vb_io *io, const char *path, vb_error *error);

#endif
