/* Products of vectors held as 16-bit and 8-bit integers: twice the rate of floats, from a half or a
 * quarter of the memory. Lengths are bounded so that no sum overflows. */
#ifndef VB_ANN_KERNELS_INTEGER_LOOPS_H
#define VB_ANN_KERNELS_INTEGER_LOOPS_H

#include "ann/kernels/lanes.h"

enum {
    TILE_ROWS = 12 / PANEL_VECTORS, /* twelve sums stay in registers */
    PANELS_AT_ONCE = 4 / PANEL_VECTORS,
};

INLINE ints splat_pair(const int16_t *values, size_t pair)
{
    int32_t both;
    memcpy(&both, values + 2 * pair, sizeof both);
    return (ints){0} + both;
}

INLINE floats scaled(ints products, float factor, const vb_panels *panels, size_t column)
{
    floats scales = load_floats(panels->scales + column) * factor;
    return multiply_add(to_floats(products), scales, load_floats(panels->biases + column));
}

INLINE ints load_pairs(const char *from, size_t value_size)
{
    return value_size == 1 ? load_byte_pairs(from) : load_ints(from);
}

INLINE void sum_tile(ints (*sums)[PANEL_VECTORS], const int16_t *const *rows, size_t height,
                     const vb_panels *panels, size_t panel, size_t value_size)
{
    size_t step = 2 * LANES * value_size;
    const char *columns =
        (const char *)panels->values + panel * panels->pairs * PANEL_VECTORS * step;
    UNROLLED
    for (size_t row = 0; row < height; row++) {
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++)
            sums[row][part] = (ints){0};
    }
    for (size_t pair = 0; pair < panels->pairs; pair++) {
        ints values[PANEL_VECTORS];
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++, columns += step)
            values[part] = load_pairs(columns, value_size);
        UNROLLED
        for (size_t row = 0; row < height; row++) {
            ints both = splat_pair(rows[row], pair);
            UNROLLED
            for (size_t part = 0; part < PANEL_VECTORS; part++)
                sums[row][part] = add_pair_products(sums[row][part], both, values[part]);
        }
    }
}

INLINE void multiply_tile(ints (*sums)[PANEL_VECTORS], const int16_t *const *rows, size_t height,
                          const vb_panels *panels, size_t panel)
{
    if (panels->value_size == 1)
        sum_tile(sums, rows, height, panels, panel, 1);
    else
        sum_tile(sums, rows, height, panels, panel, 2);
}

/* A short tile repeats its last row. */
static void multiply(float *out, size_t stride, const vb_words *rows, size_t count,
                     const vb_panels *panels, size_t panel)
{
    for (size_t first = 0; first < count; first += TILE_ROWS) {
        const int16_t *values[TILE_ROWS];
        ints sums[TILE_ROWS][PANEL_VECTORS];
        UNROLLED
        for (size_t row = 0; row < TILE_ROWS; row++)
            values[row] = rows[VB_MIN(first + row, count - 1)].values;
        multiply_tile(sums, values, TILE_ROWS, panels, panel);
        UNROLLED
        for (size_t row = 0; row < TILE_ROWS; row++) {
            UNROLLED
            for (size_t part = 0; part < PANEL_VECTORS; part++)
                if (first + row < count)
                    store_floats(out + (first + row) * stride + part * LANES,
                                 scaled(sums[row][part], rows[first + row].factor, panels,
                                        panel * VB_PANEL + part * LANES));
        }
    }
}

INLINE void lower_tile(vb_least *least, const vb_words *rows, const uint32_t *picks, size_t count,
                       size_t height, const vb_panels *panels, size_t panel)
{
    const int16_t *values[TILE_ROWS];
    ints sums[TILE_ROWS][PANEL_VECTORS];
    UNROLLED
    for (size_t row = 0; row < height; row++)
        values[row] = rows[picks[VB_MIN(row, count - 1)]].values;
    multiply_tile(sums, values, height, panels, panel);
    UNROLLED
    for (size_t row = 0; row < height; row++) {
        size_t pick = picks[VB_MIN(row, count - 1)];
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++) {
            size_t column = panel * VB_PANEL + part * LANES;
            float *keys = least[pick].keys + part * LANES;
            uint32_t *columns = least[pick].columns + part * LANES;
            floats old = load_floats(keys);
            floats next = scaled(sums[row][part], rows[pick].factor, panels, column);
            store_floats(keys, lesser(next, old));
            store_ints(columns,
                       either(next < old, lane_numbers() + (int32_t)column, load_ints(columns)));
        }
    }
}

static void lower(vb_least *least, const vb_words *rows, const uint32_t *picks, size_t count,
                  const vb_panels *panels, size_t panel)
{
    for (size_t first = 0; first < count; first += TILE_ROWS) {
        if (count - first > TILE_ROWS / 2)
            lower_tile(least, rows, picks + first, count - first, TILE_ROWS, panels, panel);
        else
            lower_tile(least, rows, picks + first, count - first, TILE_ROWS / 2, panels, panel);
    }
}

/* Several panels share each load of the row, and alternate pairs have their own sums. */
INLINE void multiply_across(float *out, vb_words row, const vb_panels *panels, size_t first,
                            size_t count)
{
    size_t panel_size = panels->pairs * 2 * VB_PANEL;
    const int8_t *columns = (const int8_t *)panels->values + first * panel_size;
    ints sums[PANELS_AT_ONCE][2 * PANEL_VECTORS] = {{{0}}};
    for (size_t pair = 0; pair < panels->pairs; pair += 2, columns += 4 * VB_PANEL) {
        ints both[2] = {splat_pair(row.values, pair), splat_pair(row.values, pair + 1)};
        UNROLLED
        for (size_t panel = 0; panel < count; panel++) {
            prefetch(columns, (panel + PANELS_AT_ONCE) * panel_size);
            UNROLLED
            for (size_t part = 0; part < 2 * PANEL_VECTORS; part++)
                sums[panel][part] = add_pair_products(
                    sums[panel][part], both[part / PANEL_VECTORS],
                    load_byte_pairs(columns + panel * panel_size + part * 2 * LANES));
        }
    }
    UNROLLED
    for (size_t panel = 0; panel < count; panel++) {
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++) {
            size_t column = (first + panel) * VB_PANEL + part * LANES;
            ints products = sums[panel][part] + sums[panel][part + PANEL_VECTORS];
            store_floats(out + column, scaled(products, row.factor, panels, column));
        }
    }
}

static void multiply_bytes(float *out, vb_words row, const vb_panels *panels)
{
    size_t panel = 0;
    for (; panel + PANELS_AT_ONCE <= panels->count; panel += PANELS_AT_ONCE)
        multiply_across(out, row, panels, panel, PANELS_AT_ONCE);
    for (; panel < panels->count; panel++)
        multiply_across(out, row, panels, panel, 1);
}

static int32_t dot_bytes(const int16_t *words, const int8_t *bytes, size_t count, const void *ahead)
{
    ints sums[PANEL_VECTORS] = {{0}};
    for (size_t at = 0; at < count;) {
        prefetch(ahead, at);
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++, at += (size_t)2 * LANES)
            sums[part] =
                add_pair_products(sums[part], load_ints(words + at), load_byte_pairs(bytes + at));
    }
    prefetch(ahead, count + VB_PADDING);
    UNROLLED
    for (size_t part = 1; part < PANEL_VECTORS; part++)
        sums[0] += sums[part];
    int32_t total = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        total += sums[0][lane];
    return total;
}

#endif
