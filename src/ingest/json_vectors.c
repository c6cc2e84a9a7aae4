#include "ingest/json_vectors.h"

#include <stdlib.h>

#include "column/real.h"
#include "ingest/form.h"

typedef struct parser {
    const uint8_t *at;
    const uint8_t *end;
    float *values; /* with room for all that the text could hold */
    size_t count;
} parser;

static int peek(parser *self)
{
    while (self->at < self->end && vb_is_space(*self->at))
        self->at++;
    return self->at < self->end ? *self->at : -1;
}

static bool take(parser *self, int mark)
{
    bool is_next = peek(self) == mark;
    self->at += is_next;
    return is_next;
}

static bool read_numbers(parser *self)
{
    do {
        double real;
        peek(self);
        size_t size = vb_real_scan(&real, vb_bytes_of(self->at, (size_t)(self->end - self->at)));
        if (size == 0)
            return false;
        self->values[self->count++] = (float)real;
        self->at += size;
    } while (take(self, ','));
    return take(self, ']');
}

/* One more than the value of each digit of base64. */
/* clang-format off */
static const uint8_t DIGITS[256] = {
    ['+'] = 63, ['/'] = 64, 53, 54, 55, 56, 57, 58, 59, 60, 61, 62,
    ['A'] = 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
    25, 26,
    ['a'] = 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 42, 43, 44, 45, 46, 47, 48,
    49, 50, 51, 52,
};
/* clang-format on */

/* Some encoders write `/` as `\/`, and some write `+` and `=` by their code points. */
static uint8_t next_character(parser *self)
{
    const uint8_t *at = self->at++;
    const size_t left = (size_t)(self->end - at);
    if (*at != '\\' || left < 2)
        return *at;
    if (left < 6 || memcmp(at, "\\u00", 4) != 0)
        return *self->at++ == '/' ? '/' : 0;
    self->at = at + 6;
    return (uint8_t)strtoul((char[]){(char)at[4], (char)at[5], '\0'}, NULL, 16);
}

/* Decodes whole groups of four plain digits, which is nearly all of the text. */
static uint8_t *read_groups(parser *self, uint8_t *out)
{
    const uint8_t *at = self->at;
    for (const uint8_t *end = self->end; end - at >= 4; at += 4, out += 3) {
        const uint32_t a = DIGITS[at[0]] - 1U, b = DIGITS[at[1]] - 1U;
        const uint32_t c = DIGITS[at[2]] - 1U, d = DIGITS[at[3]] - 1U;
        if ((a | b | c | d) > 63)
            break;
        const uint32_t bits = a << 18 | b << 12 | c << 6 | d;
        out[0] = (uint8_t)(bits >> 16);
        out[1] = (uint8_t)(bits >> 8);
        out[2] = (uint8_t)bits;
    }
    self->at = at;
    return out;
}

static bool read_base64(parser *self)
{
    uint8_t *const start = (uint8_t *)(self->values + self->count);
    uint8_t *out = read_groups(self, start);
    uint32_t bits = 0;
    bool is_padded = false;
    for (unsigned held = 0; self->at < self->end && *self->at != '"';) {
        const uint8_t character = next_character(self);
        is_padded |= character == '=';
        if (character == '=')
            continue;
        if (is_padded || !DIGITS[character])
            return false;
        bits = bits << 6 | (DIGITS[character] - 1U);
        held += 6;
        if (held >= 8) {
            held -= 8;
            *out++ = (uint8_t)(bits >> held);
        }
    }
    const size_t size = (size_t)(out - start);
    self->count += size / sizeof(float);
    return size && size % sizeof(float) == 0 && take(self, '"');
}

static bool read_vector(parser *self)
{
    return take(self, '"') ? read_base64(self) : take(self, '[') && read_numbers(self);
}

static vb_status read_all(vb_matrix *out, parser *self, vb_error *error)
{
    parser ahead = *self;
    out->flat = !take(&ahead, '[') || (peek(&ahead) != '[' && peek(&ahead) != '"');
    if (!out->flat)
        *self = ahead;
    do {
        const size_t before = self->count;
        if (!read_vector(self))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "vector %zu is neither an array of numbers nor base64 of 32-bit floats",
                           out->rows + 1);
        if (out->rows++ && self->count - before != out->dimension)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "vector %zu has %zu values, but the first has %zu", out->rows,
                           self->count - before, out->dimension);
        out->dimension = self->count - before;
    } while (!out->flat && take(self, ','));
    if ((!out->flat && !take(self, ']')) || peek(self) >= 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "what follows vector %zu is not valid", out->rows);
    return VB_OK;
}

vb_status vb_json_vectors_parse(vb_matrix *out, vb_bytes json, vb_error *error)
{
    /* A number takes at least two bytes with what precedes it. */
    *out = (vb_matrix){.values = reallocarray(NULL, json.size / 2 + 1, sizeof(float))};
    VB_TRY_ALLOC(out->values, error);
    vb_status status =
        read_all(out, &(parser){json.data, json.data + json.size, out->values, 0}, error);
    if (status != VB_OK) {
        free(out->values);
        *out = (vb_matrix){0};
    }
    return status;
}
