/* The primitives for AVX2 with FMA. */
#include <immintrin.h>

#define VECTOR_BYTES 32
#include "ann/kernels/lanes.h"

INLINE floats splat(float value)
{
    return _mm256_set1_ps(value);
}

INLINE floats multiply_add(floats a, floats b, floats sum)
{
    return _mm256_fmadd_ps(a, b, sum);
}

INLINE floats lesser(floats a, floats b)
{
    return _mm256_min_ps(a, b);
}

INLINE floats greater(floats a, floats b)
{
    return _mm256_max_ps(a, b);
}

INLINE float sum_of(floats values)
{
    __m128 half = _mm_add_ps(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1));
    half = _mm_add_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_add_ss(half, _mm_movehdup_ps(half)));
}

INLINE float least_of(floats values)
{
    __m128 half = _mm_min_ps(_mm256_castps256_ps128(values), _mm256_extractf128_ps(values, 1));
    half = _mm_min_ps(half, _mm_movehl_ps(half, half));
    return _mm_cvtss_f32(_mm_min_ss(half, _mm_movehdup_ps(half)));
}

INLINE ints rounded(floats values)
{
    return (ints)_mm256_cvtps_epi32(values);
}

INLINE uint32_t bits_below(floats a, floats b)
{
    return (uint32_t)_mm256_movemask_ps(_mm256_cmp_ps(a, b, _CMP_LT_OQ));
}

/* Not by pext, which takes AMD's processors before Zen 3 over a hundred cycles. */
INLINE void store_selected(void *to, ints values, uint32_t bits)
{
    uint64_t upper = selected_of_four(bits >> 4) + 0x04040404U;
    uint64_t numbers = selected_of_four(bits & 15) | upper << 8 * count_bits(bits & 15);
    __m128i lanes = _mm_cvtsi64_si128((int64_t)numbers);
    store_ints(to, (ints)_mm256_permutevar8x32_epi32((__m256i)values, _mm256_cvtepu8_epi32(lanes)));
}

INLINE floats load_first(const void *from, size_t count)
{
    return _mm256_maskload_ps(from, (__m256i)(lane_numbers() < (int32_t)count));
}

INLINE ints load_words(const void *from)
{
    return (ints)_mm256_cvtepi16_epi32(_mm_loadu_si128(from));
}

INLINE ints load_bytes(const void *from)
{
    return (ints)_mm256_cvtepi8_epi32(_mm_loadl_epi64(from));
}

INLINE ints load_byte_pairs(const void *from)
{
    return (ints)_mm256_cvtepi8_epi16(_mm_loadu_si128(from));
}

INLINE __m128i to_words(ints values)
{
    return _mm_packs_epi32(_mm256_castsi256_si128((__m256i)values),
                           _mm256_extracti128_si256((__m256i)values, 1));
}

INLINE void store_words(void *to, ints values)
{
    _mm_storeu_si128(to, to_words(values));
}

INLINE void store_bytes(void *to, ints values)
{
    __m128i words = to_words(values);
    _mm_storel_epi64(to, _mm_packs_epi16(words, words));
}

INLINE ints add_pair_products(ints sum, ints a, ints b)
{
    return sum + (ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

INLINE ints add_quad_products(ints sum, ints a, ints b)
{
    __m256i pairs = _mm256_maddubs_epi16((__m256i)a, (__m256i)b);
    return sum + (ints)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
}

/* Each quarter is turned within its half of four vectors, and then two quarters swap. */
INLINE void transpose(ints *square)
{
    __m256i turned[LANES];
    UNROLLED
    for (size_t at = 0; at < LANES; at += 4) {
        __m256i a = _mm256_unpacklo_epi32((__m256i)square[at], (__m256i)square[at + 1]);
        __m256i b = _mm256_unpackhi_epi32((__m256i)square[at], (__m256i)square[at + 1]);
        __m256i c = _mm256_unpacklo_epi32((__m256i)square[at + 2], (__m256i)square[at + 3]);
        __m256i d = _mm256_unpackhi_epi32((__m256i)square[at + 2], (__m256i)square[at + 3]);
        turned[at] = _mm256_unpacklo_epi64(a, c);
        turned[at + 1] = _mm256_unpackhi_epi64(a, c);
        turned[at + 2] = _mm256_unpacklo_epi64(b, d);
        turned[at + 3] = _mm256_unpackhi_epi64(b, d);
    }
    UNROLLED
    for (size_t at = 0; at < 4; at++) {
        square[at] = (ints)_mm256_permute2x128_si256(turned[at], turned[at + 4], 0x20);
        square[at + 4] = (ints)_mm256_permute2x128_si256(turned[at], turned[at + 4], 0x31);
    }
}

INLINE floats choose(const float *table, ints positions)
{
    return _mm256_blendv_ps(
        _mm256_permutevar8x32_ps(load_floats(table), (__m256i)positions),
        _mm256_permutevar8x32_ps(load_floats(table + LANES), (__m256i)positions),
        (floats)((uints)positions << 28));
}

INLINE octets look_up(octets table, octets positions)
{
    return (octets)_mm256_shuffle_epi8((__m256i)table, (__m256i)positions);
}

INLINE void fold(uint16_t *out, halves first, halves second)
{
    __m256i inner = _mm256_permute2x128_si256((__m256i)first, (__m256i)second, 0x21);
    __m256i outer = _mm256_blend_epi32((__m256i)first, (__m256i)second, 0xf0);
    _mm256_storeu_si256((void *)out, _mm256_add_epi16(inner, outer));
}

#include "ann/kernels/loops.h"

const vb_kernels vb_kernels_avx2 = KERNELS("avx2");
