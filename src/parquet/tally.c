#include "parquet/tally.h"

#include <math.h>

#include "parquet/convert.h"

enum {
    MAX_FOOTER_BOUND_SIZE = 256,
};

void vb_tally_release(vb_tally *tally)
{
    vb_buffer_release(&tally->lower);
    vb_buffer_release(&tally->upper);
}

static bool is_real(const vb_element *element)
{
    return element->physical == VB_PHYSICAL_FLOAT || element->physical == VB_PHYSICAL_DOUBLE;
}

static inline bool is_less(const vb_element *element, vb_bytes a, vb_bytes b)
{
    vb_cursor x = vb_cursor_over(a);
    vb_cursor y = vb_cursor_over(b);
    switch (element->physical) {
    case VB_PHYSICAL_INT32:
        return (int32_t)vb_cursor_u32(&x) < (int32_t)vb_cursor_u32(&y);
    case VB_PHYSICAL_INT64:
        return (int64_t)vb_cursor_u64(&x) < (int64_t)vb_cursor_u64(&y);
    case VB_PHYSICAL_FLOAT:
        return vb_cursor_f32(&x) < vb_cursor_f32(&y);
    case VB_PHYSICAL_DOUBLE:
        return vb_cursor_f64(&x) < vb_cursor_f64(&y);
    default:
        if (!a.size || !b.size || a.data[0] == b.data[0])
            return vb_bytes_compare(a, b) < 0;
        uint8_t sign = element->annotation.logical == VB_LOGICAL_DECIMAL ? 0x80 : 0;
        return (a.data[0] ^ sign) < (b.data[0] ^ sign);
    }
}

static void replace(vb_buffer *bound, vb_bytes value)
{
    bound->size = 0;
    vb_buffer_append_bytes(bound, value);
}

static void widen(vb_tally *tally, const vb_element *element, vb_bytes lower, vb_bytes upper)
{
    if (!tally->has_bounds || is_less(element, lower, vb_buffer_view(&tally->lower)))
        replace(&tally->lower, lower);
    if (!tally->has_bounds || is_less(element, vb_buffer_view(&tally->upper), upper))
        replace(&tally->upper, upper);
    tally->has_bounds = true;
}

/* NaN fails both comparisons, and so is left out. A zero bound gets the sign that covers both
 * zeros, as Parquet asks, and as Iceberg's order needs. */
#define DEFINE_NUMBER_BOUNDS(name, type, lowest, highest)                                          \
    static void name(vb_tally *tally, const vb_page_builder *page, vb_bytes plain)                 \
    {                                                                                              \
        const type *values = (const type *)plain.data;                                             \
        type lower = highest;                                                                      \
        type upper = lowest;                                                                       \
        for (size_t i = 0; i < plain.size / sizeof(type); i++) {                                   \
            lower = values[i] < lower ? values[i] : lower;                                         \
            upper = values[i] > upper ? values[i] : upper;                                         \
        }                                                                                          \
        lower = lower == 0 ? -(type)0 : lower;                                                     \
        upper = upper == 0 ? 0 : upper;                                                            \
        if (lower <= upper)                                                                        \
            widen(tally, &page->element, vb_bytes_of(&lower, sizeof lower),                        \
                  vb_bytes_of(&upper, sizeof upper));                                              \
    }

DEFINE_NUMBER_BOUNDS(bound_booleans, uint8_t, 0, 1)
DEFINE_NUMBER_BOUNDS(bound_int32s, int32_t, INT32_MIN, INT32_MAX)
DEFINE_NUMBER_BOUNDS(bound_int64s, int64_t, INT64_MIN, INT64_MAX)
DEFINE_NUMBER_BOUNDS(bound_floats, float, -INFINITY, INFINITY)
DEFINE_NUMBER_BOUNDS(bound_doubles, double, -INFINITY, INFINITY)

/* The first eight bytes as a number, in the order of the values. `end` limits what may be read. */
static inline uint64_t prefix_of(const vb_element *element, vb_bytes value, const uint8_t *end)
{
    uint64_t word = 0;
    if (end - value.data >= (ptrdiff_t)sizeof word)
        memcpy(&word, value.data, sizeof word);
    else
        memcpy(&word, value.data, value.size);
    word &= value.size < sizeof word ? (UINT64_C(1) << 8 * value.size) - 1 : UINT64_MAX;
    return __builtin_bswap64(word ^ (element->annotation.logical == VB_LOGICAL_DECIMAL ? 0x80 : 0));
}

static void bound_bytes(vb_tally *tally, const vb_page_builder *page, vb_bytes plain)
{
    const vb_element *element = &page->element;
    const uint8_t *end = plain.data + plain.size;
    vb_cursor values = vb_cursor_over(plain);
    vb_bytes lower = vb_plain_value(&values, page->width);
    vb_bytes upper = lower;
    uint64_t lower_prefix = prefix_of(element, lower, end);
    uint64_t upper_prefix = lower_prefix;
    while (values.left) {
        vb_bytes value = vb_plain_value(&values, page->width);
        uint64_t prefix = prefix_of(element, value, end);
        if (prefix <= lower_prefix && is_less(element, value, lower)) {
            lower = value;
            lower_prefix = prefix;
        } else if (prefix >= upper_prefix && is_less(element, upper, value)) {
            upper = value;
            upper_prefix = prefix;
        }
    }
    widen(tally, element, lower, upper);
}

static uint32_t count_nans(const vb_page_builder *page)
{
    uint32_t count = 0;
    if (page->element.physical == VB_PHYSICAL_FLOAT) {
        for (size_t i = 0; i < page->value_count; i++)
            count += isnan(((const float *)page->values.data)[i]) != 0;
    } else if (page->element.physical == VB_PHYSICAL_DOUBLE) {
        for (size_t i = 0; i < page->value_count; i++)
            count += isnan(((const double *)page->values.data)[i]) != 0;
    }
    return count;
}

static vb_status check(const vb_tally *tally, vb_error *error)
{
    VB_TRY(vb_buffer_check(&tally->lower, error));
    return vb_buffer_check(&tally->upper, error);
}

vb_status vb_tally_add_page(vb_tally *tally, const vb_page_builder *page, vb_bytes unseen,
                            vb_error *error)
{
    static void (*const BOUND[])(vb_tally *, const vb_page_builder *, vb_bytes) = {
        [VB_PHYSICAL_BOOLEAN] = bound_booleans, [VB_PHYSICAL_INT32] = bound_int32s,
        [VB_PHYSICAL_INT64] = bound_int64s,     [VB_PHYSICAL_FLOAT] = bound_floats,
        [VB_PHYSICAL_DOUBLE] = bound_doubles,   [VB_PHYSICAL_BYTE_ARRAY] = bound_bytes,
        [VB_PHYSICAL_FIXED] = bound_bytes,
    };
    tally->entry_count += (int64_t)page->entry_count;
    tally->null_count += (int64_t)(page->entry_count - page->value_count);
    tally->nan_count += count_nans(page);
    if (unseen.size && !page->leaf->depth)
        BOUND[page->element.physical](tally, page, unseen);
    return check(tally, error);
}

vb_status vb_tally_absorb(vb_tally *tally, vb_tally *from, const vb_element *element,
                          vb_error *error)
{
    tally->entry_count += from->entry_count;
    tally->null_count += from->null_count;
    tally->nan_count += from->nan_count;
    if (from->has_bounds)
        widen(tally, element, vb_buffer_view(&from->lower), vb_buffer_view(&from->upper));
    *from = (vb_tally){.lower = from->lower, .upper = from->upper};
    return check(tally, error);
}

void vb_tally_write(vb_thrift_writer *writer, const vb_tally *tally, const vb_element *element)
{
    vb_thrift_put_i64(writer, 3, tally->null_count);
    /* Most readers do not know the NaN count, and would take bounds to rule NaN out. */
    if (tally->has_bounds && !tally->nan_count &&
        VB_MAX(tally->lower.size, tally->upper.size) <= MAX_FOOTER_BOUND_SIZE) {
        vb_thrift_put_binary(writer, 5, vb_buffer_view(&tally->upper));
        vb_thrift_put_binary(writer, 6, vb_buffer_view(&tally->lower));
    }
    if (is_real(element))
        vb_thrift_put_i64(writer, 9, tally->nan_count);
}

vb_status vb_tally_bounds(vb_bounds *out, vb_arena *arena, const vb_tally *tally,
                          const vb_page_builder *page, vb_error *error)
{
    *out = (vb_bounds){VB_NULL_VALUE, VB_NULL_VALUE, tally->entry_count, tally->null_count,
                       is_real(&page->element) ? tally->nan_count : -1};
    if (!tally->has_bounds)
        return VB_OK;
    vb_conversion conversion = {&page->element, page->width, page->leaf->field, 1, 1};
    vb_stored_value(&out->lower, &conversion, vb_buffer_view(&tally->lower));
    vb_stored_value(&out->upper, &conversion, vb_buffer_view(&tally->upper));
    VB_TRY_ALLOC(vb_value_keep(&out->lower, arena, conversion.field->kind) &&
                     vb_value_keep(&out->upper, arena, conversion.field->kind),
                 error);
    return VB_OK;
}
