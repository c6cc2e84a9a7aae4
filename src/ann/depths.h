/* How many entries a query must scan, nearest cell first, to reach a cell or a row. */
#ifndef VB_ANN_DEPTHS_H
#define VB_ANN_DEPTHS_H

#include "ann/neighbours.h"
#include "ann/segment_builder.h"
#include "ann/tour.h"

#define VB_NOWHERE UINT32_MAX

/* For one thread at a time. */
typedef struct vb_router {
    const vb_ann_builder *builder;
    void *aim_memory;
    void *tour_memory;
    vb_tour tour;
    double passed;
    uint32_t *depths; /* for each cell, the least budget that reaches it; VB_NOWHERE until then */
} vb_router;

/* One for each thread of the builder; NULL if memory has run out. */
vb_router *vb_routers_new(vb_arena *arena, const vb_ann_builder *builder);

/* Room for an aim and its cell keys. */
bool vb_aim_init(vb_aim *aim, vb_arena *arena, const vb_ann_model *model);

/* Fills `aim` from a placed query. */
void vb_router_start(vb_router *router, vb_aim *aim, const float *query);

/* Reaches some more cells, counting entries divided by `hardness`. False once no cell is left
 * within `most`. */
bool vb_router_advance(vb_router *router, double hardness, uint32_t most);

/* Reads the builder's entries, and sets the gap of each query and the depth of each of its
 * `neighbours`, which are ordinals. */
vb_status vb_measure_depths(uint32_t *depths, float *gaps, vb_router *routers,
                            const vb_neighbour_search *search, const uint32_t *neighbours,
                            vb_error *error);

#endif
