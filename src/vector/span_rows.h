/* Reads some rows of a span. */
#ifndef VB_VECTOR_SPAN_ROWS_H
#define VB_VECTOR_SPAN_ROWS_H

#include "vector/file_cache.h"

/* The vectors of ascending `rows` of a span, NULL where a row has none. It reads the span whole or
 * only their pages, whichever costs less. */
vb_status vb_file_span_vectors(const float **out, vb_arena *scratch, const vb_cached_file *file,
                               size_t span, const int64_t *rows, size_t count, vb_error *error);

#endif
