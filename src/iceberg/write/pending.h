/* The steps of one commit, and what they come to on a snapshot. Each step sees those before it. On
 * another snapshot they are replayed, reading and writing only what the difference calls for. */
#ifndef VB_ICEBERG_WRITE_PENDING_H
#define VB_ICEBERG_WRITE_PENDING_H

#include "iceberg/write/picks.h"

/* Makes the rows that take the place of `removed`, which it takes, also on failure. */
typedef vb_status (*vb_replace_fn)(vb_stream **out, void *context, vb_stream *removed,
                                   vb_error *error);

/* Removes rows, then adds rows. All that it points to must last as long as the write. */
typedef struct vb_step {
    bool removes;
    const vb_expr *filter; /* the rows to remove */
    bool rewrites;         /* their files, instead of writing position deletes */
    vb_data_files files;   /* to add, from vb_pending_write */
    /* Optional: makes `files`, again whenever a replay removes other rows. */
    vb_replace_fn replace;
    void *context;
    const vb_field *replace_columns; /* those that it is given */
} vb_step;

/* For one thread at a time. After a failure it can only be released. */
typedef struct vb_pending vb_pending;

/* Borrows what `options` points to. Releasing `arena` removes all files that were not kept. */
vb_status vb_pending_new(vb_pending **out, vb_arena *arena, const vb_data_writer_options *options,
                         vb_error *error);

/* Writes the files of a step. Takes `rows`, also on failure. */
vb_status vb_pending_write(vb_data_files *out, vb_pending *pending, vb_stream *rows,
                           vb_error *error);

/* Replays the steps on `plan`, which it retains, and which has all files of its snapshot and the
 * write's schema. A write needs a plan before its first step that removes rows. */
vb_status vb_pending_rebase(vb_pending *pending, const vb_plan *plan, vb_error *error);

/* NULL until it has been given one. */
const vb_plan *vb_pending_plan(const vb_pending *pending);

/* All rows of the files that the steps add. Holds until its next change. */
const vb_picks *vb_pending_new_rows(const vb_pending *pending);

vb_status vb_pending_add(vb_pending *pending, const vb_step *step, vb_error *error);

/* Holds until its next change. */
typedef struct vb_pending_result {
    vb_data_files added;
    vb_data_files removed;
    int64_t added_rows; /* by the steps: rows that only move to another file are in neither count */
    int64_t removed_rows;
} vb_pending_result;

/* Writes the delete files and rewritten files that the steps come to. */
vb_status vb_pending_settle(vb_pending_result *out, vb_pending *pending, vb_error *error);

/* The latest result has been committed, or may have been, so its files stay. */
void vb_pending_keep(vb_pending *pending);

#endif
