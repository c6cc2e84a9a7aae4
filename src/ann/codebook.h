/* Learning the 4-bit product codes. */
#ifndef VB_ANN_CODEBOOK_H
#define VB_ANN_CODEBOOK_H

#include "ann/model.h"

/* Fills the model's variances and codebook from `count` unit residuals, at least one, end to end.
 */
vb_status vb_train_codebook(vb_ann_model *model, const float *residuals, size_t count,
                            const vb_run *run, vb_error *error);

#endif
