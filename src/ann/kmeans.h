/* Lloyd's algorithm, on rough rows. Results do not depend on the number of threads. */
#ifndef VB_ANN_KMEANS_H
#define VB_ANN_KMEANS_H

#include "ann/assign.h"

#define VB_TRAINING_STAGE "training the index"

/* In random order. */
typedef struct vb_points {
    const vb_rough *rows;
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

/* The steps of that, for a caller that puts the clusters in groups. */
typedef struct vb_lloyd {
    vb_points points;
    vb_clusters clusters;
    vb_rough_cells cells;
    vb_assigner *assigners;
    uint32_t *order; /* the points, cluster by cluster */
    uint32_t *ends;  /* of each cluster in `order` */
} vb_lloyd;

/* Puts a centroid and its handicap where the assigners see them. */
void vb_lloyd_publish(vb_lloyd *state, size_t cluster);

/* Centroids start at zero. The caller sets the ends of all groups but the last. */
bool vb_lloyd_init(vb_lloyd *state, vb_arena *arena, vb_points points, size_t count, size_t groups);

/* Makes an assigner for each thread, once the groups to try are chosen. */
bool vb_lloyd_hire(vb_lloyd *state, vb_arena *arena, const vb_run *run);

/* Sets the members, the order and the ends. */
vb_status vb_lloyd_assign(vb_lloyd *state, const vb_run *run, vb_error *error);

/* Assigns the points and moves the centroids. */
vb_status vb_lloyd_round(vb_lloyd *state, bool last, const vb_run *run, vb_error *error);

/* With one group: starts from the first points, and runs the rounds on the first `used`. */
vb_status vb_lloyd_run(vb_lloyd *state, vb_arena *arena, vb_points points, size_t used,
                       size_t count, size_t rounds, const vb_run *run, vb_error *error);

static inline float *vb_lloyd_centroid(const vb_lloyd *state, size_t cluster)
{
    return state->clusters.centroids + cluster * state->points.width;
}

static inline size_t vb_lloyd_start(const vb_lloyd *state, size_t cluster)
{
    return cluster ? state->ends[cluster - 1] : 0;
}

#endif
