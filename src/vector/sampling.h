/* Drawing the vectors that a model is trained on. */
#ifndef VB_VECTOR_SAMPLING_H
#define VB_VECTOR_SAMPLING_H

#include "ann/algorithm.h"
#include "iceberg/scan/plan.h"
#include "vector/definition.h"

typedef struct vb_drawn_sample {
    vb_ann_sample *sample;
    uint64_t rows; /* about how many have a usable vector; 0 if none was found */
} vb_drawn_sample;

/* Draws evenly from all files of `plan`, for the default algorithm. `arena` must be
 * empty, since it is released to draw again. */
vb_status vb_draw_sample(vb_drawn_sample *out, vb_arena *arena, const vb_plan *plan,
                         const vb_vector_definition *definition, const vb_run *run,
                         vb_error *error);

#endif
