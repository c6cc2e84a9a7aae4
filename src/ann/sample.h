/* The vectors that a model is trained on, at a byte a dimension. Each is kept as its offset from an
 * "anchor", the median of some that came about when it did, so that data far from zero loses no
 * more than other data. */
#ifndef VB_ANN_SAMPLE_H
#define VB_ANN_SAMPLE_H

#include "ann/algorithm.h"
#include "ann/rough.h"
#include "base/random.h"

enum {
    VB_MEDIAN_ROWS = 256, /* at most, in vb_median_point */
};

typedef struct vb_sampled {
    int8_t *bytes;
    uint32_t anchor;
    float step;
} vb_sampled;

struct vb_ann_sample {
    vb_arena *arena;
    vb_metric metric;
    size_t dimension;
    size_t capacity;
    size_t count;
    vb_sampled *rows; /* in random order */
    int8_t *bytes;
    uint64_t seen;
    vb_random random;
    VB_LIST(const float *) anchors; /* padded */
    uint64_t anchor_end;            /* of the rows that the last one serves */
    float *offset;                  /* scratch */
};

/* These are the members of vb_ann_algorithm. */
vb_ann_sample *vb_sample_new(vb_arena *arena, vb_metric metric, size_t dimension, size_t capacity);
bool vb_sample_add(vb_ann_sample *sample, const float *const *vectors, size_t count);

/* `row` need not be in the sample. */
static inline void vb_sample_prefetch(const vb_ann_sample *sample, size_t row)
{
    if (row < sample->count)
        vb_rough_prefetch((vb_rough){.values = sample->rows[row].bytes}, sample->dimension);
}

/* Writes a padded vector, about of unit length under cosine, and prefetches an earlier one. */
void vb_sample_get(float *out, const vb_ann_sample *sample, size_t row);

/* The median of each dimension; under cosine, of the vectors made unit. */
void vb_median_point(float *out, vb_metric metric, size_t dimension, const float *const *vectors,
                     size_t count);

/* `values` has room up to a multiple of VB_PANEL. */
float vb_median(float *values, size_t count);

#endif
