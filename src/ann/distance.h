/* Distances from one query, for the loops of this folder. */
#ifndef VB_ANN_DISTANCE_H
#define VB_ANN_DISTANCE_H

#include "ann/kernels/kernels.h"
#include "ann/metric.h"

typedef struct vb_ruler {
    const vb_kernels *kernels;
    vb_metric metric;
    const float *query;
    size_t dimension;
    float square; /* of the query, under cosine */
} vb_ruler;

vb_ruler vb_ruler_from(vb_metric metric, const float *query, size_t dimension);

/* One of vb_distances, prefetching a row's worth from `ahead`. */
float vb_ruler_measure(const vb_ruler *ruler, const void *row, const void *ahead);

/* A vector's length, even where its square is beyond a float. */
double vb_length(const void *vector, size_t dimension);

#endif
