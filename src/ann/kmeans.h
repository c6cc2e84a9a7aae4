/* Lloyd's algorithm, on rows of words. Results do not depend on the number of threads. */
#ifndef VB_ANN_KMEANS_H
#define VB_ANN_KMEANS_H

#include "ann/model.h"

/* In random order. */
typedef struct vb_points {
    vb_words *rows;
    size_t count; /* at least 1 */
    size_t width; /* a multiple of VB_PANEL */
} vb_points;

typedef struct vb_clusters {
    size_t count;
    float *centroids;  /* end to end */
    float *handicaps;  /* added to squared distances */
    uint32_t *members; /* the cluster of each point */
} vb_clusters;

/* Compares every point with every centroid. */
vb_status vb_cluster(vb_clusters *out, vb_arena *arena, vb_points points, size_t count,
                     size_t rounds, const vb_run *run, vb_error *error);

/* About `count` cells of bytes: groups first, then the cells of each, then all together. */
vb_status vb_cluster_cells(vb_cells *out, vb_arena *arena, vb_points points, size_t count,
                           const vb_run *run, vb_error *error);

#endif
