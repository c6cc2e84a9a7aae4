#ifndef VB_ANN_TRAIN_H
#define VB_ANN_TRAIN_H

#include "ann/algorithm.h"

/* These are the members of vb_ann_algorithm. */
size_t vb_sample_size(uint64_t rows, size_t dimension, uint64_t memory_limit);
vb_status vb_train(vb_buffer *out, const vb_ann_sample *sample, uint64_t rows, const vb_run *run,
                   vb_error *error);

#endif
