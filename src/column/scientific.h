/* From decimal digits to the nearest double, for the two files that read and write real numbers. */
#ifndef VB_COLUMN_SCIENTIFIC_H
#define VB_COLUMN_SCIENTIFIC_H

#include <float.h>

#include "base/arithmetic.h"
#include "base/bytes.h"

enum {
    MAX_INTEGER_DIGITS = 19, /* that always fit 64 bits */
    MAX_EXACT_POWER = 22,    /* of ten, in a double */
    MAX_POWER_OF_FIVE = 27,  /* in 63 bits */
};

static const double powers_of_ten[MAX_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
};

/* digits × 10^exponent */
typedef struct scientific {
    uint64_t digits;
    int exponent;
} scientific;

/* clang-format off */
static const uint64_t powers_of_five[MAX_POWER_OF_FIVE + 1] = {
    1, 5, 25, 125, 625, 3125, 15625, 78125, 390625, 1953125, 9765625, 48828125,
    244140625, 1220703125, 6103515625, 30517578125, 152587890625, 762939453125,
    3814697265625, 19073486328125, 95367431640625, 476837158203125, 2384185791015625,
    11920928955078125, 59604644775390625, 298023223876953125, 1490116119384765625,
    7450580596923828125,
};
/* clang-format on */

static inline double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits / 10^places by one integer division. The quotient has at least 62 bits, and its last also
 * records any remainder, so that converting it rounds as the exact value would. */
static inline double divide_exactly(uint64_t digits, int places)
{
    uint64_t divisor = powers_of_five[places];
    int digits_shift = __builtin_clzll(digits);
    int divisor_shift = __builtin_clzll(divisor);
    vb_uint128 dividend = (vb_uint128)(digits << digits_shift) << 62;
    divisor <<= divisor_shift;
    uint64_t quotient = (uint64_t)(dividend / divisor);
    quotient |= (vb_uint128)quotient * divisor != dividend;
    return (double)(int64_t)quotient * power_of_two(divisor_shift - digits_shift - 62 - places);
}

/* The nearest double, if one rounding can give it. */
static inline bool convert_quickly(double *out, scientific number)
{
    int places = -number.exponent;
    /* Numbers that are written in full lie on both sides of 2^53, where a branch would guess. */
    uint64_t limit = places > 0 ? 100000000000000U : 1ULL << DBL_MANT_DIG;
    if (number.digits <= limit && places >= -MAX_EXACT_POWER && places <= MAX_EXACT_POWER) {
        double digits = (double)(int64_t)number.digits;
        *out = places > 0 ? digits / powers_of_ten[places] : digits * powers_of_ten[-places];
        return true;
    }
    if (number.digits == 0 || places < 0 || places > MAX_POWER_OF_FIVE)
        return false;
    *out = divide_exactly(number.digits, places);
    return true;
}

#endif
