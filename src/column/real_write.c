#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "column/real.h"
#include "column/scientific.h"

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
