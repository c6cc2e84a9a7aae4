/* Compaction, composed with the table's indexes. */
#ifndef VB_API_COMPACT_H
#define VB_API_COMPACT_H

#include "api/handle.h"
#include "api/indexed_change.h"
#include "iceberg/maintain/compact.h"

typedef struct vb_compact_request {
    const char *branch; /* NULL: main */
    vb_filter filter;   /* optional: only files that may hold a matching row */
    bool purge_deletes; /* rewrite every file that holds a deleted row */
    bool dry_run;
    const vb_run *run;
} vb_compact_request;

/* Refreshes the handle and compacts the branch's head in one commit, which indexes the new files.
 * Not to be called within a write. `report` is a new reference to an object: snapshot_id (or null),
 * rewritten_files, of which files_with_deletes, files_with_slow_vectors and small_files;
 * rewritten_bytes, purged_rows, removed_delete_files, and, null in a dry run, added_files and
 * added_bytes. */
vb_status vb_compact(json_t **report, vb_table *table, const vb_compact_request *request,
                     vb_error *error);

/* Within a write: commits tasks that have all run. `kept` is as in vb_indexed_change_commit. */
vb_status vb_compaction_commit(vb_commit_outcome *out, bool *kept, vb_table *table,
                               vb_indexed_change *change, vb_compaction *compaction,
                               vb_error *error);

#endif
