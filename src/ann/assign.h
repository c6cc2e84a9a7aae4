/* Finding the nearest cells of many rows at once. */
#ifndef VB_ANN_ASSIGN_H
#define VB_ANN_ASSIGN_H

#include "ann/model.h"
#include "ann/rough.h"

enum {
    VB_ASSIGN_ROWS = VB_ANN_BATCH_ROWS, /* at most, in one call */
};

/* As vb_cells. Until it is set, a group's centre is far from everything. */
typedef struct vb_rough_cells {
    vb_rough_panels centroids;
    size_t group_count;
    vb_rough_panels centres;
    uint32_t *group_ends;
    size_t tried;
} vb_rough_cells;

/* Sets `tried` to all groups, and the end of the last group. */
bool vb_rough_cells_init(vb_rough_cells *cells, vb_arena *arena, size_t count, size_t groups,
                         size_t width);

/* For one thread at a time. */
typedef struct vb_assigner {
    const vb_rough_cells *cells;
    vb_least *least; /* for each row: near cells, keyed by squared distance less the row's */
    float *group_keys;
    uint32_t *choices; /* the groups that each row tries */
    uint32_t *picks;   /* the rows that each group gets */
    uint32_t *ends;    /* of each group's picks */
} vb_assigner;

bool vb_assigner_init(vb_assigner *assigner, vb_arena *arena, const vb_rough_cells *cells);

/* Fills `least`, and returns it. */
const vb_least *vb_assign(vb_assigner *assigner, const vb_rough *rows, size_t count);

/* Lists positions by their buckets, each bucket's in order, and notes where each bucket ends. */
void vb_sort_by_bucket(uint32_t *order, uint32_t *ends, size_t bucket_count,
                       const uint32_t *buckets, size_t count);

static inline uint32_t vb_nearest_cell(const vb_least *least)
{
    return least->columns[vb_kernels_in_use()->smallest(least->keys, VB_PANEL)];
}

#endif
