/* Products of vectors held as 16-bit and 8-bit integers: twice the rate of floats, from a half or a
 * quarter of the memory. Lengths are bounded so that no sum overflows. */
#ifndef VB_ANN_KERNELS_INTEGER_LOOPS_H
#define VB_ANN_KERNELS_INTEGER_LOOPS_H

#include "ann/kernels/lanes.h"

enum {
    TILE_ROWS = 12 / PANEL_VECTORS, /* twelve sums stay in registers */
    PAIRS_AT_ONCE = 4,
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

INLINE void multiply_tile(ints (*sums)[PANEL_VECTORS], const int16_t *const *rows, size_t height,
                          const vb_panels *panels, size_t panel)
{
    const int16_t *columns = (const int16_t *)panels->values + panel * panels->pairs * 2 * VB_PANEL;
    UNROLLED
    for (size_t row = 0; row < height; row++) {
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++)
            sums[row][part] = (ints){0};
    }
    for (size_t pair = 0; pair < panels->pairs; pair++, columns += (size_t)2 * VB_PANEL) {
        UNROLLED
        for (size_t row = 0; row < height; row++) {
            ints both = splat_pair(rows[row], pair);
            UNROLLED
            for (size_t part = 0; part < PANEL_VECTORS; part++)
                sums[row][part] =
                    add_pair_products(sums[row][part], both, load_ints(columns + part * 2 * LANES));
        }
    }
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

/* Columns of bytes have a multiple of PAIRS_AT_ONCE pairs. */
static void multiply_bytes(float *out, vb_words row, const vb_panels *panels, size_t panel)
{
    const int8_t *columns = (const int8_t *)panels->values + panel * panels->pairs * 2 * VB_PANEL;
    ints sums[PAIRS_AT_ONCE][PANEL_VECTORS] = {{{0}}};
    for (size_t pair = 0; pair < panels->pairs; pair += PAIRS_AT_ONCE) {
        UNROLLED
        for (size_t chain = 0; chain < PAIRS_AT_ONCE; chain++) {
            ints both = splat_pair(row.values, pair + chain);
            if (chain % 2 == 0)
                prefetch(columns, (size_t)16 * VB_CACHE_LINE);
            UNROLLED
            for (size_t part = 0; part < PANEL_VECTORS; part++, columns += (size_t)2 * LANES)
                sums[chain][part] =
                    add_pair_products(sums[chain][part], both, load_byte_pairs(columns));
        }
    }
    UNROLLED
    for (size_t part = 0; part < PANEL_VECTORS; part++)
        store_floats(out + part * LANES,
                     scaled(sums[0][part] + sums[1][part] + sums[2][part] + sums[3][part],
                            row.factor, panels, panel * VB_PANEL + part * LANES));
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
