/* The primitives for NEON, which every 64-bit Arm processor has. */
#include <arm_neon.h>

#define VECTOR_BYTES 16
#include "ann/kernels/lanes.h"

INLINE floats splat(float value)
{
    return (floats)vdupq_n_f32(value);
}

INLINE floats multiply_add(floats a, floats b, floats sum)
{
    return (floats)vfmaq_f32((float32x4_t)sum, (float32x4_t)a, (float32x4_t)b);
}

INLINE floats lesser(floats a, floats b)
{
    return (floats)vminnmq_f32((float32x4_t)a, (float32x4_t)b);
}

INLINE floats greater(floats a, floats b)
{
    return (floats)vmaxnmq_f32((float32x4_t)a, (float32x4_t)b);
}

INLINE float sum_of(floats values)
{
    return vaddvq_f32((float32x4_t)values);
}

INLINE float least_of(floats values)
{
    return vminnmvq_f32((float32x4_t)values);
}

INLINE ints rounded(floats values)
{
    return (ints)vcvtnq_s32_f32((float32x4_t)values);
}

INLINE uint32_t bits_below(floats a, floats b)
{
    return vaddvq_u32((uint32x4_t)((a < b) & (ints){1, 2, 4, 8}));
}

INLINE void store_selected(void *to, ints values, uint32_t bits)
{
    uint32_t lanes = selected_of_four(bits);
    uints bytes = (uints)load_bytes(&lanes) * 0x04040404U + 0x03020100U;
    store_ints(to, (ints)look_up((octets)values, (octets)bytes));
}

INLINE floats load_first(const void *from, size_t count)
{
    floats values = {0};
    memcpy(&values, from, count % LANES * sizeof(float));
    return values;
}

INLINE ints load_words(const void *from)
{
    return (ints)vmovl_s16(vreinterpret_s16_s8(vld1_s8(from)));
}

INLINE ints load_bytes(const void *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return (ints)vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(four))));
}

INLINE ints load_byte_pairs(const void *from)
{
    return (ints)vmovl_s8(vld1_s8(from));
}

INLINE void store_words(void *to, ints values)
{
    vst1_s8(to, vreinterpret_s8_s16(vmovn_s32((int32x4_t)values)));
}

INLINE void store_bytes(void *to, ints values)
{
    int16x4_t words = vmovn_s32((int32x4_t)values);
    int32_t four = vget_lane_s32(vreinterpret_s32_s8(vmovn_s16(vcombine_s16(words, words))), 0);
    memcpy(to, &four, sizeof four);
}

INLINE ints add_pair_products(ints sum, ints a, ints b)
{
    int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b));
    return sum + (ints)vpaddq_s32(low, vmull_high_s16((int16x8_t)a, (int16x8_t)b));
}

INLINE ints add_quad_products(ints sum, ints a, ints b)
{
    int16x8_t low = vmull_s8(vget_low_s8((int8x16_t)a), vget_low_s8((int8x16_t)b));
    int16x8_t pairs = vpaddq_s16(low, vmull_high_s8((int8x16_t)a, (int8x16_t)b));
    return (ints)vpadalq_s16((int32x4_t)sum, pairs);
}

INLINE void transpose(ints *square)
{
    int32x4x2_t even = vzipq_s32((int32x4_t)square[0], (int32x4_t)square[2]);
    int32x4x2_t odd = vzipq_s32((int32x4_t)square[1], (int32x4_t)square[3]);
    UNROLLED
    for (size_t half = 0; half < 2; half++) {
        square[2 * half] = (ints)vzip1q_s32(even.val[half], odd.val[half]);
        square[2 * half + 1] = (ints)vzip2q_s32(even.val[half], odd.val[half]);
    }
}

INLINE floats choose(const float *table, ints positions)
{
    uints bytes = ((uints)positions & 15) * 0x04040404U + 0x03020100U;
    return (floats)vqtbl4q_u8(vld1q_u8_x4((const uint8_t *)table), (uint8x16_t)bytes);
}

INLINE octets look_up(octets table, octets positions)
{
    return (octets)vqtbl1q_u8((uint8x16_t)table, (uint8x16_t)positions);
}

INLINE void fold(uint16_t *out, halves first, halves second)
{
    vst1q_u16(out, (uint16x8_t)first);
    vst1q_u16(out + 8, (uint16x8_t)second);
}

#include "ann/kernels/loops.h"

const vb_kernels vb_kernels_neon = KERNELS("neon");
