/* Writing rows. Each call is one commit: data and index become visible together, or not at all. */
#ifndef VECBERG_WRITE_H
#define VECBERG_WRITE_H

#include <vecberg/table.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vb_write_options {
    const char *branch; /* NULL: main */
    vb_pairs snapshot_properties;
    vb_run run;
} vb_write_options;

typedef struct vb_commit_result {
    int64_t snapshot_id; /* 0 if there was nothing to commit */
    int64_t added_rows;
    int64_t added_files;
    int64_t retries; /* the races lost before the commit landed */
} vb_commit_result;

/* Appends `rows`, which it takes, also on failure. Columns match by name, in any order and letter
 * case. If another writer commits first, the append is rebased. `out` and `options` may be NULL. */
VB_API vb_status vb_table_append(vb_commit_result *out, vb_table *table,
                                 struct ArrowArrayStream *rows, const vb_write_options *options,
                                 vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
