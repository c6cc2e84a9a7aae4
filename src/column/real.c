#include "column/real.h"

#include <locale.h>
#include <math.h>
#include <stdlib.h>

#include "base/arithmetic.h"
#include "column/digits.h"
#include "column/field.h"
#include "column/scientific.h"

enum {
    MAX_NUMBER_SIZE = 1100, /* enough for any double written out in full */
    MAX_EXPONENT = 100000,
};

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

float vb_half_to_float(uint16_t half)
{
    uint32_t bits = (half & 0x7fffU) << 13;
    bool finite = (half & 0x7c00) != 0x7c00;
    bits |= (half & 0x8000U) << 16 | (finite ? 0 : 0x7f800000U);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value * 0x1p112F; /* the difference between the two exponents' biases */
}
