/* A search, in stages: scan the nearest lists into a pool, refine the pool by its records, and
 * propose those rows that could be among the nearest. These are members of vb_ann_algorithm. */
#ifndef VB_ANN_SEARCH_H
#define VB_ANN_SEARCH_H

#include "ann/algorithm.h"

vb_ann_scratch *vb_ann_scratch_new(vb_arena *arena);
vb_status vb_ann_search_one(vb_ann_result *out, vb_ann_scratch *scratch, const vb_ann_query *query,
                            const float *vector, vb_error *error);
vb_status vb_ann_search_batch(vb_ann_result *out, vb_ann_scratch *scratch,
                              const vb_ann_query *query, const float *vectors, size_t count,
                              vb_error *error);
double vb_ann_search_cost(const vb_ann_query *query);

#endif
