/* Kernels that pick the least of many keys, by counting and not by branching on each. */
#ifndef VB_ANN_KERNELS_KEY_LOOPS_H
#define VB_ANN_KERNELS_KEY_LOOPS_H

#include <float.h>
#include <math.h>

#include "ann/kernels/lanes.h"

enum {
    FEW = 6, /* least keys that one pass finds */
};

static size_t smallest(const float *keys, size_t count)
{
    floats least = load_floats(keys);
    ints starts = {0};
    for (size_t at = LANES; at < count; at += LANES) {
        floats next = load_floats(keys + at);
        starts = either(next < least, (ints){0} + (int32_t)at, starts);
        least = lesser(least, next);
    }
    /* The last lane stands in if a NaN leaves none equal. */
    int lane = __builtin_ctz(~bits_below(splat(least_of(least)), least) | 1U << (LANES - 1));
    return (size_t)starts[lane] + (size_t)lane;
}

static void least_by_place(float *out, const float *keys, size_t count)
{
    floats least[PANEL_VECTORS];
    memcpy(least, keys, sizeof least);
    for (size_t at = VB_PANEL; at < count; at += VB_PANEL) {
        UNROLLED
        for (size_t part = 0; part < PANEL_VECTORS; part++)
            least[part] = lesser(load_floats(keys + at + part * LANES), least[part]);
    }
    memcpy(out, least, sizeof least);
}

/* Transposes each square of LANES rows of `count` keys where it lies. Each key gets its position in
 * the bits of `mask`, which also makes it unlike any other. */
INLINE void turn_and_number(float *keys, size_t count, int32_t mask)
{
    for (size_t at = 0; at < count; at += LANES) {
        ints square[LANES];
        UNROLLED
        for (size_t row = 0; row < LANES; row++) {
            ints finite = (ints)lesser(load_floats(keys + row * count + at), splat(FLT_MAX));
            square[row] = (finite & ~mask) | (lane_numbers() + (int32_t)at);
        }
        transpose(square);
        UNROLLED
        for (size_t row = 0; row < LANES; row++)
            store_ints(keys + row * count + at, square[row]);
    }
}

/* In each lane, the least few of `count` vectors that lie above `floor`, in order. */
INLINE void least_above(floats out[FEW], const float *keys, size_t count, floats floor)
{
    UNROLLED
    for (size_t rank = 0; rank < FEW; rank++)
        out[rank] = splat(INFINITY);
    for (size_t at = 0; at < count; at++) {
        floats next = load_floats(keys + at * LANES);
        next = (floats)either(next > floor, (ints)next, (ints)splat(INFINITY));
        UNROLLED
        for (size_t rank = 0; rank < FEW; rank++) {
            floats displaced = greater(next, out[rank]);
            out[rank] = lesser(next, out[rank]);
            next = displaced;
        }
    }
}

/* A row goes in each lane, so that no comparison has to cross lanes. */
static void least_few(uint32_t *out, float *keys, size_t count, size_t rows, size_t wanted)
{
    int32_t mask = (int32_t)(UINT32_MAX >> __builtin_clz((uint32_t)count - 1));
    for (size_t first = 0; first < rows; first += LANES, keys += LANES * count) {
        turn_and_number(keys, count, mask);
        floats least[FEW];
        least[FEW - 1] = splat(-INFINITY);
        for (size_t choice = 0; choice < wanted; choice++) {
            if (choice % FEW == 0)
                least_above(least, keys, count, least[FEW - 1]);
            ints positions = (ints)least[choice % FEW] & mask;
            for (size_t row = first; row < VB_MIN(first + LANES, rows); row++)
                out[row * wanted + choice] = (uint32_t)positions[row - first];
        }
    }
}

static size_t not_above(uint32_t *out, const float *keys, float limit, size_t count)
{
    size_t found = 0;
    for (size_t at = 0; at < count; at += LANES) {
        uint32_t lanes = bits_below(splat(limit), load_floats(keys + at)) ^ ALL_LANES;
        for (; lanes; lanes &= lanes - 1)
            out[found++] = (uint32_t)at + (uint32_t)__builtin_ctz(lanes);
    }
    return found;
}

static size_t below_limits(uint32_t *out, const float *keys, float bias, const float *limits,
                           size_t count)
{
    size_t found = 0;
    for (size_t at = 0; at < count; at += LANES) {
        uint32_t lanes = bits_below(load_floats(keys + at) + bias, load_floats(limits + at));
        store_selected(out + found, lane_numbers() + (int32_t)at, lanes);
        found += count_bits(lanes);
    }
    return found;
}

static inline size_t count_below(const float *keys, float limit, size_t count)
{
    size_t below = 0;
    for (size_t at = 0; at < count; at += LANES)
        below += count_bits(bits_below(load_floats(keys + at), splat(limit)));
    return below;
}

/* Integers that sort as floats do, with one for both zeros. */
INLINE int64_t float_rank(float value)
{
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits < 0 ? -(bits & INT32_MAX) : bits;
}

INLINE float float_of_rank(int64_t rank)
{
    uint32_t bits = rank < 0 ? (uint32_t)-rank | 0x80000000U : (uint32_t)rank;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

enum {
    STEPS_BY_VALUE = 12,
};

/* Bisects between the least key and the greatest finite one: at first by value, as half of all
 * floats lie between -1 and 1, and then by rank, which ends soon whatever the keys. */
static float cut(const float *keys, size_t count, size_t fewest, size_t most)
{
    floats least = splat(INFINITY);
    floats greatest = splat(-INFINITY);
    for (size_t at = 0; at < count; at += LANES) {
        floats next = load_floats(keys + at);
        least = lesser(next, least);
        greatest = greater(multiply_add(next, splat(0), next),
                           greatest); /* a NaN for infinity, which loses */
    }
    int64_t low = float_rank(least_of(least));
    int64_t high = float_rank(-least_of(-greatest)) + 1;
    for (size_t step = 0; high - low > 1; step++) {
        int64_t by_value = float_rank(float_of_rank(low) / 2 + float_of_rank(high) / 2);
        bool is_useful = step < STEPS_BY_VALUE && by_value > low && by_value < high;
        int64_t middle = is_useful ? by_value : (low + high) / 2;
        size_t below = count_below(keys, float_of_rank(middle), count);
        if (below - fewest <= most - fewest)
            return float_of_rank(middle);
        low = below < fewest ? middle : low;
        high = below < fewest ? high : middle;
    }
    return float_of_rank(high);
}

static void collect(vb_pool *shared, const float *keys, const uint32_t *ids, size_t count)
{
    vb_pool pool = *shared;
    for (size_t at = 0; at < count; at += LANES) {
        floats next = load_floats(keys + at);
        ints next_ids = ids ? load_ints(ids + at) : lane_numbers() + (int32_t)at;
        uint32_t below = bits_below(next, splat(pool.limit));
        store_selected(pool.keys + pool.count, (ints)next, below);
        store_selected(pool.ids + pool.count, next_ids, below);
        pool.count += count_bits(below);
    }
    shared->count = pool.count;
}

#endif
