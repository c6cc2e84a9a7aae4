/* Products of many rows with many columns, a tile at a time: its sums stay in registers, and each
 * load serves a whole row or column of them. A short tile repeats its last row. */
#ifndef VB_ANN_KERNELS_TILE_LOOPS_H
#define VB_ANN_KERNELS_TILE_LOOPS_H

#include "ann/kernels/integer_loops.h"

enum {
    TILE_ROWS = VECTOR_BYTES == 64 ? 8 : 6,
    ROUGH_TILE_ROWS = VECTOR_BYTES == 64 ? 8 : 4, /* without VNNI, they need more registers */
    TILE_PANELS = VECTOR_BYTES == 64 ? 3 : 1,
    TILE_VECTORS = TILE_PANELS * PANEL_VECTORS,
};

typedef enum tile_kind {
    WORDS_BY_WORDS,
    WORDS_BY_BYTES,
    ROUGH,
} tile_kind;

/* Either form of panels. A step is what one lane of a row meets: a pair of values or a quad. */
typedef struct columns {
    tile_kind kind;
    const char *values;
    const float *scales;
    const float *biases;
    size_t steps;
} columns;

typedef struct tile {
    const void *rows[TILE_ROWS];
    float factors[TILE_ROWS];
    ints sums[TILE_ROWS][TILE_VECTORS];
} tile;

INLINE size_t tile_height(tile_kind kind)
{
    return kind == ROUGH ? ROUGH_TILE_ROWS : TILE_ROWS;
}

INLINE columns rough_columns(const vb_rough_panels *panels)
{
    return (columns){ROUGH, (const char *)panels->values, panels->scales, panels->biases,
                     panels->quads};
}

/* A rough row's sums start with what takes back the columns' zero. */
INLINE void set_row(tile *out, size_t place, const void *rows, size_t row, tile_kind kind)
{
    const vb_rough *rough = rows;
    const vb_words *words = rows;
    out->rows[place] = kind == ROUGH ? (const void *)rough[row].values : words[row].values;
    out->factors[place] = kind == ROUGH ? rough[row].factor : words[row].factor;
    UNROLLED
    for (size_t part = 0; part < TILE_VECTORS; part++)
        out->sums[place][part] = (ints){0} - (kind == ROUGH ? VB_ROUGH_ZERO * rough[row].sum : 0);
}

INLINE void sum_tile(tile *out, columns from, size_t panel, size_t width)
{
    size_t size = from.kind == WORDS_BY_BYTES ? VECTOR_BYTES / 2 : VECTOR_BYTES;
    size_t panel_size = from.steps * PANEL_VECTORS * size;
    const char *next = from.values + panel * panel_size;
    for (size_t step = 0; step < from.steps; step++, next += PANEL_VECTORS * size) {
        ints values[TILE_VECTORS];
        UNROLLED
        for (size_t part = 0; part < width * PANEL_VECTORS; part++) {
            const char *at = next + part / PANEL_VECTORS * panel_size + part % PANEL_VECTORS * size;
            values[part] = from.kind == WORDS_BY_BYTES ? load_byte_pairs(at) : load_ints(at);
        }
        UNROLLED
        for (size_t row = 0; row < tile_height(from.kind); row++) {
            ints lane = splat_lane(out->rows[row], step);
            ints *sums = out->sums[row];
            UNROLLED
            for (size_t part = 0; part < width * PANEL_VECTORS; part++)
                sums[part] = from.kind == ROUGH ? add_quad_products(sums[part], values[part], lane)
                                                : add_pair_products(sums[part], values[part], lane);
        }
    }
}

INLINE floats tile_products(const tile *summed, size_t row, size_t part, columns from, size_t panel)
{
    size_t column = panel * VB_PANEL + part * LANES;
    return scaled(summed->sums[row][part], summed->factors[row], from.scales + column,
                  from.biases + column);
}

/* Whether to take `width` of the panels that are left. Four go as two and two, since one alone is
 * bound by its loads. */
INLINE bool strip_fits(size_t width, size_t left)
{
    return width <= left && (width != 3 || left != 4);
}

INLINE void multiply_strip(float *out, size_t stride, const void *rows, size_t count, columns from,
                           size_t panel, size_t width)
{
    for (size_t first = 0; first < count; first += tile_height(from.kind)) {
        tile work;
        UNROLLED
        for (size_t row = 0; row < tile_height(from.kind); row++)
            set_row(&work, row, rows, VB_MIN(first + row, count - 1), from.kind);
        sum_tile(&work, from, panel, width);
        UNROLLED
        for (size_t row = 0; row < tile_height(from.kind); row++) {
            float *products = out + VB_MIN(first + row, count - 1) * stride;
            UNROLLED
            for (size_t part = 0; part < width * PANEL_VECTORS; part++)
                store_floats(products + part * LANES, tile_products(&work, row, part, from, panel));
        }
    }
}

INLINE void multiply_strips(float *out, size_t stride, const void *rows, size_t count, columns from,
                            size_t first, size_t end)
{
    UNROLLED
    for (size_t width = TILE_PANELS; width > 0; width--)
        for (; strip_fits(width, end - first); first += width, out += width * VB_PANEL)
            multiply_strip(out, stride, rows, count, from, first, width);
}

static void multiply(float *out, size_t stride, const vb_words *rows, size_t count,
                     const vb_panels *panels, size_t first, size_t end)
{
    columns words = {WORDS_BY_WORDS, panels->values, panels->scales, panels->biases, panels->pairs};
    columns bytes = {WORDS_BY_BYTES, panels->values, panels->scales, panels->biases, panels->pairs};
    if (panels->value_size == 1)
        multiply_strips(out, stride, rows, count, bytes, first, end);
    else
        multiply_strips(out, stride, rows, count, words, first, end);
}

static void multiply_rough(float *out, size_t stride, const vb_rough *rows, size_t count,
                           const vb_rough_panels *panels)
{
    multiply_strips(out, stride, rows, count, rough_columns(panels), 0, panels->count);
}

INLINE void lower_row(vb_least *least, const tile *summed, size_t row, columns from, size_t panel,
                      size_t width)
{
    UNROLLED
    for (size_t place = 0; place < VB_PANEL; place += LANES) {
        floats keys = load_floats(least->keys + place);
        ints numbers = load_ints(least->columns + place);
        UNROLLED
        for (size_t column = place; column < width * VB_PANEL; column += VB_PANEL) {
            floats next = tile_products(summed, row, column / LANES, from, panel);
            numbers =
                either(next < keys, lane_numbers() + (int32_t)(panel * VB_PANEL + column), numbers);
            keys = lesser(next, keys);
        }
        store_floats(least->keys + place, keys);
        store_ints(least->columns + place, numbers);
    }
}

INLINE void lower_strip(vb_least *least, const vb_rough *rows, const uint32_t *picks, size_t count,
                        columns from, size_t panel, size_t width)
{
    for (size_t first = 0; first < count; first += tile_height(from.kind)) {
        tile work;
        UNROLLED
        for (size_t row = 0; row < tile_height(from.kind); row++)
            set_row(&work, row, rows, picks[VB_MIN(first + row, count - 1)], ROUGH);
        for (size_t row = first + ROUGH_TILE_ROWS; row < VB_MIN(first + 2 * ROUGH_TILE_ROWS, count);
             row++)
            for (size_t at = 0; at < from.steps * sizeof(int32_t); at += VB_CACHE_LINE)
                prefetch(rows[picks[row]].values, at);
        sum_tile(&work, from, panel, width);
        UNROLLED
        for (size_t row = 0; row < tile_height(from.kind); row++)
            lower_row(&least[picks[VB_MIN(first + row, count - 1)]], &work, row, from, panel,
                      width);
    }
}

static void lower(vb_least *least, const vb_rough *rows, const uint32_t *picks, size_t count,
                  const vb_rough_panels *panels, size_t first, size_t end)
{
    columns from = rough_columns(panels);
    UNROLLED
    for (size_t width = TILE_PANELS; width > 0; width--)
        for (; strip_fits(width, end - first); first += width)
            lower_strip(least, rows, picks, count, from, first, width);
}

#endif
