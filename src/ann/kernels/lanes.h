/* Vector types of VECTOR_BYTES, and the primitives that an instruction set must define for them. */
#ifndef VB_ANN_KERNELS_LANES_H
#define VB_ANN_KERNELS_LANES_H

#include "ann/kernels/kernels.h"

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float floats __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint32_t uints __attribute__((vector_size(VECTOR_BYTES)));
typedef uint16_t halves __attribute__((vector_size(VECTOR_BYTES)));
typedef uint8_t octets __attribute__((vector_size(VECTOR_BYTES)));

enum {
    LANES = VECTOR_BYTES / 4,
    PANEL_VECTORS = VB_PANEL / LANES,
    ALL_LANES = (1 << LANES) - 1,
};

INLINE floats splat(float value);
INLINE floats multiply_add(floats a, floats b, floats sum);

/* Each gives `b` where `a` is a NaN. */
INLINE floats lesser(floats a, floats b);
INLINE floats greater(floats a, floats b);

INLINE float sum_of(floats values);
INLINE float least_of(floats values);
INLINE ints rounded(floats values);

/* A bit for each lane in which `a` is less than `b`. */
INLINE uint32_t bits_below(floats a, floats b);

/* Stores the lanes whose bits are set, side by side, and may overwrite a whole vector. */
INLINE void store_selected(void *to, ints values, uint32_t bits);

/* Fewer than LANES floats, then zeros. */
INLINE floats load_first(const void *from, size_t count);

/* LANES signed integers of 16 or 8 bits, and twice as many 8-bit ones as pairs of 16 bits. */
INLINE ints load_words(const void *from);
INLINE ints load_bytes(const void *from);
INLINE ints load_byte_pairs(const void *from);

/* The low 16 or 8 bits of each lane, whose value fits them as a signed integer. */
INLINE void store_words(void *to, ints values);
INLINE void store_bytes(void *to, ints values);

/* Adds to each lane the products of the two pairs of signed 16-bit integers in it. */
INLINE ints add_pair_products(ints sum, ints a, ints b);

/* Adds to each lane the products of its four bytes: those of `a` are from 0 to 127, and those of
 * `b` from -127 to 127. */
INLINE ints add_quad_products(ints sum, ints a, ints b);

/* Turns LANES vectors about their diagonal. */
INLINE void transpose(ints *square);

/* Of the VB_CODEWORDS floats in `table`, those that the low four bits of the lanes name. */
INLINE floats choose(const float *table, ints positions);

/* Within each 16 bytes, the bytes of `table` at `positions`, which are below 16. */
INLINE octets look_up(octets table, octets positions);

/* Adds up the 16-byte parts of `first` into eight numbers, and of `second` into eight more. */
INLINE void fold(uint16_t *out, halves first, halves second);

INLINE floats load_floats(const void *from)
{
    floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE ints load_ints(const void *from)
{
    ints values;
    memcpy(&values, from, sizeof values);
    return values;
}

INLINE void store_floats(void *to, floats values)
{
    memcpy(to, &values, sizeof values);
}

INLINE void store_ints(void *to, ints values)
{
    memcpy(to, &values, sizeof values);
}

INLINE size_t count_bits(uint32_t bits)
{
    return (size_t)__builtin_popcount(bits);
}

INLINE floats magnitudes(floats values)
{
    return (floats)((ints)values & INT32_MAX);
}

INLINE int32_t total_of(ints values)
{
    int32_t total = 0;
    for (size_t lane = 0; lane < LANES; lane++)
        total += values[lane];
    return total;
}

/* The numbers of those of four bits that are set, in a byte each. */
INLINE uint32_t selected_of_four(uint32_t bits)
{
    static const uint32_t numbers[] = {
        0x0, 0x0,   0x1,   0x100,   0x2,   0x200,   0x201,   0x20100,
        0x3, 0x300, 0x301, 0x30100, 0x302, 0x30200, 0x30201, 0x3020100,
    };
    return numbers[bits];
}

INLINE ints either(ints condition, ints a, ints b)
{
    return (condition & a) | (~condition & b);
}

INLINE floats to_floats(ints values)
{
    return __builtin_convertvector(values, floats);
}

INLINE ints lane_numbers(void)
{
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return load_ints(numbers);
}

INLINE void prefetch(const void *base, size_t offset)
{
    __builtin_prefetch(vb_beyond(base, offset));
}

#endif
