/* Vector indexes. An index only proposes candidates: losing it costs time, never rows. */
#ifndef VECBERG_INDEX_H
#define VECBERG_INDEX_H

#include <vecberg/write.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vb_index_options {
    const char *column; /* NULL: the only declared vector column */
    const char *metric; /* "l2", "cosine" or "dot"; NULL: the column's, which is "l2" at first */
    /* No segment spans partitions, so a filter on the partition skips whole segments, and
     * dropping a partition drops its segments. Searches of all partitions become slower. */
    bool by_partition;
    vb_run run;
} vb_index_options;

/* Builds an index over the current snapshot and binds it in one commit, replacing any that the
 * column had. A list of floats that was not yet declared as a vector column becomes one. Later
 * appends keep the index up to date. `out` and `options` may be NULL. */
VB_API vb_status vb_table_create_index(vb_commit_result *out, vb_table *table,
                                       const vb_index_options *options, vb_error *error);

/* Removes the index of `column`, or of the only vector column if that is NULL, from every snapshot
 * and branch. The column keeps its metric. The files go once their snapshots have expired. */
VB_API vb_status vb_table_drop_index(vb_table *table, const char *column, vb_error *error);

/* Reports are JSON arrays, freed with vb_free.
 *
 * An object for each index: column, metric, dimension, snapshot_id, index_version, files,
 * covered_files, rows, covered_rows, lag_seconds (since the oldest uncovered file was added),
 * segments, deltas, stale_segments, dead_rows, skipped_vectors, bytes, reasons [why files are not
 * covered] and, of the whole table, unreferenced_blobs and unreferenced_bytes. `at` may be NULL. */
VB_API vb_status vb_table_index_status(char **json, vb_table *table, const vb_read_at *at,
                                       vb_error *error);

typedef struct vb_check_options {
    const char *column;   /* NULL: each index, or with `queries` the only vector column */
    const float *queries; /* NULL: the table's own rows, which do not count as their neighbours */
    size_t query_count;   /* without `queries`, 0 means 200 */
    size_t dimension;
    size_t k;             /* 0: 10 */
    double recall;        /* that the searches ask for; 0: 0.95 */
    const char *group_by; /* a column; NULL: the partition */
    double fail_below;    /* 0: 0.9 */
    bool dry_run;         /* marks nothing stale */
    vb_run run;
} vb_check_options;

/* Measures recall against exact search at the latest snapshot, and marks the segments of what fails
 * stale: they are scanned until vb_table_optimize rebuilds them. An object for each index, then for
 * each of its groups: column, metric, snapshot_id, index_version, k, group (null for the whole),
 * neighbours (the true ones that lie in it), recall, passed and marked_stale (a count of segments).
 * A group fails only if chance cannot explain its misses. `options` may be NULL. */
VB_API vb_status vb_table_check_index(char **json, vb_table *table, const vb_check_options *options,
                                      vb_error *error);

typedef struct vb_optimize_options {
    const char *branch; /* NULL: main */
    bool dry_run;
    /* Rewrites every file that has deleted rows, and trains and builds each index afresh. Once the
     * earlier snapshots have expired and the orphans are deleted, nothing of those rows is left. */
    bool purge_deleted;
    bool index_only;   /* leaves the data files alone */
    bool keep_garbage; /* deletes no index file */
    vb_run run;
} vb_optimize_options;

/* Does whatever is due: compacts data files; indexes what is uncovered; merges, rewrites and
 * retrains; and deletes index files that nothing has reached for three days. An object for each
 * step: action, column (or null), reason, files, rows and snapshot_id (or null). `options` may be
 * NULL. */
VB_API vb_status vb_table_optimize(char **json, vb_table *table, const vb_optimize_options *options,
                                   vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
