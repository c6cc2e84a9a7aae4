/* What is learnt once and shared by segments. docs/index-format.md has the stored form.
 *
 * A vector is "placed" by normalising it under cosine, subtracting the origin and scaling. It is
 * then projected on `width` axes, and its "tail" is the length of what they leave out. Keys order
 * rows as the metric does: they are squared distances less the query's square, or under dot -2
 * times the product. */
#ifndef VB_ANN_MODEL_H
#define VB_ANN_MODEL_H

#include "ann/algorithm.h"
#include "ann/matrix.h"

enum {
    VB_MODEL_VERSION = 1,
    VB_MAX_CELLS = 65536,
    VB_MAX_WIDTH = 2048,
};

/* Cells come in groups of neighbours, each a run of whole panels. A row seeks its cell in the
 * `tried` groups whose centres are nearest. */
typedef struct vb_cells {
    size_t count; /* a multiple of VB_PANEL */
    vb_panels centroids;
    size_t group_count;
    vb_panels centres;
    uint32_t *group_ends; /* in panels */
    size_t tried;
} vb_cells;

struct vb_ann_model {
    vb_metric metric;
    size_t dimension;
    size_t width; /* a multiple of VB_PANEL */
    uint64_t trained_rows;
    uint64_t identity; /* the hash of the stored form */
    float *origin;     /* padded */
    float scale;
    vb_panels axes; /* of bytes */
    vb_cells cells; /* of bytes */
    vb_codebook codebook;
    float *variances;           /* on each axis, of residuals made unit */
    float tail_affinity;        /* the usual cosine between the tails of neighbours */
    float second_loss;          /* a row joins a second list if that costs less than this */
    float typical_distance;     /* from an unseen row to its cell */
    float *zeros;               /* for each dimension, padded, and for each cell */
    const void *_Atomic *atlas; /* a slot for a shared object: see atlas.h */
};

/* Each allocates the arrays of one part, whose sizes are set. The first has the origin, the zeros
 * and the slot. */
bool vb_model_init_frame(vb_ann_model *model, vb_arena *arena);
bool vb_model_init_axes(vb_ann_model *model, vb_arena *arena);
bool vb_cells_init(vb_cells *cells, vb_arena *arena, size_t width);
bool vb_model_init_codebook(vb_ann_model *model, vb_arena *arena);

void vb_codebook_measure(vb_codebook *codebook);

vb_status vb_model_write(vb_buffer *out, const vb_ann_model *model, vb_error *error);
vb_status vb_ann_model_open(const vb_ann_model **out, vb_arena *arena, vb_bytes bytes,
                            vb_error *error);

/* Each writes a padded vector, shortened if products with it could overflow. */
vb_extent vb_place_row(float *out, const vb_ann_model *model, const float *vector);
vb_extent vb_place_query(float *out, const vb_ann_model *model, const float *vector);

/* From the squared lengths of a placed vector and of its projection. */
float vb_model_tail(const vb_ann_model *model, float square, float projected_square);

#endif
