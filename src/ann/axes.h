/* Learning the axes that rows are projected on. */
#ifndef VB_ANN_AXES_H
#define VB_ANN_AXES_H

#include "ann/kmeans.h"

enum {
    VB_AXES_ROWS = 4096, /* at most, that they are learnt from */
};

/* Fills the model's axes, which are allocated, from placed rows. */
vb_status vb_train_axes(vb_ann_model *model, vb_arena *work, vb_points rows, const vb_run *run,
                        vb_error *error);

#endif
