/* A query whose nearest lists are scanned as they are written, to see how its neighbours rank by
 * their codes. */
#ifndef VB_ANN_RANKER_H
#define VB_ANN_RANKER_H

#include "ann/depths.h"

typedef struct vb_ranker {
    pthread_mutex_t lock;
    vb_aim aim;
    bool *visits; /* for each cell */
    vb_pool pool;
    size_t kept; /* of the least keys, in the pool */
} vb_ranker;

/* Whole blocks of the lists of consecutive cells. */
typedef struct vb_packed_lists {
    const uint8_t *blocks;
    size_t first_cell;
    size_t end_cell;
    const uint32_t *sizes; /* of every cell's list */
} vb_packed_lists;

/* NULL if memory has run out. */
vb_ranker *vb_rankers_new(vb_arena *arena, const vb_ann_builder *builder, size_t count);

/* Chooses the cells that lie within `depth`, which is divided by the query's hardness. */
void vb_ranker_plan(vb_ranker *ranker, vb_router *router, const float *query, double hardness,
                    uint32_t depth);

/* Takes each cell once, from any thread and in any order. */
void vb_ranker_scan(vb_ranker *ranker, vb_packed_lists lists);

/* For each of the VB_CURVE_LARGEST_K `neighbours`, one more than the entries that look nearer,
 * those of the query's `own` row apart; 0 if it was not met or is far behind. All are ordinals. */
void vb_ranker_finish(uint32_t *out, vb_ranker *ranker, const uint32_t *neighbours, uint32_t own);

#endif
