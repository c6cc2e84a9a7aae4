/* Finding the nearest cells of many rows at once. */
#ifndef VB_ANN_ASSIGN_H
#define VB_ANN_ASSIGN_H

#include "ann/model.h"

enum {
    VB_ASSIGN_ROWS = 480, /* at most, in one call */
};

/* For one thread at a time. */
typedef struct vb_assigner {
    const vb_cells *cells;
    vb_least *least; /* for each row: near cells, keyed by squared distance less the row's */
    float *group_keys;
    uint32_t *choices; /* the groups that each row tries */
    uint32_t *picks;   /* the rows that each group gets */
    uint32_t *ends;    /* of each group's picks */
} vb_assigner;

bool vb_assigner_init(vb_assigner *assigner, vb_arena *arena, const vb_cells *cells);

/* Fills `least`, and returns it. */
const vb_least *vb_assign(vb_assigner *assigner, const vb_words *rows, size_t count);

/* Lists positions by their buckets, each bucket's in order, and notes where each bucket ends. */
void vb_sort_by_bucket(uint32_t *order, uint32_t *ends, size_t bucket_count,
                       const uint32_t *buckets, size_t count);

static inline size_t vb_least_place(const vb_least *least)
{
    return vb_kernels_in_use()->smallest(least->keys, VB_PANEL);
}

#endif
