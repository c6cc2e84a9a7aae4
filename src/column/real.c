#include "column/real.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "column/digits.h"
#include "column/field.h"

enum {
    MAX_INTEGER_DIGITS = 19, /* that always fit 64 bits */
    MAX_EXACT_POWER = 22,    /* of ten, in a double */
    MAX_POWER_OF_FIVE = 27,  /* in 63 bits */
    MAX_NUMBER_SIZE = 1100,  /* enough for any double written out in full */
    MAX_EXPONENT = 100000,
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

static const uint64_t powers_of_five[MAX_POWER_OF_FIVE + 1] = {1,
                                                               5,
                                                               25,
                                                               125,
                                                               625,
                                                               3125,
                                                               15625,
                                                               78125,
                                                               390625,
                                                               1953125,
                                                               9765625,
                                                               48828125,
                                                               244140625,
                                                               1220703125,
                                                               6103515625,
                                                               30517578125,
                                                               152587890625,
                                                               762939453125,
                                                               3814697265625,
                                                               19073486328125,
                                                               95367431640625,
                                                               476837158203125,
                                                               2384185791015625,
                                                               11920928955078125,
                                                               59604644775390625,
                                                               298023223876953125,
                                                               1490116119384765625,
                                                               7450580596923828125};

static double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

/* digits / 10^places by one integer division. The quotient has at least 62 bits, and its last also
 * records any remainder, so that converting it rounds as the exact value would. */
static double divide_exactly(uint64_t digits, int places)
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

static bool convert_slowly(double *out, vb_bytes text)
{
    char terminated[MAX_NUMBER_SIZE + 1];
    locale_t plain = text.size <= MAX_NUMBER_SIZE ? newlocale(LC_ALL_MASK, "C", NULL) : NULL;
    if (!plain)
        return false;
    memcpy(terminated, text.data, text.size);
    terminated[text.size] = '\0';
    *out = strtod_l(terminated, NULL, plain);
    freelocale(plain);
    return isfinite(*out);
}

static bool is_digit(const uint8_t *next, const uint8_t *end)
{
    return next < end && vb_is_digit(*next);
}

static const uint8_t *scan_exponent(int *out, const uint8_t *start, const uint8_t *end)
{
    if (end - start < 2 || (*start | 0x20) != 'e')
        return start;
    const uint8_t *next = start + 1 + (start[1] == '-' || start[1] == '+');
    if (!is_digit(next, end))
        return start;
    int exponent = 0;
    for (; is_digit(next, end); next++)
        exponent = VB_MIN(exponent * 10 + (*next - '0'), MAX_EXPONENT);
    *out += start[1] == '-' ? -exponent : exponent;
    return next;
}

static size_t scan_word(double *out, vb_bytes text)
{
    static const char *const words[] = {"nan", "infinity", "inf"};
    for (size_t i = 0; i < VB_COUNT(words); i++) {
        vb_bytes word = vb_bytes_of_text(words[i]);
        if (vb_name_matches(vb_bytes_of(text.data, VB_MIN(text.size, word.size)), word)) {
            *out = i == 0 ? NAN : INFINITY;
            return word.size;
        }
    }
    return 0;
}

static size_t scan_magnitude(double *out, vb_bytes text)
{
    const uint8_t *end = text.data + text.size;
    scientific number = {0};
    const uint8_t *next = text.data;
    if (text.size > 1 && next[1] == '.' && vb_is_digit(*next)) /* as in every vector */
        number.digits = *next++ - (unsigned)'0';
    else
        next = vb_scan_digits(&number.digits, next, end);
    size_t digit_count = (size_t)(next - text.data);
    if (next < end && *next == '.') {
        const uint8_t *fraction = next + 1;
        next = vb_scan_digits(&number.digits, fraction, end);
        digit_count += (size_t)(next - fraction);
        number.exponent = -(int)VB_MIN(next - fraction, MAX_EXPONENT);
    }
    if (digit_count == 0)
        return scan_word(out, text);
    for (const uint8_t *zero = text.data;
         digit_count > MAX_INTEGER_DIGITS && (*zero == '0' || *zero == '.'); zero++)
        digit_count -= *zero == '0';
    text.size = (size_t)(scan_exponent(&number.exponent, next, end) - text.data);
    if (digit_count <= MAX_INTEGER_DIGITS && text.size <= MAX_NUMBER_SIZE &&
        convert_quickly(out, number))
        return text.size;
    return convert_slowly(out, text) ? text.size : 0;
}

size_t vb_real_scan(double *out, vb_bytes text)
{
    static const double signs[] = {1, -1}; /* a branch on the sign would be mispredicted */
    if (text.size == 0)
        return 0;
    bool negative = text.data[0] == '-';
    size_t sign_size = (size_t)negative | (text.data[0] == '+');
    double magnitude = 0;
    size_t size =
        scan_magnitude(&magnitude, vb_bytes_of(text.data + sign_size, text.size - sign_size));
    *out = magnitude * signs[negative];
    return size ? sign_size + size : 0;
}

static double value_of(scientific number)
{
    double value = 0;
    if (convert_quickly(&value, number))
        return value;
    char text[32];
    (void)snprintf(text, sizeof text, "%llue%d", (unsigned long long)number.digits,
                   number.exponent);
    return strtod(text, NULL);
}

static scientific round_double(double real, int precision)
{
    char text[48];
    (void)snprintf(text, sizeof text, "%.*e", precision - 1, real);
    scientific number = {0};
    const char *next = text;
    for (; *next != 'e'; next++)
        if (*next >= '0' && *next <= '9')
            number.digits = number.digits * 10 + (unsigned)(*next - '0');
    number.exponent = (int)strtol(next + 1, NULL, 10) - (precision - 1);
    return number;
}

/* Arithmetic in doubles is precise enough for a float's digits. */
static scientific round_float(double real, int precision)
{
    int places = precision - 1 - (int)floor(log10(real));
    bool tabled = places >= 0 && places <= MAX_EXACT_POWER;
    double scaled = real * (tabled ? powers_of_ten[places] : pow(10, places));
    return (scientific){(uint64_t)llrint(scaled), -places};
}

static scientific shortest_by_trial(double real, bool single)
{
    bool subnormal = real < (single ? (double)FLT_MIN : DBL_MIN);
    int precision = single ? FLT_DIG : DBL_DIG;
    scientific number = {0};
    for (precision = subnormal ? 1 : precision; precision <= DBL_DECIMAL_DIG; precision++) {
        number = single ? round_float(real, precision) : round_double(real, precision);
        double value = value_of(number);
        if (single ? (float)value == (float)real : value == real)
            break;
    }
    return number;
}

/* The power of ten of a positive number's first digit, or one less. */
static int magnitude_of(double real)
{
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    const int binary = (int)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
    return binary * 78913 >> 18; /* log10(2) */
}

static double next_float(float real, int step)
{
    int32_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    bits += step;
    memcpy(&real, &bits, sizeof real);
    return real;
}

/* `places` scales it to nine or ten digits. All integers between the midpoints to its neighbours
 * then read back as it, so digits are dropped while one of those ends in a zero. */
static scientific shortest_float(double real, int places)
{
    const double scale = powers_of_ten[places];
    uint32_t below = (uint32_t)((real + next_float((float)real, -1)) / 2 * scale);
    const double top = (real + next_float((float)real, 1)) / 2 * scale;
    uint32_t highest = (uint32_t)top - ((uint32_t)top == top);
    int dropped = 0;
    for (; below / 10 < highest / 10; dropped++) {
        below /= 10;
        highest /= 10;
    }
    const uint32_t nearest = (uint32_t)llrint(real * scale / powers_of_ten[dropped]);
    return (scientific){VB_CLAMP(nearest, below + 1, highest), dropped - places};
}

static scientific shortest(double real, bool single)
{
    /* No two numbers of up to fifteen digits are the same double, so one that reads back will do.
     */
    const int places = (single ? FLT_DECIMAL_DIG - 1 : DBL_DIG - 2) - magnitude_of(real);
    const bool is_usual = places > 2 && places <= MAX_EXACT_POWER;
    if (single && is_usual)
        return shortest_float(real, places);
    scientific number = {is_usual ? (uint64_t)llrint(real * powers_of_ten[places]) : 0, -places};
    if (!is_usual || value_of(number) != real)
        number = shortest_by_trial(real, single);
    for (; number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    return number;
}

/* Copies of a fixed size are quicker than exact ones, so each may run past what it keeps. */
static void write_scientific(vb_buffer *out, scientific number)
{
    enum {
        SPAN = 24
    };
    char room[2 * SPAN];
    memset(room, '0', sizeof room);
    char *digits = room + SPAN;
    for (; number.digits; number.digits /= 100) {
        const unsigned pair = (unsigned)(number.digits % 100);
        *--digits = (char)('0' + pair % 10);
        *--digits = (char)('0' + pair / 10);
    }
    digits += *digits == '0';
    const int count = (int)(room + SPAN - digits);
    const int point = count + number.exponent; /* how many digits stand before it */
    if (point < -3 || point > 16) {
        vb_buffer_format(out, "%c%s%.*se%+03d", digits[0], count > 1 ? "." : "", count - 1,
                         digits + 1, point - 1);
        return;
    }
    if (!vb_buffer_reserve(out, sizeof room))
        return;
    const int whole = VB_MAX(point, 1);
    uint8_t *text = out->data + out->size;
    memcpy(text, digits + point - whole, SPAN);
    text[whole] = '.';
    memcpy(text + whole + 1, digits + VB_MIN(point, count), SPAN);
    out->size += (size_t)(whole + 1 + VB_MAX(count - point, 1));
}

void vb_real_write(vb_buffer *out, double real, bool single)
{
    if (single)
        real = (float)real;
    if (isnan(real)) {
        vb_buffer_append_text(out, "NaN");
        return;
    }
    vb_buffer_append_u8(out, '-');
    out->size -= !signbit(real) && !out->failed; /* a branch on the sign would be mispredicted */
    if (isinf(real) || real == 0)
        vb_buffer_append_text(out, real == 0 ? "0.0" : "Infinity");
    else
        write_scientific(out, shortest(fabs(real), single));
}

float vb_half_to_float(uint16_t half)
{
    uint32_t bits = (half & 0x7fffU) << 13;
    bool finite = (half & 0x7c00) != 0x7c00;
    bits |= (half & 0x8000U) << 16 | (finite ? 0 : 0x7f800000U);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value * 0x1p112F; /* the difference between the two exponents' biases */
}
