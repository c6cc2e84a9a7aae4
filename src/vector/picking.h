/* The vectors of the rows of one span that are in a scope. */
#ifndef VB_VECTOR_PICKING_H
#define VB_VECTOR_PICKING_H

#include "vector/scope.h"

typedef struct vb_span_place {
    size_t file;
    size_t span;
} vb_span_place;

typedef struct vb_picked {
    const float **vectors;
    uint64_t *ids;
    size_t count;
} vb_picked;

/* After vb_file_span_count. Leaves out rows that have no vector. `whole` is the span, or NULL if
 * that has not been read. The result may live in `scratch`. */
vb_status vb_pick_vectors(vb_picked *out, vb_arena *scratch, const vb_view *view,
                          const vb_scope *scope, vb_span_place place, const vb_column_page *whole,
                          vb_error *error);

#endif
