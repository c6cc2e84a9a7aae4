/* Handles that reach only some of a table's rows and columns, for a program that acts for others.
 */
#ifndef VECBERG_ACCESS_H
#define VECBERG_ACCESS_H

#include <vecberg/table.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Names are those of the table's current schema, also in a read of the past. */
typedef struct vb_restriction {
    vb_filter row_filter; /* none: all rows. It may read columns that are not allowed. */
    vb_names columns;     /* top-level, spelled exactly; none: all */
    /* With a row filter: may read other snapshots than the latest of main. There a row is allowed
     * if it matched then, even if it has since been deleted or given to another. */
    bool allows_past;
} vb_restriction;

/* A handle that shares the snapshot and the caches of `table`, so it is cheap enough to make for
 * each request. Close it with vb_table_close, before or after `table`.
 *
 * It can search, scan, refresh, and give the schema, description and history. A column that is not
 * allowed seems not to exist. Reports and errors tell nothing of files or of other rows.
 *
 * It can append, delete and update by a SET list; and if all columns are allowed, upsert, overwrite
 * and update by a function. These touch only rows that match, and may write only such rows. Its
 * scans set no bases, so give `based_on`. Its idempotency keys are its restriction's own.
 *
 * Every other call is VB_DENIED. */
VB_API vb_status vb_table_restrict(vb_table **out, vb_table *table,
                                   const vb_restriction *restriction, vb_error *error);

/* Makes a handle as if it had just been loaded, but keeps its caches: it moves to the latest
 * commit, and forgets the scans and commits by which it judges conflicts. So one handle can serve
 * writers in turn. Nothing else may be using it, and no stream of it may be open. */
VB_API vb_status vb_table_renew(vb_table *table, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
