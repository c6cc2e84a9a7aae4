/* Rows that take columns from files of vectors. */
#ifndef VB_INGEST_ATTACH_H
#define VB_INGEST_ATTACH_H

#include "column/batch.h"
#include "ingest/input.h"

typedef struct vb_attachment {
    const char *column;
    vb_input *input; /* has one vector for each row */
} vb_attachment;

/* Takes `rows`, also on failure; if it is NULL or has no columns, the vectors are the only ones.
 * There is at least one attachment, and their inputs are borrowed. */
vb_status vb_attach_vectors(vb_stream **out, vb_stream *rows, const vb_attachment *attachments,
                            size_t count, vb_error *error);

#endif
