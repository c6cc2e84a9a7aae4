/* What the blobs of an index say of themselves in a Puffin footer. Snapshots name their blobs, and
 * not the reverse, so a blob has no snapshot of its own. */
#ifndef VB_VECTOR_INDEX_BLOB_H
#define VB_VECTOR_INDEX_BLOB_H

#include "vector/definition.h"
#include "vector/store.h"

/* Ends a blob that began at the writer's last vb_puffin_begin_blob. */
vb_status vb_index_blob_end(vb_blob_ref *out, vb_puffin_writer *puffin, const char *type,
                            int version, const vb_vector_definition *definition, vb_error *error);

/* Ends a file with a blob that is always read whole. */
vb_status vb_index_blob_finish_file(vb_blob_ref *out, vb_puffin_writer *puffin, const char *type,
                                    int version, const vb_vector_definition *definition,
                                    const vb_buffer *bytes, vb_error *error);

#endif
