/* Kernels that pick the least of many keys, by counting and not by branching on each. */
#ifndef VB_ANN_KERNELS_KEY_LOOPS_H
#define VB_ANN_KERNELS_KEY_LOOPS_H

#include <math.h>

#include "ann/kernels/lanes.h"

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

/* Transposes each square of LANES rows of `count` keys where it lies. */
INLINE void turn_squares(float *keys, size_t count)
{
    for (size_t at = 0; at < count; at += LANES) {
        ints square[LANES];
        UNROLLED
        for (size_t row = 0; row < LANES; row++)
            square[row] = load_ints(keys + row * count + at);
        transpose(square);
        UNROLLED
        for (size_t row = 0; row < LANES; row++)
            store_ints(keys + row * count + at, square[row]);
    }
}

/* Of keys so turned, makes those that were `taken` infinite, and finds the least of the rest. */
INLINE ints take_least(float *keys, size_t count, ints taken)
{
    floats least = splat(INFINITY);
    ints best = {0};
    ints position = {0};
    for (size_t first = 0; first < count; first += LANES) {
        UNROLLED
        for (size_t at = 0; at < LANES; at++, position += 1) {
            float *place = keys + at * count + first;
            floats next =
                (floats)either(taken == position, (ints)splat(INFINITY), load_ints(place));
            store_floats(place, next);
            best = either(next < least, position, best);
            least = lesser(next, least);
        }
    }
    return best;
}

/* A row goes in each lane, so that no comparison has to cross lanes. */
static void least_few(uint32_t *out, float *keys, size_t count, size_t rows, size_t wanted)
{
    for (size_t first = 0; first < rows; first += LANES, keys += LANES * count) {
        turn_squares(keys, count);
        ints taken = (ints){0} - 1;
        for (size_t choice = 0; choice < wanted; choice++) {
            taken = take_least(keys, count, taken);
            for (size_t row = first; row < VB_MIN(first + LANES, rows); row++)
                out[row * wanted + choice] = (uint32_t)taken[row - first];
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
