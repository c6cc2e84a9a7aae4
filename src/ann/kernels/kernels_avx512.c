/* The primitives for AVX-512 with BW, DQ, VL and VNNI. */
#include <immintrin.h>

#define VECTOR_BYTES 64
#include "ann/kernels/lanes.h"

INLINE floats splat(float value)
{
    return _mm512_set1_ps(value);
}

INLINE floats multiply_add(floats a, floats b, floats sum)
{
    return _mm512_fmadd_ps(a, b, sum);
}

INLINE floats lesser(floats a, floats b)
{
    return _mm512_min_ps(a, b);
}

INLINE floats greater(floats a, floats b)
{
    return _mm512_max_ps(a, b);
}

INLINE float sum_of(floats values)
{
    return _mm512_reduce_add_ps(values);
}

INLINE float least_of(floats values)
{
    return _mm512_reduce_min_ps(values);
}

INLINE ints rounded(floats values)
{
    return (ints)_mm512_cvtps_epi32(values);
}

INLINE uint32_t bits_below(floats a, floats b)
{
    return _mm512_cmp_ps_mask(a, b, _CMP_LT_OQ);
}

INLINE void store_selected(void *to, ints values, uint32_t bits)
{
    store_ints(to, (ints)_mm512_maskz_compress_epi32((__mmask16)bits, (__m512i)values));
}

INLINE floats load_first(const void *from, size_t count)
{
    return _mm512_maskz_loadu_ps((__mmask16)((1U << count) - 1), from);
}

INLINE ints load_words(const void *from)
{
    return (ints)_mm512_cvtepi16_epi32(_mm256_loadu_si256(from));
}

INLINE ints load_bytes(const void *from)
{
    return (ints)_mm512_cvtepi8_epi32(_mm_loadu_si128(from));
}

INLINE ints load_byte_pairs(const void *from)
{
    return (ints)_mm512_cvtepi8_epi16(_mm256_loadu_si256(from));
}

INLINE void store_words(void *to, ints values)
{
    _mm256_storeu_si256(to, _mm512_cvtepi32_epi16((__m512i)values));
}

INLINE void store_bytes(void *to, ints values)
{
    _mm_storeu_si128(to, _mm512_cvtepi32_epi8((__m512i)values));
}

INLINE ints add_pair_products(ints sum, ints a, ints b)
{
    return (ints)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

INLINE ints add_quad_products(ints sum, ints a, ints b)
{
    return (ints)_mm512_dpbusd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

/* Interleaving each vector with the one half the square away, four times, transposes it. */
INLINE void transpose(ints *square)
{
    __m512i low = (__m512i)((lane_numbers() >> 1) + (lane_numbers() & 1) * LANES);
    __m512i high = (__m512i)((ints)low + LANES / 2);
    UNROLLED
    for (size_t round = 0; round < 4; round++) {
        __m512i old[LANES];
        UNROLLED
        for (size_t at = 0; at < LANES; at++)
            old[at] = (__m512i)square[at];
        UNROLLED
        for (size_t at = 0; at < LANES; at++)
            square[at] = (ints)_mm512_permutex2var_epi32(old[at / 2], at % 2 ? high : low,
                                                         old[at / 2 + LANES / 2]);
    }
}

INLINE floats choose(const float *table, ints positions)
{
    return _mm512_permutexvar_ps((__m512i)positions, load_floats(table));
}

INLINE octets look_up(octets table, octets positions)
{
    return (octets)_mm512_shuffle_epi8((__m512i)table, (__m512i)positions);
}

INLINE __m128i fold_one(halves values)
{
    __m256i half = _mm256_add_epi16(_mm512_castsi512_si256((__m512i)values),
                                    _mm512_extracti64x4_epi64((__m512i)values, 1));
    return _mm_add_epi16(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
}

INLINE void fold(uint16_t *out, halves first, halves second)
{
    _mm256_storeu_si256((void *)out, _mm256_set_m128i(fold_one(second), fold_one(first)));
}

#include "ann/kernels/loops.h"

const vb_kernels vb_kernels_avx512 = KERNELS("avx512");
