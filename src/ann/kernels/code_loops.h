/* Kernels over 4-bit product codes, which are scanned by byte shuffles as in Quick ADC (André,
 * Kermarrec and Le Scouarnec). Here the entries of codes c and c + 4 are scaled to add up within a
 * byte, which halves the widening. */
#ifndef VB_ANN_KERNELS_CODE_LOOPS_H
#define VB_ANN_KERNELS_CODE_LOOPS_H

#include <float.h>

#include "ann/kernels/lanes.h"
#include "base/bits.h"

enum {
    PARTNER = VB_CODE_GROUP / 2,
    PARTNER_BYTES = PARTNER * VB_CODEWORDS,
    PREFETCH_BYTES = 2048,
};

/* The products of a vector with the codewords of one code. */
INLINE void multiply_codewords(floats *out, const vb_codebook *codebook, size_t code,
                               const float *vector)
{
    vb_span span = codebook->spans[code];
    floats sums[PANEL_VECTORS] = {{0}};
    for (size_t at = span.first; at < (size_t)span.first + span.count; at++) {
        const float *values = codebook->values + at * VB_CODEWORDS;
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++)
            sums[part] =
                multiply_add(splat(vector[at]), load_floats(values + part * LANES), sums[part]);
    }
    memcpy(out, sums, sizeof sums);
}

static void tabulate(vb_code_table *out, const vb_codebook *codebook, const float *vector)
{
    floats products[VB_MAX_CODES][PANEL_VECTORS];
    float lows[VB_MAX_CODES];
    float ranges[VB_MAX_CODES];
    float widest = 1e-30F;
    float base = 0;
    size_t codes = codebook->codes;
    for (size_t code = 0; code < codes; code++) {
        multiply_codewords(products[code], codebook, code, vector);
        floats low = products[code][0];
        floats high = low;
        UNROLLED
        for (size_t part = 1; part < PANEL_VECTORS; part++) {
            low = lesser(low, products[code][part]);
            high = greater(high, products[code][part]);
        }
        lows[code] = least_of(low);
        ranges[code] = -least_of(-high) - lows[code];
        base += lows[code];
        if (code & PARTNER)
            widest = VB_MAX(widest, ranges[code] + ranges[code - PARTNER]);
    }
    float factor = (UINT8_MAX - 1) / widest; /* both partners may round up */
    for (size_t code = 0; code < codes; code++) {
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++) {
            ints entries = rounded((products[code][part] - lows[code]) * factor);
            store_bytes(out->entries + code * VB_CODEWORDS + part * LANES, (entries ^ 128) - 128);
        }
    }
    out->base = base;
    out->step = 1 / factor;
    out->codes = codes;
}

/* Each 16-bit sum takes two rows' bytes at once; the upper row's own sum then separates them. */
INLINE void sum_entries(uint16_t *out, const vb_code_table *table, const uint8_t *block,
                        const void *ahead)
{
    halves both[2] = {{0}};
    halves upper[2] = {{0}};
    size_t size = table->codes * VB_CODEWORDS;
    for (size_t group = 0; group < size; group += (size_t)2 * PARTNER_BYTES) {
        prefetch(ahead, group);
        prefetch(ahead, group + VB_CACHE_LINE);
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++) {
            size_t at = group + part * VECTOR_BYTES;
            halves codes = (halves)load_ints(block + at);
            halves partners = (halves)load_ints(block + at + PARTNER_BYTES);
            octets entries = (octets)load_ints(table->entries + at);
            octets partner_entries = (octets)load_ints(table->entries + at + PARTNER_BYTES);
            UNROLLED
            for (size_t nibble = 0; nibble < 2; nibble++, codes >>= 4, partners >>= 4) {
                halves sums = (halves)(look_up(entries, (octets)codes & 15) +
                                       look_up(partner_entries, (octets)partners & 15));
                both[nibble] += sums;
                upper[nibble] += sums >> 8;
            }
        }
    }
    UNROLLED
    for (size_t at = 0; at < sizeof(vb_block_terms); at += VB_CACHE_LINE)
        prefetch(ahead, size + at);
    fold(out, both[0] - (upper[0] << 8), upper[0]);
    fold(out + VB_BLOCK_ROWS / 2, both[1] - (upper[1] << 8), upper[1]);
}

/* Adds to the pool those of the `rows` whose keys are below its limit. */
INLINE void estimate(vb_pool *pool, const vb_list_scan *scan, const uint16_t *sums,
                     const vb_block_terms *terms, uint32_t rows)
{
    UNROLLED
    for (size_t row = 0; row < VB_BLOCK_ROWS; row += LANES) {
        floats products =
            multiply_add(to_floats(load_words(sums + row)), splat(-2 * scan->table->step),
                         splat(-2 * scan->table->base));
        uints factors = (uints)load_ints(terms->factors + row);
        floats keys = load_floats(terms->biases + row) + scan->cell_key;
        keys = multiply_add((floats)(factors << 16), splat(-2 * scan->tail), keys);
        keys = multiply_add((floats)(factors & 0xffff0000U), products, keys);
        uint32_t below = bits_below(keys, splat(pool->limit)) & rows >> row;
        uints ids = (uints)load_ints(terms->ordinals + row) + scan->first_id;
        store_selected(pool->keys + pool->count, (ints)keys, below);
        store_selected(pool->ids + pool->count, (ints)ids, below);
        pool->count += count_bits(below);
    }
}

INLINE uint32_t allowed_rows(const uint8_t *allowed, const uint32_t *ordinals)
{
    uint32_t rows = 0;
    for (size_t row = VB_BLOCK_ROWS; row-- > 0;)
        rows = 2 * rows + vb_bit_get(allowed, ordinals[row]);
    return rows;
}

static size_t scan_list(vb_pool *shared, const vb_list_scan *list, const uint8_t *blocks,
                        size_t entries, const void *next)
{
    vb_pool pool = *shared;
    vb_list_scan scan = *list;
    size_t block_size = vb_block_size(scan.table->codes);
    size_t size = vb_divide_up(entries, VB_BLOCK_ROWS) * block_size;
    size_t lead = VB_MIN(size, vb_round_up(PREFETCH_BYTES, block_size));
    size_t allowed = 0;
    for (size_t at = 0; at < size; at += block_size) {
        const vb_block_terms *terms = (const vb_block_terms *)(blocks + at + block_size) - 1;
        const void *ahead =
            at + lead < size ? blocks + at + lead : vb_beyond(next, at + lead - size);
        uint32_t rows = entries < VB_BLOCK_ROWS ? (1U << entries) - 1 : UINT32_MAX;
        entries -= VB_MIN(entries, VB_BLOCK_ROWS);
        if (scan.allowed)
            rows &= allowed_rows(scan.allowed, terms->ordinals);
        allowed += count_bits(rows);
        if (!rows) {
            prefetch(ahead, block_size - sizeof terms->ordinals);
            prefetch(ahead, block_size - VB_CACHE_LINE);
            continue;
        }
        uint16_t sums[VB_BLOCK_ROWS];
        sum_entries(sums, scan.table, blocks + at, ahead);
        estimate(&pool, &scan, sums, terms, rows);
    }
    shared->count = pool.count;
    return allowed;
}

#endif
