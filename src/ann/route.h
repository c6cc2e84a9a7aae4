/* A query in the forms that each stage needs, and its cells from nearest to farthest. */
#ifndef VB_ANN_ROUTE_H
#define VB_ANN_ROUTE_H

#include "ann/model.h"

enum {
    VB_ROUTE_BATCH = 128, /* cells that are put in order at once, at most */
};

typedef struct vb_probe {
    const vb_ann_model *model;
    vb_words words; /* the placed query, padded */
    float square;
    float tail;       /* times the model's affinity */
    float spread;     /* under dot, of its products with residuals made unit */
    float *cell_keys; /* the key of a row that lay on each centroid */
    vb_code_table *table;
} vb_probe;

/* The arrays lie in `memory`. False if memory has run out. */
bool vb_probe_init(vb_probe *out, vb_buffer *memory, const vb_ann_model *model,
                   const float *vector);

/* As above, from a query that is placed and padded. */
bool vb_probe_init_placed(vb_probe *out, vb_buffer *memory, const vb_ann_model *model,
                          const float *placed);

typedef struct vb_route {
    float *keys; /* of each cell; infinite once it is taken */
    size_t cells;
    vb_pool pool;
    uint32_t batch[VB_ROUTE_BATCH + VB_PANEL];
    size_t count; /* in the batch; 0 once no cell is left */
} vb_route;

bool vb_route_start(vb_route *route, vb_buffer *memory, const vb_probe *probe);

/* Under dot, a cell is as near as its longest residuals can bring it. `reaches` has their scales.
 */
void vb_route_allow_for(vb_route *route, const vb_probe *probe, const float *reaches);

/* Replaces the batch with the next cells, about `wanted` of them, in order. */
void vb_route_advance(vb_route *route, size_t wanted);

#endif
