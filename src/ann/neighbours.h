/* Some of a segment's rows, taken as queries, and the nearest others to each by their records. */
#ifndef VB_ANN_NEIGHBOURS_H
#define VB_ANN_NEIGHBOURS_H

#include "ann/effort.h"
#include "ann/exact.h"
#include "ann/shelf.h"

typedef struct vb_neighbour_search {
    const vb_ann_model *model;
    const vb_run *run;
    size_t count;     /* of queries */
    size_t width;     /* of each: the dimension, padded */
    float *queries;   /* placed */
    uint32_t *rows;   /* that they were */
    size_t share;     /* of the queries in each task */
    vb_exact **exact; /* for each task */
    float **decoded;
    vb_bytes records; /* being compared */
    uint64_t first_row;
} vb_neighbour_search;

/* `records` has more than VB_CURVE_LARGEST_K rows, and at least `count`. */
vb_status vb_neighbours_start(vb_neighbour_search *search, vb_arena *arena,
                              const vb_ann_model *model, const vb_shelf *records, size_t count,
                              const vb_run *run, vb_error *error);

/* Takes each record once, in order. */
vb_status vb_neighbours_compare(vb_neighbour_search *search, vb_bytes records, vb_error *error);

/* The rows nearest to one query, nearest first. */
void vb_neighbours_finish(uint32_t out[VB_CURVE_LARGEST_K], vb_neighbour_search *search,
                          size_t query);

#endif
