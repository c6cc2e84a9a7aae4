/* Binds the indexes to a new snapshot. A change to an index is an edit, replayed on the parent's
 * root at each attempt, so that a job which loses a race keeps whatever is still valid. */
#ifndef VB_VECTOR_BINDER_H
#define VB_VECTOR_BINDER_H

#include "iceberg/commit/commit.h"
#include "vector/definition.h"
#include "vector/root.h"

typedef struct vb_index_edit {
    vb_vector_definition definition; /* the edit is void if its generation has been replaced */
    bool creates;                    /* it writes the definition instead */
    bool replaces_model;
    vb_model_entry new_model; /* none if there was no vector to train on */
    vb_name_list inputs;      /* the names of the segments that go */
    vb_segment_entries outputs;
    VB_LIST(vb_pair) stale_marks; /* a segment's name, and why */
} vb_index_edit;

typedef struct vb_index_binder {
    vb_index_edit *edits; /* at most one for a column */
    size_t edit_count;
    bool is_job; /* the commit is for the index's sake, so a changed root makes a snapshot */
    vb_new_files *root_files; /* for the root of the latest attempt, alone */
    const char *known_name;   /* NULL, or of a root that the caller has read already */
    vb_root known_root;
} vb_index_binder;

/* The two functions of a participant, whose context is the binder. */
vb_status vb_index_binder_prepare(void *binder, vb_attempt *attempt, vb_error *error);
void vb_index_binder_abort(void *binder);

#endif
