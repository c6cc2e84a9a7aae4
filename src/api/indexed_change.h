/* A change of a table's rows or files, composed with its indexes. */
#ifndef VB_API_INDEXED_CHANGE_H
#define VB_API_INDEXED_CHANGE_H

#include "vector/definition.h"
#include "vector/index_writer.h"

typedef struct vb_indexed_change {
    vb_change change;
    vb_vector_definitions vectors;
    vb_index_writer *index;
    vb_data_writer_options writing; /* for the change's data files */
} vb_indexed_change;

/* `out` must stay where it is. It lives in `arena`, and borrows the other arguments. */
vb_status vb_indexed_change_begin(vb_indexed_change *out, vb_arena *arena, vb_io *io,
                                  const vb_metadata *metadata, const char *branch,
                                  const vb_run *run, vb_error *error);

/* As vb_commit, with `participant` before the index writer. `kept` tells whether the change's files
 * must stay, and is set also on failure. */
vb_status vb_indexed_change_commit(vb_commit_outcome *out, bool *kept, vb_indexed_change *change,
                                   vb_iceberg_table *table, vb_participant participant,
                                   vb_error *error);

#endif
