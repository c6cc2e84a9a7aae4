#include "column/literal.h"

#include <inttypes.h>
#include <math.h>

#include "column/calendar.h"
#include "column/real.h"
#include "column/utf8.h"

/* Each parser is NULL, or why it refuses the text, as the end of a sentence about it. */

enum {
    MAX_DECIMAL_EXPONENT = 1000
};

static const char not_a_number[] = "is not a number";
static const char out_of_range[] = "is out of range";

static const char *parse_boolean(int64_t *out, vb_bytes text)
{
    static const char *const words[] = {"false", "true", "f", "t", "0", "1", "no", "yes"};
#pragma GCC unroll 8
    for (size_t i = 0; i < VB_COUNT(words); i++) {
        *out = (int64_t)(i % 2);
        if (vb_name_matches(text, vb_bytes_of_text(words[i])))
            return NULL;
    }
    return "is neither true nor false";
}

static size_t sign_size(vb_bytes text)
{
    return text.size && (text.data[0] == '-' || text.data[0] == '+');
}

static const char *parse_integer(int64_t *out, vb_kind kind, vb_bytes text)
{
    size_t first = sign_size(text);
    int64_t sign = first && text.data[0] == '-' ? -1 : 1;
    int64_t number = 0;
    size_t at = first;
    for (; at < text.size && text.data[at] >= '0' && text.data[at] <= '9'; at++)
        if (!VB_CHECKED_MULTIPLY(&number, number, 10) ||
            !VB_CHECKED_ADD(&number, number, sign * (text.data[at] - '0')))
            return out_of_range;
    bool has_digits = at > first;
    /* pandas writes the integers of a column that has nulls as 5.0. */
    if (at < text.size && text.data[at] == '.')
        for (at++; at < text.size && text.data[at] == '0';)
            at++;
    if (!has_digits || at < text.size)
        return "is not a whole number";
    *out = number;
    return kind == VB_KIND_INT && number != (int32_t)number ? out_of_range : NULL;
}

static const char *parse_real(double *out, vb_kind kind, vb_bytes text)
{
    if (text.size == 0 || vb_real_scan(out, text) != text.size)
        return not_a_number;
    bool finite = isfinite(*out);
    if (kind == VB_KIND_FLOAT)
        *out = (float)*out;
    return finite && !isfinite(*out) ? out_of_range : NULL;
}

/* Cuts any exponent off `text`. */
static bool split_exponent(int64_t *out, vb_bytes *text)
{
    *out = 0;
    for (size_t at = 0; at < text->size; at++) {
        if ((text->data[at] | 0x20) != 'e')
            continue;
        vb_bytes exponent = vb_bytes_of(text->data + at + 1, text->size - at - 1);
        text->size = at;
        return !parse_integer(out, VB_KIND_INT, exponent) && imaxabs(*out) <= MAX_DECIMAL_EXPONENT;
    }
    return true;
}

static const char *parse_decimal(vb_int128 *out, const vb_field *field, vb_bytes text)
{
    int64_t wanted = 0; /* digits still to take before those that the scale has no room for */
    if (!split_exponent(&wanted, &text) || text.size == 0)
        return not_a_number;
    size_t first = sign_size(text);
    const uint8_t *point = memchr(text.data, '.', text.size);
    size_t point_at = point ? (size_t)(point - text.data) : text.size;
    if (text.size - first == (point != NULL))
        return not_a_number;
    wanted += (int64_t)(point_at - first) + field->scale;
    vb_int128 room = vb_power_of_ten(field->precision - 1);
    vb_int128 number = 0;
    for (size_t at = first; at < text.size || wanted > 0; at++) {
        if (point && at == point_at)
            continue;
        int digit = at < text.size ? text.data[at] - '0' : 0;
        if (digit < 0 || digit > 9)
            return not_a_number;
        if (wanted-- <= 0) {
            if (digit)
                return "has too many digits after the point";
        } else if (number >= room) {
            return out_of_range;
        } else {
            number = number * 10 + digit;
        }
    }
    *out = text.data[0] == '-' ? -number : number;
    return NULL;
}

static int hex_digit(uint8_t byte)
{
    if (byte >= '0' && byte <= '9')
        return byte - '0';
    byte |= 0x20;
    return byte >= 'a' && byte <= 'f' ? byte - 'a' + 10 : -1;
}

static bool uuid_has_dash_before(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

/* `room` holds half as many bytes as `text`. PostgreSQL's \x and C's 0x may lead. */
static const char *parse_hex(vb_bytes *out, uint8_t *room, const vb_field *field, vb_bytes text)
{
    bool uuid = field->kind == VB_KIND_UUID;
    const char *malformed = uuid ? "is not a UUID" : "is not hexadecimal";
    bool marked = vb_bytes_starts_with(text, vb_bytes_of_text("\\x")) ||
                  vb_bytes_starts_with(text, vb_bytes_of_text("0x"));
    size_t size = 0;
    for (size_t at = marked ? 2 : 0; at < text.size; at += 2) {
        at += uuid && text.data[at] == '-' && uuid_has_dash_before(size);
        if (at + 2 > text.size || hex_digit(text.data[at]) < 0 || hex_digit(text.data[at + 1]) < 0)
            return malformed;
        room[size++] = (uint8_t)(hex_digit(text.data[at]) * 16 + hex_digit(text.data[at + 1]));
    }
    *out = vb_bytes_of(room, size);
    if (field->kind != VB_KIND_BINARY && size != vb_field_width(field))
        return uuid ? malformed : "has the wrong number of bytes";
    return NULL;
}

const char *vb_literal_try(vb_value *out, uint8_t *room, const vb_field *field, vb_bytes text)
{
    *out = (vb_value){0};
    switch (field->kind) {
    case VB_KIND_BOOLEAN:
        return parse_boolean(&out->integer, text);
    case VB_KIND_INT:
    case VB_KIND_LONG:
        return parse_integer(&out->integer, field->kind, text);
    case VB_KIND_FLOAT:
    case VB_KIND_DOUBLE:
        return parse_real(&out->real, field->kind, text);
    case VB_KIND_DECIMAL:
        return parse_decimal(&out->decimal, field, text);
    case VB_KIND_STRING:
        out->bytes = text;
        return vb_utf8_is_valid(text) ? NULL : "is not UTF-8";
    case VB_KIND_BINARY:
    case VB_KIND_UUID:
    case VB_KIND_FIXED:
        return parse_hex(&out->bytes, room, field, text);
    default:
        if (vb_kind_is_temporal(field->kind))
            return vb_temporal_parse(&out->integer, field->kind, text);
        return "is plain text";
    }
}

vb_status vb_literal_refuse(vb_arena *arena, const vb_field *field, vb_bytes text,
                            const char *reason, vb_error *error)
{
    return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" does not fit the type %s: it %s",
                   vb_excerpt_of(text).text, vb_field_type_text(arena, field), reason);
}

vb_status vb_literal_parse(vb_value *out, vb_arena *arena, const vb_field *field, vb_bytes text,
                           vb_error *error)
{
    uint8_t *room = NULL;
    if (vb_kind_is_bytes(field->kind) && field->kind != VB_KIND_STRING) {
        room = vb_arena_alloc(arena, text.size / 2, 1);
        VB_TRY_ALLOC(room, error);
    }
    const char *reason = vb_literal_try(out, room, field, text);
    return reason ? vb_literal_refuse(arena, field, text, reason, error) : VB_OK;
}

static void write_decimal(vb_buffer *out, vb_int128 decimal, int32_t scale)
{
    char room[VB_MAX_DECIMAL_PRECISION + 3];
    char *text = room + sizeof room;
    vb_uint128 rest = decimal < 0 ? -(vb_uint128)decimal : (vb_uint128)decimal;
    scale = VB_CLAMP(scale, 0, VB_MAX_DECIMAL_PRECISION);
    for (int32_t count = 0; rest || count <= scale; count++, rest /= 10) {
        if (count == scale && scale)
            *--text = '.';
        *--text = (char)('0' + (int)(rest % 10));
    }
    vb_buffer_append(out, "-", decimal < 0);
    vb_buffer_append(out, text, (size_t)(room + sizeof room - text));
}

static void write_hex(vb_buffer *out, vb_bytes bytes, bool uuid)
{
    static const uint8_t digits[] = "0123456789abcdef";
    for (size_t i = 0; i < bytes.size; i++) {
        vb_buffer_append(out, "-", uuid && uuid_has_dash_before(i));
        vb_buffer_append_u8(out, digits[bytes.data[i] >> 4]);
        vb_buffer_append_u8(out, digits[bytes.data[i] & 15]);
    }
}

void vb_literal_write(vb_buffer *out, const vb_field *field, vb_value value)
{
    vb_kind kind = field->kind;
    if (kind == VB_KIND_BOOLEAN)
        vb_buffer_append_text(out, value.integer ? "true" : "false");
    else if (kind == VB_KIND_DECIMAL)
        write_decimal(out, value.decimal, field->scale);
    else if (kind == VB_KIND_STRING)
        vb_buffer_append_bytes(out, value.bytes);
    else if (vb_kind_is_bytes(kind))
        write_hex(out, value.bytes, kind == VB_KIND_UUID);
    else if (vb_kind_is_real(kind))
        vb_real_write(out, value.real, kind == VB_KIND_FLOAT);
    else if (vb_kind_is_temporal(kind))
        vb_temporal_write(out, kind, value.integer);
    else
        write_decimal(out, value.integer, 0);
}
