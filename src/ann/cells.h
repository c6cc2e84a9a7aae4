/* Learning the cells, in time that grows with the square root of their number for each point. */
#ifndef VB_ANN_CELLS_H
#define VB_ANN_CELLS_H

#include "ann/kmeans.h"

/* About `count` cells of bytes: groups first, then the cells of each, then all together. */
vb_status vb_cluster_cells(vb_cells *out, vb_arena *arena, vb_points points, size_t count,
                           const vb_run *run, vb_error *error);

#endif
