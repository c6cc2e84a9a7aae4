/* From vectors to records and entries, a batch at a time. */
#ifndef VB_ANN_ENCODE_H
#define VB_ANN_ENCODE_H

#include "ann/assign.h"
#include "ann/layout.h"

/* For one thread at a time. */
typedef struct vb_projector {
    const vb_ann_model *model;

    float *placed;
    vb_matrix rows;
    float *products;
} vb_projector;

bool vb_projector_init(vb_projector *projector, vb_arena *arena, const vb_ann_model *model);

/* Sets rows of `out` from `first` on, their tails and, unless `records` is NULL, their records. */
void vb_project(vb_projector *projector, vb_matrix *out, size_t first, float *tails,
                uint8_t *records, const float *const *vectors, size_t count);

/* A model with its centroids one after another; shared by threads. */
typedef struct vb_atlas {
    const vb_ann_model *model;

    int8_t *centroids; /* each padded */
} vb_atlas;

bool vb_atlas_init(vb_atlas *atlas, vb_arena *arena, const vb_ann_model *model);

/* A projected row as seen from one cell. */
typedef struct vb_residual {
    _Alignas(VB_CACHE_LINE) float direction[VB_MAX_WIDTH]; /* unit or zero; padded */
    uint32_t cell;
    float length;
} vb_residual;

void vb_residual_from(vb_residual *out, const vb_atlas *atlas, vb_words row, uint32_t cell);

/* Of the near cells, the one that best covers the queries for which `first` is a poor guide, as in
 * SOAR (Sun, Simcha, Dopson, Guo and Kumar). Returns its loss, as a multiple of the squared
 * distance to `first`, if that is below `most`; otherwise `most`. */
float vb_second_cell(uint32_t *out, const vb_atlas *atlas, const vb_least *least,
                     const vb_residual *first, float most);

void vb_entry_from(vb_entry *out, const vb_atlas *atlas, const vb_residual *residual, float tail);

#endif
