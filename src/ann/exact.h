/* The k nearest rows of a stream, for one query or many. Distances are those of vb_distances, and
 * equal distances are ordered by id, so the result does not depend on the order of the stream. */
#ifndef VB_ANN_EXACT_H
#define VB_ANN_EXACT_H

#include "ann/sketch.h"

typedef struct vb_neighbour {
    uint64_t id;
    float distance;
} vb_neighbour;

typedef struct vb_exact_rows {
    const void *vectors; /* `count` vectors of floats, end to end, at any alignment */
    size_t count;
    const uint64_t *ids; /* NULL: row i has the id `first_id` + i */
    uint64_t first_id;
    const uint8_t *mask; /* NULL: all rows; else those whose bit `mask_offset` + i is set */
    size_t mask_offset;
    const vb_sketch *sketch; /* NULL, or of the vectors */
} vb_exact_rows;

/* For one thread at a time: give each worker its own, and offer their results to one. */
typedef struct vb_exact vb_exact;

/* Borrows the usable `queries`, which lie end to end. Takes memory for `k` neighbours a query, so
 * lower `k` to the number of rows first. NULL if memory has run out. */
vb_exact *vb_exact_new(vb_arena *arena, vb_metric metric, size_t dimension, const float *queries,
                       size_t query_count, size_t k);

/* Compares every query with the rows. Unusable rows are skipped. */
void vb_exact_add(vb_exact *exact, const vb_exact_rows *rows);

/* Whether a sketch would make that quicker. */
bool vb_exact_uses_sketches(const vb_exact *exact);

/* Adds a row whose distance to one query is already known. NaN is skipped. */
void vb_exact_offer(vb_exact *exact, size_t query, vb_neighbour neighbour);

/* Sorts one query's neighbours, nearest first, and returns how many there are. Nothing more may be
 * added for that query. */
size_t vb_exact_finish(const vb_neighbour **out, vb_exact *exact, size_t query);

#endif
