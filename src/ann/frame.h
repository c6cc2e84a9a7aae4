/* Choosing where vectors are placed, and how much of them the index describes. */
#ifndef VB_ANN_FRAME_H
#define VB_ANN_FRAME_H

#include "ann/kmeans.h"
#include "ann/sample.h"

/* Sets the model's origin, scale, width and number of codes; it has its metric, dimension and
 * zeros. `out` gets a few thousand of the sample's rows, placed, in `work`. */
vb_status vb_train_frame(vb_points *out, vb_arena *work, vb_ann_model *model,
                         const vb_ann_sample *sample, const vb_run *run, vb_error *error);

#endif
