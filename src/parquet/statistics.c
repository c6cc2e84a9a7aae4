/* Bounds from a footer's statistics. Whatever is in doubt is reported as unknown. */
#include <math.h>

#include "parquet/convert.h"
#include "parquet/footer.h"
#include "parquet/thrift.h"

static vb_value read_bound(vb_thrift_field *stored, const vb_conversion *conversion)
{
    vb_bytes bytes = vb_thrift_binary(stored);
    vb_kind kind = conversion->field->kind;
    vb_value value;
    if ((conversion->width && bytes.size != conversion->width) ||
        !vb_stored_value(&value, conversion, bytes) ||
        ((kind == VB_KIND_FLOAT || kind == VB_KIND_DOUBLE) && isnan(value.real)))
        return VB_NULL_VALUE;
    return value;
}

/* The order of intervals, and of any type that is not known here, is undefined. */
static bool has_order(const vb_element *element)
{
    int32_t logical = element->annotation.logical;
    return element->physical != VB_PHYSICAL_INT96 && logical != VB_LOGICAL_INTERVAL &&
           logical <= VB_LOGICAL_FLOAT16;
}

/* Fields 5 and 6 have a meaning only if the footer states the order that they follow. */
static vb_bounds read_statistics(const vb_parquet_chunk *chunk, const vb_conversion *conversion,
                                 bool is_order_stated)
{
    const vb_element *element = conversion->element;
    bool is_ordered = is_order_stated && has_order(element);
    /* The deprecated bounds, fields 1 and 2, were found by signed comparison whatever the type. */
    bool is_signed = has_order(element) && element->physical <= VB_PHYSICAL_DOUBLE &&
                     !element->annotation.is_unsigned;
    vb_bounds bounds = VB_UNKNOWN_BOUNDS;
    vb_cursor cursor = vb_cursor_over(chunk->statistics);
    for (vb_thrift_field field = vb_thrift_fields(&cursor); vb_thrift_next(&field);) {
        if ((field.id == 1 && is_signed) || (field.id == 5 && is_ordered))
            bounds.upper = read_bound(&field, conversion);
        else if ((field.id == 2 && is_signed) || (field.id == 6 && is_ordered))
            bounds.lower = read_bound(&field, conversion);
        else if (field.id == 3)
            bounds.null_count = (int64_t)vb_thrift_size(&field);
        else if (field.id == 9)
            bounds.nan_count = (int64_t)vb_thrift_size(&field);
    }
    bool is_inverted = !bounds.lower.is_null && !bounds.upper.is_null &&
                       vb_value_compare(conversion->field->kind, bounds.lower, bounds.upper) > 0;
    if (cursor.failed || is_inverted || bounds.null_count > chunk->value_count)
        bounds = VB_UNKNOWN_BOUNDS;
    /* A writer that let NaN into one bound cannot be trusted with the other. */
    if (bounds.lower.is_null || bounds.upper.is_null)
        bounds.lower = bounds.upper = VB_NULL_VALUE;
    bounds.value_count = chunk->value_count;
    return bounds;
}

vb_bounds vb_parquet_bounds(const vb_parquet *parquet, size_t group, const vb_field *field)
{
    for (size_t i = 0; i < parquet->tree.leaves.count && field->id != VB_NO_FIELD_ID; i++) {
        const vb_parquet_node *leaf = parquet->tree.leaves.items[i];
        vb_conversion conversion;
        if (leaf->field->id == field->id && vb_conversion_plan(&conversion, leaf, field))
            return read_statistics(&parquet->groups.items[group].chunks[i], &conversion,
                                   parquet->ordered_leaves &&
                                       vb_bit_get(parquet->ordered_leaves, i));
    }
    return VB_UNKNOWN_BOUNDS;
}
