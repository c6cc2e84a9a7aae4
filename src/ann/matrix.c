#include "ann/matrix.h"

#include <math.h>

vb_words vb_words_from(int16_t *out, const float *vector, size_t count, float square)
{
    float length = sqrtf(square);
    vb_kernels_in_use()->round_to_words(out, vector, vb_factor_for(length, VB_WORD_LENGTH), count);
    return (vb_words){out, length / VB_WORD_LENGTH};
}

bool vb_word_matrix_init(vb_word_matrix *matrix, vb_arena *arena, size_t rows, size_t width)
{
    matrix->rows = vb_arena_alloc(arena, rows, sizeof(vb_words));
    matrix->values = vb_arena_alloc(arena, rows, width * sizeof(int16_t));
    matrix->width = width;
    return matrix->rows && matrix->values;
}

float vb_make_unit(float *vector, size_t count)
{
    float length = sqrtf(vb_square(vector, count));
    float factor = vb_factor_for(length, 1);
    for (size_t at = 0; at < count; at++)
        vector[at] *= factor;
    return length;
}

bool vb_panels_init(vb_panels *panels, vb_arena *arena, size_t columns, size_t depth,
                    size_t value_size)
{
    columns = vb_round_up(columns, VB_PANEL);
    depth = vb_round_up(depth, VB_PANEL / 2);
    panels->count = columns / VB_PANEL;
    panels->pairs = depth / 2;
    panels->value_size = value_size;
    panels->values = vb_arena_alloc(arena, columns, depth * value_size);
    panels->scales = VB_NEW_ARRAY(arena, float, columns);
    panels->biases = VB_NEW_ARRAY(arena, float, columns);
    if (!panels->values || !panels->scales || !panels->biases)
        return false;
    memset(panels->values, 0, columns * depth * value_size);
    return true;
}

void vb_panels_set_words(vb_panels *panels, size_t column, const float *vector, size_t depth)
{
    int16_t *values = (int16_t *)panels->values + vb_panels_position(panels, column, 0);
    float length = sqrtf(vb_square(vector, depth));
    float factor = vb_factor_for(length, VB_WORD_LENGTH);
    for (size_t at = 0; at < depth; at++)
        values[vb_panels_position(panels, 0, at)] = (int16_t)lrintf(vector[at] * factor);
    panels->scales[column] = length / VB_WORD_LENGTH;
    panels->biases[column] = 0;
}

void vb_panels_set_bytes(vb_panels *panels, size_t column, const float *vector, size_t depth)
{
    int8_t *values = (int8_t *)panels->values + vb_panels_position(panels, column, 0);
    float peak = 0;
    for (size_t at = 0; at < depth; at++)
        peak = VB_MAX(peak, fabsf(vector[at]));
    float factor = vb_factor_for(peak, VB_BYTE_PEAK);
    for (size_t at = 0; at < depth; at++)
        values[vb_panels_position(panels, 0, at)] = (int8_t)lrintf(vector[at] * factor);
    panels->scales[column] = peak / VB_BYTE_PEAK;
    panels->biases[column] = 0;
}

void vb_panels_get_bytes(int8_t *out, const vb_panels *panels, size_t column, size_t depth)
{
    const int8_t *values = (const int8_t *)panels->values + vb_panels_position(panels, column, 0);
    for (size_t at = 0; at < depth; at += 2)
        memcpy(out + at, values + at * VB_PANEL, 2);
}

void vb_multiply(float *out, size_t stride, const vb_words *rows, size_t count,
                 const vb_panels *panels)
{
    enum {
        ROWS_IN_CACHE = 96
    };
    const vb_kernels *kernels = vb_kernels_in_use();
    if (count == 1 && panels->value_size == 1) {
        kernels->multiply_bytes(out, *rows, panels);
        return;
    }
    for (size_t row = 0; row < count; row += ROWS_IN_CACHE)
        kernels->multiply(out + row * stride, stride, rows + row,
                          VB_MIN(count - row, ROWS_IN_CACHE), panels, 0, panels->count);
}
