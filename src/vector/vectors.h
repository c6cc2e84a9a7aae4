/* The vectors of a column of lists, laid end to end as the kernels want them. */
#ifndef VB_VECTOR_VECTORS_H
#define VB_VECTOR_VECTORS_H

#include "ann/metric.h"
#include "column/column.h"

typedef struct vb_vectors {
    const float *values;
    const uint32_t *rows; /* the row of each vector, ascending; NULL if vector i is row i */
    size_t count;
    size_t dimension;
    size_t skipped; /* rows that are not null, yet were left out */
} vb_vectors;

static inline size_t vb_vectors_row(const vb_vectors *vectors, size_t index)
{
    return vectors->rows ? vectors->rows[index] : index;
}

/* The rows of `column` that have `dimension` values, none of them null. As a rule that is all of
 * them, and nothing is copied. */
vb_status vb_vectors_of(vb_vectors *out, vb_arena *arena, const vb_column *column, size_t dimension,
                        vb_error *error);

/* Leaves out those that have no distance under `metric`. */
vb_status vb_vectors_keep_usable(vb_vectors *vectors, vb_arena *arena, vb_metric metric,
                                 vb_error *error);

/* The vector of `row`, or NULL if it has none. */
const float *vb_vectors_find(const vb_vectors *vectors, size_t row);

#endif
