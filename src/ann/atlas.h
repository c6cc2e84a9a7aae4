/* A model's cells in the forms that encoding needs. */
#ifndef VB_ANN_ATLAS_H
#define VB_ANN_ATLAS_H

#include "ann/assign.h"
#include "base/shared.h"

typedef struct vb_atlas {
    vb_shared shared;
    const vb_ann_model *model;
    vb_rough_cells cells;
    int8_t *centroids; /* one after another, each padded */
    float *handicaps;
} vb_atlas;

/* Made on first use, by any thread, and kept with the model. NULL if memory has run out. */
const vb_atlas *vb_atlas_of(const vb_ann_model *model);

/* It has no sum and no square. */
static inline vb_rough vb_atlas_centroid(const vb_atlas *atlas, size_t cell)
{
    return (vb_rough){.values = atlas->centroids + cell * vb_padded(atlas->model->width),
                      .factor = atlas->model->cells.centroids.scales[cell] / -2};
}

#endif
