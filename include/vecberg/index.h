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
    vb_run run;
} vb_index_options;

/* Builds an index over the current snapshot and binds it in one commit, replacing any that the
 * column had. A list of floats that was not yet declared as a vector column becomes one. Later
 * appends keep the index up to date. `out` and `options` may be NULL. */
VB_API vb_status vb_table_create_index(vb_commit_result *out, vb_table *table,
                                       const vb_index_options *options, vb_error *error);

/* A JSON array, freed with vb_free, with an object for each index: column, metric, dimension,
 * snapshot_id, index_version, files, covered_files, rows, covered_rows, skipped_vectors, segments,
 * bytes and reasons [why files are not covered]. `at` may be NULL. */
VB_API vb_status vb_table_index_status(char **json, vb_table *table, const vb_read_at *at,
                                       vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
