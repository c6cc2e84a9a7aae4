/* Measures a segment's curve of effort while the segment is written, with some of its own rows as
 * queries. Each is left out of its own answer. The calls come in the order of this file. */
#ifndef VB_ANN_CALIBRATE_H
#define VB_ANN_CALIBRATE_H

#include "ann/hardness.h"
#include "ann/ranker.h"

typedef struct vb_calibration vb_calibration;

/* A segment that is too small to measure gets a curve that scans all of it. */
vb_status vb_calibration_new(vb_calibration **out, vb_arena *arena, const vb_ann_builder *builder,
                             size_t workers, vb_error *error);

/* Takes each record once. Threads may call it at once, each as its own `worker` and with rows that
 * ascend from call to call. */
void vb_calibration_see_records(vb_calibration *calibration, size_t worker, vb_bytes records,
                                uint64_t first_row);

/* Reads the builder's entries, and finds how deep each query must go for each neighbour, and by
 * what rule that can be foreseen. */
vb_status vb_calibration_route(vb_hardness_rule *out, vb_calibration *calibration, vb_error *error);

/* Takes each cell once, in any order. Threads may call it at once, each as its own `worker`. */
void vb_calibration_see_lists(vb_calibration *calibration, size_t worker, vb_packed_lists lists);

vb_status vb_calibration_finish(vb_curve *out, vb_calibration *calibration, vb_error *error);

#endif
