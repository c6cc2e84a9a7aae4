#include "iceberg/spec/transform.h"

#include <inttypes.h>
#include <stdlib.h>

#include "column/calendar.h"
#include "column/literal.h"

enum {
    EPOCH_YEAR = 1970,
    MONTHS_A_YEAR = 12,
    HOURS_A_DAY = 24,
};

#define NANOSECONDS_AN_HOUR INT64_C(3600000000000)

static const char *const names[] = {
    [VB_TRANSFORM_IDENTITY] = "identity", [VB_TRANSFORM_BUCKET] = "bucket",
    [VB_TRANSFORM_TRUNCATE] = "truncate", [VB_TRANSFORM_YEAR] = "year",
    [VB_TRANSFORM_MONTH] = "month",       [VB_TRANSFORM_DAY] = "day",
    [VB_TRANSFORM_HOUR] = "hour",         [VB_TRANSFORM_VOID] = "void",
};

static bool parse_width(int32_t *out, const char *text)
{
    if (text[0] != '[' || text[1] < '0' || text[1] > '9')
        return false;
    char *end = NULL;
    long long width = strtoll(text + 1, &end, 10);
    if (width < 1 || width > INT32_MAX || strcmp(end, "]") != 0)
        return false;
    *out = (int32_t)width;
    return true;
}

vb_transform vb_transform_parse(const char *text)
{
    vb_transform transform = {.text = text};
    vb_bytes name = vb_bytes_of(text, strcspn(text, "["));
    while (transform.kind < VB_TRANSFORM_UNKNOWN &&
           !vb_name_matches(name, vb_bytes_of_text(names[transform.kind])))
        transform.kind++;
    bool has_width =
        transform.kind == VB_TRANSFORM_BUCKET || transform.kind == VB_TRANSFORM_TRUNCATE;
    if (has_width ? !parse_width(&transform.width, text + name.size) : text[name.size] != '\0')
        transform.kind = VB_TRANSFORM_UNKNOWN;
    return transform;
}

bool vb_transform_accepts(vb_transform transform, const vb_field *source)
{
    vb_kind kind = source->kind;
    bool is_primitive = kind <= VB_KIND_FIXED;
    bool is_timestamp = kind >= VB_KIND_TIMESTAMP && kind <= VB_KIND_TIMESTAMPTZ_NS;
    switch (transform.kind) {
    case VB_TRANSFORM_IDENTITY:
        return is_primitive;
    case VB_TRANSFORM_BUCKET:
        return is_primitive && kind >= VB_KIND_INT && !vb_kind_is_real(kind);
    case VB_TRANSFORM_TRUNCATE:
        return (vb_kind_is_number(kind) && !vb_kind_is_real(kind)) || kind == VB_KIND_STRING ||
               kind == VB_KIND_BINARY;
    case VB_TRANSFORM_YEAR:
    case VB_TRANSFORM_MONTH:
    case VB_TRANSFORM_DAY:
        return is_timestamp || kind == VB_KIND_DATE;
    case VB_TRANSFORM_HOUR:
        return is_timestamp;
    default:
        return transform.kind == VB_TRANSFORM_VOID;
    }
}

vb_field vb_transform_result(vb_transform transform, const vb_field *source)
{
    vb_field result = {.name = "", .id = VB_NO_FIELD_ID, .kind = VB_KIND_INT};
    if (transform.kind == VB_TRANSFORM_DAY)
        result.kind = VB_KIND_DATE;
    if (transform.kind == VB_TRANSFORM_UNKNOWN)
        result.kind = VB_KIND_UNKNOWN;
    if (transform.kind == VB_TRANSFORM_IDENTITY || transform.kind == VB_TRANSFORM_TRUNCATE ||
        transform.kind == VB_TRANSFORM_VOID) {
        result.kind = source->kind <= VB_KIND_FIXED ? source->kind : VB_KIND_UNKNOWN;
        result.length = source->length;
        result.precision = source->precision;
        result.scale = source->scale;
    }
    return result;
}

static uint32_t rotate_left(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t scramble(const uint8_t *data, size_t size)
{
    uint32_t word = 0;
    memcpy(&word, data, size);
    return rotate_left(word * 0xcc9e2d51U, 15) * 0x1b873593U;
}

/* MurmurHash3 for x86, 32 bits, with a seed of zero. */
static uint32_t murmur3(vb_bytes bytes)
{
    uint32_t hash = 0;
    size_t done = 0;
    for (; done + sizeof hash <= bytes.size; done += sizeof hash)
        hash = rotate_left(hash ^ scramble(bytes.data + done, sizeof hash), 13) * 5 + 0xe6546b64U;
    if (done < bytes.size)
        hash ^= scramble(bytes.data + done, bytes.size - done);
    hash ^= (uint32_t)bytes.size;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

static int64_t divide_down(int64_t value, int64_t divisor)
{
    return value / divisor - (value % divisor < 0);
}

static uint32_t hash_decimal(vb_int128 decimal)
{
    /* The room is never outgrown, so the buffer never allocates. */
    uint8_t room[sizeof decimal + 1];
    vb_buffer bytes = {.data = room, .capacity = sizeof room};
    vb_decimal_write(&bytes, decimal, 0);
    return murmur3(vb_buffer_view(&bytes));
}

static uint32_t hash_value(vb_kind kind, vb_value value)
{
    if (vb_kind_is_bytes(kind))
        return murmur3(value.bytes);
    if (kind == VB_KIND_DECIMAL)
        return hash_decimal(value.decimal);
    /* An instant falls in one bucket at either precision. */
    if (kind == VB_KIND_TIMESTAMP_NS || kind == VB_KIND_TIMESTAMPTZ_NS)
        value.integer = divide_down(value.integer, vb_temporal_unit(VB_KIND_TIMESTAMP));
    return murmur3(vb_bytes_of(&value.integer, sizeof value.integer));
}

vb_bytes vb_truncate_bytes(vb_kind kind, vb_bytes bytes, size_t length)
{
    for (size_t i = 0; i < bytes.size; i++) {
        bool continues_character = kind == VB_KIND_STRING && (bytes.data[i] & 0xc0) == 0x80;
        if (!continues_character && length-- == 0)
            return vb_bytes_of(bytes.data, i);
    }
    return bytes;
}

static vb_value truncate_value(vb_kind kind, vb_value value, int32_t width)
{
    if (kind == VB_KIND_STRING || kind == VB_KIND_BINARY) {
        value.bytes = vb_truncate_bytes(kind, value.bytes, (size_t)width);
    } else if (kind == VB_KIND_DECIMAL) {
        value.decimal -= (value.decimal % width + width) % width;
    } else {
        /* The lowest values wrap around, as they do in Java, whose partitions ours must match. */
        uint64_t floor = (uint64_t)divide_down(value.integer, width) * (uint64_t)width;
        value.integer = kind == VB_KIND_INT ? (int32_t)floor : (int64_t)floor;
    }
    return value;
}

static int64_t periods_since_epoch(vb_transform_kind period, vb_kind kind, int64_t time)
{
    int64_t hours = kind == VB_KIND_DATE
                        ? time * HOURS_A_DAY
                        : divide_down(time, NANOSECONDS_AN_HOUR / vb_temporal_unit(kind));
    if (period == VB_TRANSFORM_HOUR)
        return hours;
    int64_t days = divide_down(hours, HOURS_A_DAY);
    if (period == VB_TRANSFORM_DAY)
        return days;
    vb_date date = vb_date_from_days(days);
    int64_t years = date.year - EPOCH_YEAR;
    return period == VB_TRANSFORM_YEAR ? years : years * MONTHS_A_YEAR + date.month - 1;
}

vb_value vb_transform_apply(vb_transform transform, const vb_field *source, vb_value value)
{
    if (value.is_null || transform.kind >= VB_TRANSFORM_VOID)
        return VB_NULL_VALUE;
    switch (transform.kind) {
    case VB_TRANSFORM_IDENTITY:
        return value;
    case VB_TRANSFORM_BUCKET:
        return (vb_value){.integer = (int32_t)(hash_value(source->kind, value) & INT32_MAX) %
                                     transform.width};
    case VB_TRANSFORM_TRUNCATE:
        return truncate_value(source->kind, value, transform.width);
    default:
        return (vb_value){.integer =
                              periods_since_epoch(transform.kind, source->kind, value.integer)};
    }
}

bool vb_transform_keeps_order(vb_transform transform)
{
    return transform.kind != VB_TRANSFORM_BUCKET && transform.kind < VB_TRANSFORM_VOID;
}

void vb_transform_write(vb_buffer *out, vb_transform transform, const vb_field *result,
                        vb_value value)
{
    if (value.is_null) {
        vb_buffer_append_text(out, "null");
    } else if (transform.kind == VB_TRANSFORM_YEAR) {
        vb_buffer_format(out, "%04" PRId64, EPOCH_YEAR + value.integer);
    } else if (transform.kind == VB_TRANSFORM_MONTH) {
        int64_t years = divide_down(value.integer, MONTHS_A_YEAR);
        vb_buffer_format(out, "%04" PRId64 "-%02" PRId64, EPOCH_YEAR + years,
                         value.integer - years * MONTHS_A_YEAR + 1);
    } else if (transform.kind == VB_TRANSFORM_HOUR) {
        int64_t days = divide_down(value.integer, HOURS_A_DAY);
        vb_temporal_write(out, VB_KIND_DATE, days);
        vb_buffer_format(out, "-%02" PRId64, value.integer - days * HOURS_A_DAY);
    } else {
        vb_literal_write(out, result, value);
    }
}
