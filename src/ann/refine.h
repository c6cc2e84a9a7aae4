/* From a pool of rows to the few that are worth verifying. */
#ifndef VB_ANN_REFINE_H
#define VB_ANN_REFINE_H

#include "ann/pursuit.h"

/* Fills the pool with every allowed row. */
vb_status vb_pool_every_row(vb_pursuit *pursuit, vb_error *error);

/* Leaves one of each id in the pool. False if memory has run out. */
bool vb_drop_repeats(vb_pursuit *pursuit);

/* Leaves in the pool the rows that its records cannot rule out, and a limit near the k-th key. */
vb_status vb_refine(vb_pursuit *pursuit, vb_error *error);

#endif
