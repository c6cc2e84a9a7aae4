/* Projecting a whole sample, to cluster it. */
#ifndef VB_ANN_SAMPLE_PROJECTION_H
#define VB_ANN_SAMPLE_PROJECTION_H

#include "ann/kmeans.h"
#include "ann/sample.h"

/* The model has its frame and its axes. */
vb_status vb_project_sample(vb_points *out, vb_arena *arena, const vb_ann_model *model,
                            const vb_ann_sample *sample, const vb_run *run, vb_error *error);

#endif
