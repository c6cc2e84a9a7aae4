/* Vectors and matrices of small integers, in the forms that the kernels multiply. */
#ifndef VB_ANN_MATRIX_H
#define VB_ANN_MATRIX_H

#include <math.h>

#include "ann/kernels/kernels.h"
#include "base/arena.h"

enum {
    VB_WORD_LENGTH = 32500, /* rounding adds at most 128 to it, so products fit 31 bits */
    VB_BYTE_PEAK = 127,
};

/* Anything shorter counts as zero, since its reciprocal could overflow. */
#define VB_SHORTEST 1e-17F

/* What brings a length or a peak to the size that is wanted. */
static inline float vb_factor_for(float size, float wanted)
{
    return size > VB_SHORTEST ? wanted / size : 0;
}

/* Rounds `count` floats, a multiple of VB_PANEL, whose squared length is `square`, into `out`. */
vb_words vb_words_from(int16_t *out, const float *vector, size_t count, float square);

/* The largest error of a product of such words, over the product of the lengths. Rounding moves
 * each vector by at most half a unit a dimension; the rest is for sums of floats. */
static inline float vb_word_slack(size_t width)
{
    return 1.01F * sqrtf((float)width) / VB_WORD_LENGTH + 1e-5F + 1e-8F * (float)width;
}

/* Whether a vector of this squared length survives rounding and products in floats. */
static inline bool vb_is_moderate(float square)
{
    return square > 1e-20F && square < 1e30F;
}

static inline float vb_square(const float *vector, size_t count)
{
    return vb_kernels_in_use()->dot(vector, vector, count, vector);
}

/* Returns the length that it had. */
float vb_make_unit(float *vector, size_t count);

/* Room for rows of `width` words, a multiple of VB_PANEL. */
typedef struct vb_word_matrix {
    vb_words *rows;
    int16_t *values;
    size_t width;
} vb_word_matrix;

bool vb_word_matrix_init(vb_word_matrix *matrix, vb_arena *arena, size_t rows, size_t width);

/* Zeroed panels for `columns` columns of `depth` values of `value_size` bytes. */
bool vb_panels_init(vb_panels *panels, vb_arena *arena, size_t columns, size_t depth,
                    size_t value_size);

/* Where a column's value lies among the values. */
static inline size_t vb_panels_position(const vb_panels *panels, size_t column, size_t at)
{
    return ((column / VB_PANEL * panels->pairs + at / 2) * VB_PANEL + column % VB_PANEL) * 2 +
           at % 2;
}

/* Each sets a column to `depth` floats, with a scale that undoes the rounding, and no bias. */
void vb_panels_set_words(vb_panels *panels, size_t column, const float *vector, size_t depth);
void vb_panels_set_bytes(vb_panels *panels, size_t column, const float *vector, size_t depth);

/* `depth` is even. */
void vb_panels_get_bytes(int8_t *out, const vb_panels *panels, size_t column, size_t depth);

/* Every product of rows and columns; row r's go to out + r * stride. */
void vb_multiply(float *out, size_t stride, const vb_words *rows, size_t count,
                 const vb_panels *panels);

#endif
