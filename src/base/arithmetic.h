/* Arithmetic on sizes, which is checked wherever a number comes from a file or a caller. */
#ifndef VB_BASE_ARITHMETIC_H
#define VB_BASE_ARITHMETIC_H

#include <stddef.h>

__extension__ typedef __int128 vb_int128;
__extension__ typedef unsigned __int128 vb_uint128;

#define VB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define VB_MAX(a, b) ((a) > (b) ? (a) : (b))
#define VB_CLAMP(value, low, high) VB_MIN(VB_MAX(value, low), high)

/* False if the result does not fit the integer that `out` points to. */
#define VB_CHECKED_ADD(out, a, b) (!__builtin_add_overflow(a, b, out))
#define VB_CHECKED_SUBTRACT(out, a, b) (!__builtin_sub_overflow(a, b, out))
#define VB_CHECKED_MULTIPLY(out, a, b) (!__builtin_mul_overflow(a, b, out))

static inline size_t vb_divide_up(size_t value, size_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline size_t vb_round_up(size_t value, size_t multiple)
{
    return vb_divide_up(value, multiple) * multiple;
}

#endif
