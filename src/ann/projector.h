/* From vectors to their records and projections, a batch at a time. */
#ifndef VB_ANN_PROJECTOR_H
#define VB_ANN_PROJECTOR_H

#include "ann/assign.h"
#include "ann/layout.h"

/* For one thread at a time. Set `count` to 0 to start another batch. */
typedef struct vb_projector {
    const vb_ann_model *model;
    size_t count; /* of the rows that are projected */
    vb_word_matrix words;
    vb_rough_matrix rough; /* the same rows */
    float tails[VB_ASSIGN_ROWS];
    float *placed;
    vb_word_matrix waiting; /* placed, but not yet projected */
    size_t waiting_count;
    float *products;
} vb_projector;

bool vb_projector_init(vb_projector *projector, vb_arena *arena, const vb_ann_model *model);

/* A batch has at most VB_ASSIGN_ROWS. `record` may be NULL. */
void vb_projector_add(vb_projector *projector, const float *vector, vb_record *record);

/* Projects the rows that are still waiting, which ends a batch. */
void vb_projector_flush(vb_projector *projector);

#endif
