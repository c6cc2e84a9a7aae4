/* Rows of 8 bits and columns of 7, for products that only have to choose: the nearest centroid, the
 * strongest axes, a row's neighbours. Their error is about a hundredth of the lengths. */
#ifndef VB_ANN_ROUGH_H
#define VB_ANN_ROUGH_H

#include "ann/matrix.h"

/* Rounds `count` floats, a multiple of VB_PANEL, whose largest magnitude is `peak`, into `out`. */
vb_rough vb_rough_from(int8_t *out, const float *vector, size_t count, float peak);

/* Room for rows of `width` bytes, a multiple of VB_PANEL. */
typedef struct vb_rough_matrix {
    vb_rough *rows;
    int8_t *values;
    size_t width;
} vb_rough_matrix;

bool vb_rough_matrix_init(vb_rough_matrix *matrix, vb_arena *arena, size_t rows, size_t width);
void vb_rough_matrix_set(vb_rough_matrix *matrix, size_t row, const float *vector);

static inline void vb_rough_add(float *sum, vb_rough row, float weight, size_t count)
{
    vb_kernels_in_use()->add_bytes(sum, row.values, row.factor * weight, count);
}

static inline void vb_rough_get(float *out, vb_rough row, size_t count)
{
    vb_rough_add(memset(out, 0, count * sizeof *out), row, 1, count);
}

static inline void vb_rough_prefetch(vb_rough row, size_t count)
{
    for (size_t at = 0; at < count; at += VB_CACHE_LINE)
        __builtin_prefetch(row.values + at);
    __builtin_prefetch(row.values + count - 1);
}

/* Panels for `columns` columns of `depth` values. Until a column is set, its products are zero. */
bool vb_rough_panels_init(vb_rough_panels *panels, vb_arena *arena, size_t columns, size_t depth);

/* Sets a column, with a scale that undoes the rounding and no bias. `vector` has zeros from the
 * depth up to a multiple of VB_PANEL. Returns the squared length of the rounded vector. */
float vb_rough_panels_set(vb_rough_panels *panels, size_t column, const float *vector);

/* Makes a column's product `handicap` more than the squared distance to `vector`, less the other
 * vector's square. */
void vb_rough_panels_set_point(vb_rough_panels *panels, size_t column, const float *vector,
                               float handicap);

/* The rounded vector that vb_rough_panels_set stored. */
void vb_rough_panels_get(float *out, const vb_rough_panels *panels, size_t column);

#endif
