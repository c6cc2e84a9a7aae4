/* Kernels over floats. */
#ifndef VB_ANN_KERNELS_FLOAT_LOOPS_H
#define VB_ANN_KERNELS_FLOAT_LOOPS_H

#include "ann/kernels/lanes.h"

enum {
    CHAINS = 4, /* independent sums, to hide the latency of an addition */
};

typedef enum sum_kind {
    SUM_PRODUCTS,
    SUM_SQUARED_DIFFERENCES,
    SUM_PRODUCTS_AND_SQUARES,
} sum_kind;

INLINE void add_terms(floats *sum, floats *square, floats a, floats b, sum_kind kind)
{
    if (kind == SUM_SQUARED_DIFFERENCES)
        *sum = multiply_add(a - b, a - b, *sum);
    else
        *sum = multiply_add(a, b, *sum);
    if (kind == SUM_PRODUCTS_AND_SQUARES)
        *square = multiply_add(b, b, *square);
}

INLINE float sum_terms(float *square, const char *a, const char *b, size_t count, const void *ahead,
                       sum_kind kind)
{
    floats sums[CHAINS] = {{0}};
    floats squares[CHAINS] = {{0}};
    size_t size = count * sizeof(float);
    size_t at = 0;
    while (at + sizeof sums <= size) {
        UNROLLED
        for (size_t chain = 0; chain < CHAINS; chain++, at += VECTOR_BYTES) {
            if (chain % PANEL_VECTORS == 0)
                prefetch(ahead, at);
            add_terms(&sums[chain], &squares[chain], load_floats(a + at), load_floats(b + at),
                      kind);
        }
    }
    for (; at + VECTOR_BYTES <= size; at += VECTOR_BYTES) {
        prefetch(ahead, at);
        add_terms(&sums[0], &squares[0], load_floats(a + at), load_floats(b + at), kind);
    }
    if (at < size) {
        size_t left = count % LANES;
        add_terms(&sums[1], &squares[1], load_first(a + at, left), load_first(b + at, left), kind);
    }
    prefetch(ahead, size - 1);
    if (kind == SUM_PRODUCTS_AND_SQUARES)
        *square = sum_of((squares[0] + squares[1]) + (squares[2] + squares[3]));
    return sum_of((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

static float dot(const void *a, const void *b, size_t count, const void *ahead)
{
    return sum_terms(NULL, a, b, count, ahead, SUM_PRODUCTS);
}

static float squared_distance(const void *a, const void *b, size_t count, const void *ahead)
{
    return sum_terms(NULL, a, b, count, ahead, SUM_SQUARED_DIFFERENCES);
}

static float dot_and_square(float *square, const void *a, const void *b, size_t count,
                            const void *ahead)
{
    return sum_terms(square, a, b, count, ahead, SUM_PRODUCTS_AND_SQUARES);
}

static vb_extent centre(float *out, const void *in, float before, const float *origin, float after,
                        size_t count)
{
    const char *from = in;
    floats squares[2] = {{0}};
    floats peak = {0};
    for (size_t at = 0; at < vb_padded(count);) {
        UNROLLED
        for (size_t chain = 0; chain < 2; chain++, at += LANES) {
            floats values = {0};
            if (at + LANES <= count)
                values = load_floats(from + at * sizeof(float));
            else if (at < count)
                values = load_first(from + at * sizeof(float), count - at);
            values = (values * before - load_floats(origin + at)) * after;
            store_floats(out + at, values);
            squares[chain] = multiply_add(values, values, squares[chain]);
            peak = greater(peak, magnitudes(values));
        }
    }
    return (vb_extent){sum_of(squares[0] + squares[1]), -least_of(-peak)};
}

static vb_extent extent(const float *in, size_t count)
{
    floats squares = {0};
    floats peak = {0};
    for (size_t at = 0; at < count; at += LANES) {
        floats values = load_floats(in + at);
        squares = multiply_add(values, values, squares);
        peak = greater(peak, magnitudes(values));
    }
    return (vb_extent){sum_of(squares), -least_of(-peak)};
}

static void add_scaled(float *sum, const float *in, float factor, size_t count)
{
    for (size_t at = 0; at < count; at += LANES)
        store_floats(sum + at,
                     multiply_add(load_floats(in + at), splat(factor), load_floats(sum + at)));
}

static void add_bytes(float *sum, const int8_t *in, float factor, size_t count)
{
    for (size_t at = 0; at < count; at += LANES) {
        floats values = to_floats(load_bytes(in + at));
        store_floats(sum + at, multiply_add(values, splat(factor), load_floats(sum + at)));
    }
}

static void round_to_words(int16_t *out, const float *in, float factor, size_t count)
{
    for (size_t at = 0; at < count; at += LANES)
        store_words(out + at, rounded(load_floats(in + at) * factor));
}

static void round_difference(int16_t *out, vb_words a, vb_rough b, size_t count)
{
    for (size_t at = 0; at < count; at += LANES)
        store_words(out + at,
                    rounded(multiply_add(to_floats(load_words(a.values + at)), splat(a.factor),
                                         to_floats(load_bytes(b.values + at)) * -b.factor)));
}

static float round_to_bytes(int8_t *out, const float *in, float factor, size_t count)
{
    ints squares = {0};
    for (size_t at = 0; at < count; at += LANES) {
        ints values = rounded(load_floats(in + at) * factor);
        store_bytes(out + at, values);
        squares += values * values;
    }
    return sum_of(to_floats(squares));
}

#endif
