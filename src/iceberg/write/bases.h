/* What one handle has read and committed. A row's base is the snapshot at which the handle last
 * scanned it; a write that replaces the row depends on its being unchanged since. Threads may share
 * the record. */
#ifndef VB_ICEBERG_WRITE_BASES_H
#define VB_ICEBERG_WRITE_BASES_H

#include "column/batch.h"
#include "expr/expr.h"
#include "iceberg/spec/schema.h"
#include "iceberg/spec/snapshot.h"

enum {
    VB_MAX_REMEMBERED_SCANS = 1024,
    VB_MAX_REMEMBERED_COMMITS = 65536,
};

typedef struct vb_bases vb_bases;

/* NULL if memory has run out. */
vb_bases *vb_bases_new(void);

/* Accepts NULL. */
void vb_bases_release(vb_bases *bases);

/* A scan of the head of a branch. */
typedef struct vb_scan_note {
    const char *branch; /* NULL: main */
    int64_t snapshot_id;
    const vb_filter *filter;
    const vb_schema *schema;
    int64_t limit; /* INT64_MAX if it has none */
} vb_scan_note;

/* `scan`, noting its rows as they are read. Takes `scan`, also on failure, which must keep `bases`
 * alive. Borrows nothing of `note`. */
vb_status vb_bases_watch(vb_stream **out, vb_bases *bases, vb_stream *scan,
                         const vb_scan_note *note, vb_error *error);

/* Notes that the handle has committed `snapshot_id` on `parent_id`. If memory has run out, the
 * commit later counts as another writer's. */
void vb_bases_note_commit(vb_bases *bases, const char *branch, int64_t parent_id,
                          int64_t snapshot_id);

/* Whether the handle has committed that snapshot, and if so on which. */
bool vb_bases_own_commit(int64_t *parent_id, vb_bases *bases, int64_t snapshot_id);

typedef enum vb_read_extent {
    VB_READ_ALL,     /* all rows that match the filter */
    VB_READ_FIRST,   /* the first `row_count` of them, at `read_at` */
    VB_READ_UNKNOWN, /* any rows */
} vb_read_extent;

/* The base of some rows. */
typedef struct vb_base {
    int64_t snapshot_id; /* or VB_NO_SNAPSHOT, for an empty table */
    const vb_expr *filter;
    vb_read_extent extent;
    int64_t row_count;
    int64_t read_at; /* before the handle's own commits moved `snapshot_id` on */
} vb_base;

typedef VB_LIST(vb_base) vb_base_list;

/* Appends, latest first, the scans of `branch` that may matter to a write in `schema`. `filter` is
 * the write's, or NULL if it goes by keys. `arena` keeps them alive. */
vb_status vb_bases_list(vb_base_list *out, vb_arena *arena, vb_bases *bases, const char *branch,
                        const vb_field *schema, const vb_filter *filter, vb_error *error);

#endif
