/* A query in the forms that each stage needs, and its cells from nearest to farthest. */
#ifndef VB_ANN_TOUR_H
#define VB_ANN_TOUR_H

#include "ann/model.h"

enum {
    VB_TOUR_BATCH = 128, /* cells that are put in order at once, at most */
    VB_AIMED_AT_ONCE = 24,
};

typedef struct vb_aim {
    const vb_ann_model *model;
    vb_words words; /* the placed query, padded */
    float square;
    float tail;       /* times the model's affinity */
    float spread;     /* under dot, of its products with residuals made unit */
    float gap;        /* see hardness.h */
    float *cell_keys; /* the key of a row that lay on each centroid */
    vb_code_table *table;
} vb_aim;

/* Sizes are in bytes, and whole cache lines. */
size_t vb_aim_size(const vb_ann_model *model);
vb_aim vb_aim_in(void *memory, const vb_ann_model *model, float *cell_keys);

/* Of the memory that taking `count` aims needs for the time of the call. */
size_t vb_aiming_size(const vb_ann_model *model, size_t count);

/* Fills up to VB_AIMED_AT_ONCE aims, whose cell keys lie end to end, from as many vectors. */
void vb_take_aim(vb_aim *aims, size_t count, void *memory, const float *vectors, bool are_placed);

typedef struct vb_tour {
    float *keys; /* of each cell; infinite once it is taken */
    size_t cells;
    vb_pool pool;
    uint32_t batch[VB_TOUR_BATCH + VB_PANEL];
    size_t count; /* in the batch; 0 once no cell is left */
} vb_tour;

size_t vb_tour_size(const vb_ann_model *model);
void vb_tour_start(vb_tour *tour, void *memory, const vb_aim *aim);

/* Under dot, a cell is as near as its longest residuals can bring it. `reaches` has their scales.
 */
void vb_tour_allow_for(vb_tour *tour, const vb_aim *aim, const float *reaches);

/* Replaces the batch with the next cells, about `wanted` of them, in order. */
void vb_tour_advance(vb_tour *tour, size_t wanted);

#endif
