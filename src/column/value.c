#include "column/value.h"

#include <math.h>

#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

int vb_value_compare(vb_kind kind, vb_value a, vb_value b)
{
    if (a.is_null || b.is_null)
        return b.is_null - a.is_null;
    if (vb_kind_is_bytes(kind))
        return vb_bytes_compare(a.bytes, b.bytes);
    if (kind == VB_KIND_DECIMAL)
        return THREE_WAY(a.decimal, b.decimal);
    if (!vb_kind_is_real(kind))
        return THREE_WAY(a.integer, b.integer);
    if (isnan(a.real) || isnan(b.real))
        return (isnan(a.real) != 0) - (isnan(b.real) != 0);
    return THREE_WAY(a.real, b.real);
}

bool vb_value_keep(vb_value *value, vb_arena *arena, vb_kind kind)
{
    if (value->is_null || !vb_kind_is_bytes(kind))
        return true;
    value->bytes.data = vb_arena_copy(arena, value->bytes.data, value->bytes.size);
    return value->bytes.data != NULL;
}

void vb_value_write_key(vb_buffer *out, vb_kind kind, vb_value value)
{
    vb_buffer_append_u8(out, !value.is_null);
    if (value.is_null)
        return;
    if (vb_kind_is_bytes(kind)) {
        vb_buffer_append_varint(out, value.bytes.size);
        vb_buffer_append_bytes(out, value.bytes);
    } else if (kind == VB_KIND_DECIMAL) {
        vb_buffer_append(out, &value.decimal, sizeof value.decimal);
    } else if (vb_kind_is_real(kind)) {
        /* Adding zero turns -0.0 into 0.0. */
        double canonical = isnan(value.real) ? (double)NAN : value.real + 0.0;
        vb_buffer_append(out, &canonical, sizeof canonical);
    } else {
        vb_buffer_append_u64(out, (uint64_t)value.integer);
    }
}

static size_t fewest_bytes(vb_int128 decimal)
{
    size_t size = 1;
    for (vb_int128 rest = decimal < 0 ? ~decimal : decimal; rest > INT8_MAX; rest >>= 8)
        size++;
    return size;
}

void vb_decimal_write(vb_buffer *out, vb_int128 decimal, size_t size)
{
    size = size ? size : fewest_bytes(decimal);
    uint8_t *room = vb_buffer_extend(out, size);
    for (; room && size; decimal >>= 8)
        room[--size] = (uint8_t)decimal;
}

bool vb_decimal_read(vb_int128 *out, vb_bytes bytes)
{
    vb_int128 decimal = bytes.size && bytes.data[0] > INT8_MAX ? -1 : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        if (!VB_CHECKED_MULTIPLY(&decimal, decimal, 256))
            return false;
        decimal += bytes.data[i];
    }
    *out = decimal;
    return true;
}

vb_int128 vb_power_of_ten(int32_t exponent)
{
    vb_int128 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

size_t vb_decimal_size(int32_t precision)
{
    return fewest_bytes(vb_power_of_ten(precision) - 1);
}
