/* Choosing how much of a vector the index describes, and along which axes. */
#ifndef VB_ANN_AXES_H
#define VB_ANN_AXES_H

#include "ann/kmeans.h"

/* Sets the model's origin and scale, then its width, number of codes and axes. The model has its
 * metric, dimension and zeros; `vectors` are in random order. */
vb_status vb_train_axes(vb_ann_model *model, vb_arena *arena, const float *const *vectors,
                        size_t count, const vb_run *run, vb_error *error);

#endif
