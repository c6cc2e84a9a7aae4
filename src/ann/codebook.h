/* Learning the 4-bit product codes. */
#ifndef VB_ANN_CODEBOOK_H
#define VB_ANN_CODEBOOK_H

#include "ann/model.h"

/* Fills the model's variances and codebook from `count` residuals, at least one, which come
 * VB_PANEL to a block. Their centroids make no difference. */
vb_status vb_train_codebook(vb_ann_model *model, const vb_residuals *blocks, size_t count,
                            const vb_run *run, vb_error *error);

#endif
