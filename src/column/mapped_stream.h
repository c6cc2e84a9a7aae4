/* A stream that passes each batch of another through a function. */
#ifndef VB_COLUMN_MAPPED_STREAM_H
#define VB_COLUMN_MAPPED_STREAM_H

#include "column/batch.h"

/* Checks the latest batch of `source`, or replaces its rows with others of the same number. */
typedef vb_status (*vb_map_fn)(void *context, vb_batch *batch, const vb_stream *source,
                               vb_error *error);

/* Takes `source`, also on failure, and keeps its `locate`. Borrows `schema`, that of the result,
 * and `context`. */
vb_status vb_stream_map(vb_stream **out, vb_stream *source, const vb_field *schema, vb_map_fn map,
                        void *context, vb_error *error);

#endif
