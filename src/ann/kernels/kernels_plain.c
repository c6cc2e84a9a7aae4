/* The primitives for any processor, on vectors that the compiler lowers as it can. */
#define VECTOR_BYTES 16
#include "ann/kernels/lanes.h"

typedef int16_t four_words __attribute__((vector_size(8)));
typedef int16_t eight_words __attribute__((vector_size(16)));
typedef int8_t four_bytes __attribute__((vector_size(4)));
typedef int8_t eight_bytes __attribute__((vector_size(8)));

INLINE floats splat(float value)
{
    return (floats){value, value, value, value};
}

INLINE floats multiply_add(floats a, floats b, floats sum)
{
    return a * b + sum;
}

INLINE floats lesser(floats a, floats b)
{
    return (floats)either(a < b, (ints)a, (ints)b);
}

INLINE floats greater(floats a, floats b)
{
    return (floats)either(a > b, (ints)a, (ints)b);
}

INLINE float sum_of(floats values)
{
    return (values[0] + values[2]) + (values[1] + values[3]);
}

INLINE float least_of(floats values)
{
    return VB_MIN(VB_MIN(values[0], values[2]), VB_MIN(values[1], values[3]));
}

/* Adding 1.5 * 2^23 leaves the nearest integer in the low bits. */
INLINE ints rounded(floats values)
{
    return (ints)((uints)(values + 0x1.8p23F) - (uints)splat(0x1.8p23F));
}

INLINE uint32_t bits_below(floats a, floats b)
{
    ints bits = (a < b) & (ints){1, 2, 4, 8};
    return (uint32_t)(bits[0] | bits[1] | bits[2] | bits[3]);
}

INLINE void store_selected(void *to, ints values, uint32_t bits)
{
    int32_t *next = to;
    for (size_t lane = 0; lane < LANES; next += bits >> lane++ & 1) {
        int32_t value = values[lane];
        memcpy(next, &value, sizeof value);
    }
}

INLINE floats load_first(const void *from, size_t count)
{
    floats values = {0};
    memcpy(&values, from, count % LANES * sizeof(float));
    return values;
}

INLINE ints load_words(const void *from)
{
    four_words words;
    memcpy(&words, from, sizeof words);
    return __builtin_convertvector(words, ints);
}

INLINE ints load_bytes(const void *from)
{
    four_bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return __builtin_convertvector(bytes, ints);
}

INLINE ints load_byte_pairs(const void *from)
{
    eight_bytes bytes;
    memcpy(&bytes, from, sizeof bytes);
    return (ints) __builtin_convertvector(bytes, eight_words);
}

INLINE void store_words(void *to, ints values)
{
    four_words words = __builtin_convertvector(values, four_words);
    memcpy(to, &words, sizeof words);
}

INLINE void store_bytes(void *to, ints values)
{
    four_bytes bytes = __builtin_convertvector(values, four_bytes);
    memcpy(to, &bytes, sizeof bytes);
}

INLINE ints low_words(ints pairs)
{
    return (ints)((uints)pairs << 16) >> 16;
}

INLINE ints add_pair_products(ints sum, ints a, ints b)
{
    return sum + low_words(a) * low_words(b) + (a >> 16) * (b >> 16);
}

/* Sums of two products fit 16 bits. */
INLINE ints add_quad_products(ints sum, ints a, ints b)
{
    eight_words even = (eight_words)((halves)a & 0xff) * ((eight_words)((halves)b << 8) >> 8);
    ints pairs = (ints)(even + ((eight_words)a >> 8) * ((eight_words)b >> 8));
    return sum + low_words(pairs) + (pairs >> 16);
}

INLINE void transpose(ints *square)
{
    ints old[LANES];
    memcpy(old, square, sizeof old);
    for (size_t at = 0; at < LANES; at++)
        square[at] = (ints){old[0][at], old[1][at], old[2][at], old[3][at]};
}

INLINE floats choose(const float *table, ints positions)
{
    positions &= 15;
    return (floats){table[positions[0]], table[positions[1]], table[positions[2]],
                    table[positions[3]]};
}

INLINE octets look_up(octets table, octets positions)
{
    octets found = {0};
    for (size_t at = 0; at < VECTOR_BYTES; at++)
        found[at] = table[positions[at]];
    return found;
}

INLINE void fold(uint16_t *out, halves first, halves second)
{
    memcpy(out, &first, sizeof first);
    memcpy(out + 8, &second, sizeof second);
}

#include "ann/kernels/loops.h"

const vb_kernels vb_kernels_plain = KERNELS("plain");
