/* Deleting what a table no longer needs, its index's files included. Each call works on the table's
 * latest version, stays within its own folders, deletes nothing if any of its metadata cannot be
 * read, and is refused if other tables may use its files, as when `gc.enabled` is false. Reports
 * are JSON, freed with vb_free. Options may be NULL.
 *
 * `older_than` is an age, such as `30d` (units: ms, s, m, h, d, w), or ISO 8601 with a zone. */
#ifndef VECBERG_MAINTAIN_H
#define VECBERG_MAINTAIN_H

#include <vecberg/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What is not set comes from the table's `history.expire.*` properties: by default five days and
 * one snapshot. A branch's own limits come before both. */
typedef struct vb_expire_options {
    const char *older_than;
    int64_t retain_last; /* snapshots of each branch, however old */
    /* Instead of the two above: exactly these. */
    const int64_t *snapshot_ids;
    size_t snapshot_id_count;
    bool dry_run;
    vb_run run;
} vb_expire_options;

/* Removes old snapshots and refs, and deletes the files that only they have reached. The report is
 * an object: table, dry_run, snapshot_ids, refs [names] and files [paths]. */
VB_API vb_status vb_table_expire(char **json, vb_table *table, const vb_expire_options *options,
                                 vb_error *error);

typedef struct vb_orphans_options {
    const char *older_than; /* NULL: three days. Younger files may be a running writer's */
    bool remove;
    /* Allows a shorter age, and folders that hold a table which is not in the catalog. */
    bool force;
    bool dry_run;
    vb_run run;
} vb_orphans_options;

/* Finds the files that nothing reaches, and with `remove` deletes those that are old enough. The
 * report is an array, by path: path, bytes, modified_at, too_young and deleted. */
VB_API vb_status vb_table_orphans(char **json, vb_table *table, const vb_orphans_options *options,
                                  vb_error *error);

typedef struct vb_drop_options {
    bool purge; /* deletes its files too */
    bool dry_run;
    vb_run run;
} vb_drop_options;

/* Removes a table from the catalog. The report is an object: table, dry_run and files [paths]. */
VB_API vb_status vb_catalog_drop_table(char **json, vb_catalog *catalog, const char *name,
                                       const vb_drop_options *options, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
