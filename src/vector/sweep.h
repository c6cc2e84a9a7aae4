/* The index files that nothing reaches. `iceberg/` leaves their hidden folder alone. */
#ifndef VB_VECTOR_SWEEP_H
#define VB_VECTOR_SWEEP_H

#include "iceberg/spec/metadata.h"

typedef VB_LIST(vb_file_info) vb_index_files;

/* Appends every index file of the table, and no file of another kind. */
vb_status vb_index_files_list(vb_index_files *out, vb_arena *arena, vb_io *io,
                              const vb_metadata *metadata, vb_error *error);

/* Appends those that no retained snapshot reaches, nor the binding in the table's properties. Young
 * ones may belong to a commit that is under way, so the caller must apply the grace period. It
 * fails, rather than guess, if a root that might be sound cannot be read. */
vb_status vb_index_garbage(vb_index_files *out, vb_arena *arena, vb_io *io,
                           const vb_metadata *metadata, vb_error *error);

#endif
