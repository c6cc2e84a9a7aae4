#include "ann/rough.h"

#include "base/huge.h"

enum {
    COLUMN_PEAK = VB_ROUGH_ZERO - 1,
    QUAD = 4,
    ROUNDED_AT_ONCE = 256,
};

vb_rough vb_rough_from(int8_t *out, const float *vector, size_t count, float peak)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    float step = peak / VB_BYTE_PEAK;
    float square = kernels->round_to_bytes(out, vector, vb_factor_for(peak, VB_BYTE_PEAK), count);
    return (vb_rough){out, step, kernels->sum_bytes(out, count / QUAD), square * step * step};
}

bool vb_rough_matrix_init(vb_rough_matrix *matrix, vb_arena *arena, size_t rows, size_t width)
{
    matrix->rows = vb_arena_alloc(arena, rows, sizeof(vb_rough));
    matrix->values = vb_huge_alloc(arena, rows, width);
    matrix->width = width;
    return matrix->rows && matrix->values;
}

void vb_rough_matrix_set(vb_rough_matrix *matrix, size_t row, const float *vector)
{
    size_t width = matrix->width;
    float peak = vb_kernels_in_use()->extent(vector, width).peak;
    matrix->rows[row] = vb_rough_from(matrix->values + row * width, vector, width, peak);
}

bool vb_rough_panels_init(vb_rough_panels *panels, vb_arena *arena, size_t columns, size_t depth)
{
    columns = vb_round_up(columns, VB_PANEL);
    panels->count = columns / VB_PANEL;
    panels->quads = vb_divide_up(depth, QUAD);
    panels->values = vb_arena_alloc(arena, columns, panels->quads * QUAD);
    panels->scales = VB_NEW_ARRAY(arena, float, columns);
    panels->biases = VB_NEW_ARRAY(arena, float, columns);
    if (!panels->values || !panels->scales || !panels->biases)
        return false;
    memset(panels->values, VB_ROUGH_ZERO, columns * panels->quads * QUAD);
    return true;
}

static uint8_t *quad_of(const vb_rough_panels *panels, size_t column, size_t quad)
{
    return panels->values +
           ((column / VB_PANEL * panels->quads + quad) * VB_PANEL + column % VB_PANEL) * QUAD;
}

float vb_rough_panels_set(vb_rough_panels *panels, size_t column, const float *vector)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t depth = panels->quads * QUAD;
    size_t padded = vb_round_up(depth, VB_PANEL);
    float peak = kernels->extent(vector, padded).peak;
    float factor = vb_factor_for(peak, COLUMN_PEAK);
    float square = 0;
    uint8_t *next = quad_of(panels, column, 0);
    for (size_t first = 0; first < depth; first += ROUNDED_AT_ONCE) {
        int8_t bytes[ROUNDED_AT_ONCE];
        size_t count = VB_MIN(padded - first, ROUNDED_AT_ONCE);
        square += kernels->round_to_bytes(bytes, vector + first, factor, count);
        for (size_t at = 0; at < count; at++)
            bytes[at] += VB_ROUGH_ZERO;
        for (size_t at = 0; at < VB_MIN(depth - first, count); at += QUAD, next += QUAD * VB_PANEL)
            memcpy(next, bytes + at, QUAD);
    }
    float step = panels->scales[column] = peak / COLUMN_PEAK;
    panels->biases[column] = 0;
    return square * step * step;
}

void vb_rough_panels_set_point(vb_rough_panels *panels, size_t column, const float *vector,
                               float handicap)
{
    float square = vb_rough_panels_set(panels, column, vector);
    panels->biases[column] = square + handicap;
    panels->scales[column] *= -2;
}

void vb_rough_panels_get(float *out, const vb_rough_panels *panels, size_t column)
{
    for (size_t quad = 0; quad < panels->quads; quad++) {
        const uint8_t *values = quad_of(panels, column, quad);
        for (size_t at = 0; at < QUAD; at++)
            *out++ = (float)(values[at] - VB_ROUGH_ZERO) * panels->scales[column];
    }
}
