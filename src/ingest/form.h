/* What a piece of text could be, and the type that holds every such value unchanged. */
#ifndef VB_INGEST_FORM_H
#define VB_INGEST_FORM_H

#include <float.h>

#include "column/digits.h"
#include "column/field.h"

/* A value has one form. A column has the union of its values' forms. */
enum {
    VB_FORM_ABSENT = 1 << 0, /* a word like NA, which is null unless the column is text */
    VB_FORM_BOOLEAN = 1 << 1,
    VB_FORM_INTEGER = 1 << 2,  /* that a double holds too */
    VB_FORM_LONG = 1 << 3,     /* that only a long holds */
    VB_FORM_UNSIGNED = 1 << 4, /* of up to 20 digits, as unsigned 64-bit ids are */
    VB_FORM_REAL = 1 << 5,
    VB_FORM_NOT_FINITE = 1 << 6,
    VB_FORM_DATE = 1 << 7,
    VB_FORM_TIME = 1 << 8,
    VB_FORM_TIMESTAMP = 1 << 9,
    VB_FORM_TIMESTAMPTZ = 1 << 10,
    VB_FORM_TEXT = 1 << 11,
    VB_FORMS_OF_NUMBERS =
        VB_FORM_INTEGER | VB_FORM_LONG | VB_FORM_UNSIGNED | VB_FORM_REAL | VB_FORM_NOT_FINITE,
};

static inline bool vb_is_space(uint8_t byte)
{
    return byte <= ' ' && (byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r');
}

static inline vb_bytes vb_trim(vb_bytes text)
{
    if (text.size && text.data[0] > ' ' && text.data[text.size - 1] > ' ')
        return text;
    while (text.size && vb_is_space(text.data[text.size - 1]))
        text.size--;
    while (text.size && vb_is_space(text.data[0]))
        text = vb_bytes_of(text.data + 1, text.size - 1);
    return text;
}

enum {
    VB_SAFE_WHOLE_DIGITS = 12, /* leave a double room for any amount's cents */
};

/* The forms of most numbers, found in one pass; 0 if it needs a closer look. The number is the
 * first `size` bytes of `text`, and there is at least one. */
static inline unsigned vb_form_of_plain_number(vb_bytes text, size_t size)
{
    size_t sign = text.data[0] == '-';
    size_t whole = vb_count_digits(text, sign);
    size_t point = sign + whole;
    if (whole == 0 || whole > VB_SAFE_WHOLE_DIGITS || ((whole > 1) & (text.data[sign] == '0')))
        return 0;
    if (point == size)
        return VB_FORM_INTEGER;
    if (text.data[point] != '.' || point + 1 + vb_count_digits(text, point + 1) != size)
        return 0;
    size_t is_small = text.data[sign] == '0';
    size_t digits = size - sign - 1 - is_small;
    for (size_t at = point + 1;
         digits > DBL_DECIMAL_DIG && is_small && at < VB_SAFE_WHOLE_DIGITS && text.data[at] == '0';
         at++)
        digits--;
    return digits <= DBL_DECIMAL_DIG ? VB_FORM_REAL : 0;
}

/* Of trimmed text that is not empty. What a code could be, like 007, +49 or 12E3, is text. */
unsigned vb_form_of(vb_bytes text);

/* Of what is known to be meant as a number, and is not empty. It is text if no type holds it. */
unsigned vb_form_of_number(vb_bytes text);

/* Of what is known to be meant as text, which only dates and times are written as. */
unsigned vb_form_of_string(vb_bytes text);

bool vb_is_absent_word(vb_bytes text);

/* Whether `real`, printed with as many digits as the number `text` has, gives those digits. */
bool vb_real_keeps_digits(double real, vb_bytes text);

/* Sets the kind and parameters. */
void vb_forms_type(vb_field *field, unsigned forms);

#endif
