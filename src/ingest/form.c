#include "ingest/form.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#include "column/calendar.h"
#include "column/literal.h"
#include "column/real.h"

enum {
    UNSIGNED_DIGITS = 20,
    MAX_CHECKED_DIGITS = 64,
};

static inline bool is_one_of(vb_bytes text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (vb_name_matches(text, vb_bytes_of_text(words[i])))
            return true;
    return false;
}

bool vb_is_absent_word(vb_bytes text)
{
    static const char *const words[] = {"null", "none", "na", "n/a", "#n/a", "<na>", "nat", "\\n"};
    return is_one_of(text, words, VB_COUNT(words));
}

/* Copies those before any exponent, without leading zeros, and counts them all. */
static size_t significant_digits(char out[MAX_CHECKED_DIGITS], vb_bytes text)
{
    size_t count = 0;
    for (size_t i = 0; i < text.size && (text.data[i] | 0x20) != 'e'; i++) {
        if (!vb_is_digit(text.data[i]) || (count == 0 && text.data[i] == '0'))
            continue;
        if (count < MAX_CHECKED_DIGITS)
            out[count] = (char)text.data[i];
        count++;
    }
    return count;
}

bool vb_real_keeps_digits(double real, vb_bytes text)
{
    char given[MAX_CHECKED_DIGITS];
    size_t count = significant_digits(given, text);
    if (count > MAX_CHECKED_DIGITS)
        return false;
    while (count && given[count - 1] == '0')
        count--;
    char printed[2 * MAX_CHECKED_DIGITS];
    char kept[MAX_CHECKED_DIGITS];
    (void)snprintf(printed, sizeof printed, "%.*e", count ? (int)count - 1 : 0, real);
    return significant_digits(kept, vb_bytes_of_text(printed)) == count &&
           memcmp(given, kept, count) == 0;
}

static unsigned form_of_integer(vb_bytes text, size_t digits)
{
    if (digits <= DBL_DIG)
        return VB_FORM_INTEGER;
    vb_value value;
    if (!vb_literal_try(&value, NULL, &(vb_field){.kind = VB_KIND_LONG}, text))
        return VB_FORM_LONG;
    return digits <= UNSIGNED_DIGITS ? VB_FORM_UNSIGNED : VB_FORM_TEXT;
}

static unsigned form_of_real(vb_bytes text, size_t whole_digits)
{
    double real = 0;
    if (vb_real_scan(&real, text) != text.size)
        return VB_FORM_TEXT;
    if (!isfinite(real))
        return VB_FORM_NOT_FINITE;
    char digits[MAX_CHECKED_DIGITS];
    bool surely_kept = whole_digits <= VB_SAFE_WHOLE_DIGITS && isnormal(real) &&
                       significant_digits(digits, text) <= DBL_DECIMAL_DIG;
    return surely_kept || vb_real_keeps_digits(real, text) ? VB_FORM_REAL : VB_FORM_TEXT;
}

unsigned vb_form_of_number(vb_bytes text)
{
    unsigned form = vb_form_of_plain_number(text, text.size);
    if (form)
        return form;
    size_t sign = text.data[0] == '-';
    size_t whole = vb_count_digits(text, sign);
    if (whole > 1 && text.data[sign] == '0')
        return VB_FORM_TEXT;
    return whole && sign + whole == text.size ? form_of_integer(text, whole)
                                              : form_of_real(text, whole);
}

static bool parses_as(vb_kind kind, vb_bytes text)
{
    int64_t value = 0;
    return !vb_temporal_parse(&value, kind, text);
}

unsigned vb_form_of_string(vb_bytes text)
{
    const size_t date_size = strlen("2026-12-22");
    const size_t time_size = strlen("09:30:00");
    const uint8_t *at = text.data;
    if (text.size >= time_size && at[2] == ':' && at[5] == ':')
        return parses_as(VB_KIND_TIME, text) ? VB_FORM_TIME : VB_FORM_TEXT;
    if (text.size < date_size || at[4] != '-' || at[7] != '-')
        return VB_FORM_TEXT;
    if (text.size == date_size)
        return parses_as(VB_KIND_DATE, text) ? VB_FORM_DATE : VB_FORM_TEXT;
    if (parses_as(VB_KIND_TIMESTAMPTZ, text))
        return VB_FORM_TIMESTAMPTZ;
    return parses_as(VB_KIND_TIMESTAMP, text) ? VB_FORM_TIMESTAMP : VB_FORM_TEXT;
}

/* Programs that write an exponent give it a sign, or the number a point. */
static bool could_be_a_code(vb_bytes text)
{
    size_t whole = vb_count_digits(text, 0);
    return text.data[0] == '+' ||
           (whole && whole + 1 < text.size && (text.data[whole] | 0x20) == 'e' &&
            vb_is_digit(text.data[whole + 1]));
}

unsigned vb_form_of(vb_bytes text)
{
    static const char *const booleans[] = {"true", "false"};
    unsigned form = vb_form_of_plain_number(text, text.size);
    if (form)
        return form;
    if (is_one_of(text, booleans, VB_COUNT(booleans)))
        return VB_FORM_BOOLEAN;
    form = vb_form_of_string(text);
    if (form == VB_FORM_TEXT && !could_be_a_code(text))
        form = vb_form_of_number(text);
    return form == VB_FORM_TEXT && vb_is_absent_word(text) ? VB_FORM_ABSENT : form;
}

void vb_forms_type(vb_field *field, unsigned forms)
{
    static const struct {
        unsigned needs; /* one of these */
        unsigned allows;
        vb_kind kind;
    } rules[] = {
        {VB_FORM_BOOLEAN, 0, VB_KIND_BOOLEAN},
        {VB_FORM_INTEGER | VB_FORM_LONG, 0, VB_KIND_LONG},
        {VB_FORM_UNSIGNED, VB_FORM_INTEGER | VB_FORM_LONG, VB_KIND_DECIMAL},
        {VB_FORM_INTEGER | VB_FORM_REAL, VB_FORM_NOT_FINITE, VB_KIND_DOUBLE},
        {VB_FORM_DATE, 0, VB_KIND_DATE},
        {VB_FORM_TIME, 0, VB_KIND_TIME},
        {VB_FORM_TIMESTAMP, 0, VB_KIND_TIMESTAMP},
        {VB_FORM_TIMESTAMPTZ, 0, VB_KIND_TIMESTAMPTZ},
    };
    field->kind = VB_KIND_STRING;
    for (size_t i = 0; i < VB_COUNT(rules) && field->kind == VB_KIND_STRING; i++)
        if ((forms & rules[i].needs) &&
            !(forms & ~(rules[i].needs | rules[i].allows | VB_FORM_ABSENT)))
            field->kind = rules[i].kind;
    field->precision = field->kind == VB_KIND_DECIMAL ? UNSIGNED_DIGITS : 0;
}
