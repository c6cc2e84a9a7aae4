/* The ways to measure how far apart two vectors are. Smaller is always nearer. */
#ifndef VB_ANN_METRIC_H
#define VB_ANN_METRIC_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* The numbers are stored in index blobs. */
typedef enum vb_metric {
    VB_METRIC_L2 = 0,     /* Euclidean distance, not squared */
    VB_METRIC_COSINE = 1, /* one less the cosine of the angle */
    VB_METRIC_DOT = 2,    /* the inner product, negated */
} vb_metric;

enum {
    VB_MAX_DIMENSION = 65536,
};

/* "l2", "cosine" or "dot". */
const char *vb_metric_name(vb_metric metric);

/* Any other name is VB_INVALID_INPUT. */
vb_status vb_metric_parse(vb_metric *out, const char *name, vb_error *error);

/* The kernels in use: "plain", "avx2", "avx512" or "neon". They are the best that the processor
 * has, unless the environment variable VECBERG_SIMD names a lower set. */
const char *vb_simd_name(void);

/* Whether a vector has a distance to others: all finite and, under cosine, not all zero. */
bool vb_vector_usable(vb_metric metric, const float *vector, size_t dimension);

/* The distance from a usable `query` to each of `count` rows, which need no alignment and are
 * prefetched here. Equal vectors are at exactly 0 under l2 and cosine. An unusable row gets NaN. */
void vb_distances(float *out, vb_metric metric, const float *query, const void *const *rows,
                  size_t count, size_t dimension);

#endif
