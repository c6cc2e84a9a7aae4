/* Products of vectors held as 16-bit and 8-bit integers: twice the rate of floats, from a half or a
 * quarter of the memory. Lengths are bounded so that no sum overflows. */
#ifndef VB_ANN_KERNELS_INTEGER_LOOPS_H
#define VB_ANN_KERNELS_INTEGER_LOOPS_H

#include "ann/kernels/lanes.h"

enum {
    PANELS_AT_ONCE = 4 / PANEL_VECTORS,
};

/* The lane at `position` of an array that need not be aligned, in every lane. */
INLINE ints splat_lane(const void *lanes, size_t position)
{
    int32_t lane;
    memcpy(&lane, (const char *)lanes + position * sizeof lane, sizeof lane);
    return (ints){0} + lane;
}

INLINE floats scaled(ints products, float factor, const float *scales, const float *biases)
{
    return multiply_add(to_floats(products), load_floats(scales) * factor, load_floats(biases));
}

/* Several panels share each load of the row, and alternate pairs have their own sums. */
INLINE void multiply_across(float *out, vb_words row, const vb_panels *panels, size_t first,
                            size_t count)
{
    size_t panel_size = panels->pairs * 2 * VB_PANEL;
    const int8_t *columns = (const int8_t *)panels->values + first * panel_size;
    ints sums[PANELS_AT_ONCE][2 * PANEL_VECTORS] = {{{0}}};
    for (size_t pair = 0; pair < panels->pairs; pair += 2, columns += 4 * VB_PANEL) {
        ints both[2] = {splat_lane(row.values, pair), splat_lane(row.values, pair + 1)};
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
            store_floats(out + column, scaled(products, row.factor, panels->scales + column,
                                              panels->biases + column));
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
    return total_of(sums[0]);
}

static void dot_picked(float *out, const int16_t *words, const int8_t *bytes, const uint32_t *picks,
                       size_t count)
{
    for (size_t first = 0; first < VB_PANEL; first += LANES) {
        ints sums[LANES];
        UNROLLED
        for (size_t row = 0; row < LANES; row++)
            sums[row] = (ints){0};
        for (size_t at = 0; at < count; at += (size_t)2 * LANES) {
            ints pairs = load_ints(words + at);
            UNROLLED
            for (size_t row = 0; row < LANES; row++)
                sums[row] = add_pair_products(
                    sums[row], pairs, load_byte_pairs(bytes + picks[first + row] * count + at));
        }
        transpose(sums);
        UNROLLED
        for (size_t row = 1; row < LANES; row++)
            sums[0] += sums[row];
        store_floats(out + first, to_floats(sums[0]));
    }
}

static int32_t sum_bytes(const int8_t *bytes, size_t quads)
{
    ints ones = (ints){0} + 0x01010101;
    size_t whole = quads / LANES * VECTOR_BYTES;
    ints sums = add_quad_products((ints){0}, ones, (ints)load_first(bytes + whole, quads % LANES));
    for (size_t at = 0; at < whole; at += VECTOR_BYTES)
        sums = add_quad_products(sums, ones, load_ints(bytes + at));
    return total_of(sums);
}

#endif
