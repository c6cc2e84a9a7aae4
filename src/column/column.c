#include "column/column.h"

#include "column/builder.h"

enum {
    REPEATED_BLOCK = 256, /* equal rows that are made one by one, and then copied */
};

vb_value vb_column_value(const vb_column *column, size_t row)
{
    if (vb_column_is_null(column, row))
        return VB_NULL_VALUE;
    const uint8_t *bytes = column->values;
    switch (column->field->kind) {
    case VB_KIND_UNKNOWN:
        return VB_NULL_VALUE;
    case VB_KIND_BOOLEAN:
        return (vb_value){.integer = vb_bit_get(bytes, row)};
    case VB_KIND_INT:
    case VB_KIND_DATE:
        return (vb_value){.integer = ((const int32_t *)column->values)[row]};
    case VB_KIND_FLOAT:
        return (vb_value){.real = ((const float *)column->values)[row]};
    case VB_KIND_DOUBLE:
        return (vb_value){.real = ((const double *)column->values)[row]};
    case VB_KIND_DECIMAL: {
        vb_value value = {0};
        memcpy(&value.decimal, bytes + row * sizeof value.decimal, sizeof value.decimal);
        return value;
    }
    case VB_KIND_STRING:
    case VB_KIND_BINARY: {
        const int32_t *offsets = column->offsets + row;
        return (vb_value){.bytes = {bytes + offsets[0], (size_t)(offsets[1] - offsets[0])}};
    }
    case VB_KIND_UUID:
    case VB_KIND_FIXED: {
        size_t width = vb_field_width(column->field);
        return (vb_value){.bytes = {bytes + row * width, width}};
    }
    default:
        return (vb_value){.integer = ((const int64_t *)column->values)[row]};
    }
}

vb_status vb_column_inherit_nulls(vb_column *column, vb_arena *arena, const vb_column *parent,
                                  vb_error *error)
{
    if (!parent->validity)
        return VB_OK;
    size_t size = vb_bits_size(column->length);
    uint8_t *validity = vb_arena_copy(arena, parent->validity, size);
    VB_TRY_ALLOC(validity, error);
    for (size_t i = 0; column->validity && i < size; i++)
        validity[i] &= column->validity[i];
    column->validity = validity;
    column->null_count = column->length - vb_bits_count(validity, 0, column->length);
    return VB_OK;
}

vb_status vb_column_by_id(vb_column *out, vb_arena *arena, const vb_column *rows, int32_t id,
                          vb_error *error)
{
    for (size_t i = 0; i < rows->field->child_count; i++) {
        const vb_field *field = &rows->field->children[i];
        if (field->id == id)
            *out = rows->children[i];
        else if (field->kind == VB_KIND_STRUCT && vb_field_by_id(field, id))
            VB_TRY(vb_column_by_id(out, arena, &rows->children[i], id, error));
        else
            continue;
        return vb_column_inherit_nulls(out, arena, rows, error);
    }
    return VB_FAIL(error, VB_NOT_FOUND, "the rows have no column with field id %d", id);
}

size_t vb_column_byte_size(const vb_column *column)
{
    const vb_field *field = column->field;
    size_t size = column->length * vb_field_width(field);
    if (column->validity || field->kind == VB_KIND_BOOLEAN)
        size += vb_bits_size(column->length);
    if (vb_kind_has_offsets(field->kind))
        size += column->length * sizeof *column->offsets;
    if (field->kind == VB_KIND_STRING || field->kind == VB_KIND_BINARY)
        size += (size_t)column->offsets[column->length];
    for (size_t i = 0; i < field->child_count; i++)
        size += vb_column_byte_size(&column->children[i]);
    return size;
}

/* The bits from `first` as a bitmap of their own; NULL if memory has run out. */
static const uint8_t *slice_bits(vb_arena *arena, const uint8_t *bits, size_t first, size_t count)
{
    if (first % 8 == 0)
        return bits + first / 8;
    uint8_t *copy = vb_bits_new(arena, count, false);
    if (copy)
        vb_bits_copy(copy, 0, bits, first, count);
    return copy;
}

static const int32_t *slice_offsets(vb_arena *arena, const int32_t *offsets, size_t count)
{
    if (offsets[0] == 0)
        return offsets;
    int32_t *moved = vb_arena_alloc(arena, count + 1, sizeof *moved);
    for (size_t i = 0; moved && i <= count; i++)
        moved[i] = offsets[i] - offsets[0];
    return moved;
}

static vb_status slice_contents(vb_column *slice, vb_arena *arena, const vb_column *column,
                                size_t first, vb_error *error)
{
    const vb_field *field = column->field;
    size_t count = slice->length;
    size_t width = vb_field_width(field);
    if (vb_kind_has_offsets(field->kind)) {
        slice->offsets = slice_offsets(arena, column->offsets + first, count);
        VB_TRY_ALLOC(slice->offsets, error);
        first = (size_t)column->offsets[first];
        count = (size_t)slice->offsets[count];
        width = vb_kind_is_bytes(field->kind);
    }
    if (field->kind == VB_KIND_BOOLEAN) {
        slice->values = slice_bits(arena, column->values, first, count);
        VB_TRY_ALLOC(slice->values, error);
    } else if (column->values) {
        slice->values = (const uint8_t *)column->values + first * width;
    }
    slice->children = VB_NEW_ARRAY(arena, vb_column, field->child_count);
    VB_TRY_ALLOC(slice->children, error);
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(
            vb_column_slice(&slice->children[i], arena, &column->children[i], first, count, error));
    return VB_OK;
}

vb_status vb_column_slice(vb_column *out, vb_arena *arena, const vb_column *column, size_t first,
                          size_t count, vb_error *error)
{
    vb_column slice = {.field = column->field, .length = count};
    if (column->validity)
        slice.null_count = count - vb_bits_count(column->validity, first, count);
    if (slice.null_count) {
        slice.validity = slice_bits(arena, column->validity, first, count);
        VB_TRY_ALLOC(slice.validity, error);
    }
    VB_TRY(slice_contents(&slice, arena, column, first, error));
    *out = slice;
    return VB_OK;
}

static vb_status take_runs(vb_column *out, vb_arena *arena, const vb_column *column,
                           const uint32_t *rows, size_t count, vb_error *error)
{
    vb_builder *builder = NULL;
    VB_TRY(vb_builder_new(&builder, arena, column->field, error));
    for (size_t first = 0, end = 0; first < count; first = end) {
        for (end = first + 1; end < count && rows[end] == rows[end - 1] + 1;)
            end++;
        vb_builder_append_rows(builder, column, rows[first], end - first);
    }
    return vb_builder_finish(out, arena, builder, error);
}

static vb_status take_numbers(vb_column *out, vb_arena *arena, const vb_column *column,
                              const uint32_t *rows, size_t count, vb_error *error)
{
    const size_t width = vb_field_width(column->field);
    uint8_t *values = vb_arena_alloc(arena, count, width);
    VB_TRY_ALLOC(values, error);
    const uint8_t *from = column->values;
    for (size_t i = 0; width == 4 && i < count; i++)
        memcpy(values + i * 4, from + (size_t)rows[i] * 4, 4);
    for (size_t i = 0; width == 8 && i < count; i++)
        memcpy(values + i * 8, from + (size_t)rows[i] * 8, 8);
    *out = (vb_column){column->field, count, .values = values};
    return VB_OK;
}

/* A column at a time, as scattered rows of a whole struct would visit every child for each. */
vb_status vb_column_take(vb_column *out, vb_arena *arena, const vb_column *column,
                         const uint32_t *rows, size_t count, vb_error *error)
{
    const vb_field *field = column->field;
    const size_t width = vb_field_width(field);
    if (!column->validity && (width == 4 || width == 8))
        return take_numbers(out, arena, column, rows, count, error);
    if (column->validity || field->kind != VB_KIND_STRUCT)
        return take_runs(out, arena, column, rows, count, error);
    vb_column *children = VB_NEW_ARRAY(arena, vb_column, field->child_count);
    VB_TRY_ALLOC(children, error);
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(vb_column_take(&children[i], arena, &column->children[i], rows, count, error));
    *out = (vb_column){field, count, .children = children};
    return VB_OK;
}

vb_status vb_column_filter(vb_column *out, vb_arena *arena, const vb_column *column,
                           const uint8_t *keep, size_t first_bit, vb_error *error)
{
    size_t count = vb_bits_count(keep, first_bit, column->length);
    if (count == column->length) {
        *out = *column;
        return VB_OK;
    }
    uint32_t *rows = vb_arena_alloc(arena, count, sizeof *rows);
    VB_TRY_ALLOC(rows, error);
    vb_bits_list(rows, keep, first_bit, column->length);
    return vb_column_take(out, arena, column, rows, count, error);
}

vb_status vb_column_repeat(vb_column *out, vb_arena *arena, const vb_field *field, vb_value value,
                           size_t length, vb_error *error)
{
    vb_builder *builder = NULL;
    VB_TRY(vb_builder_new(&builder, arena, field, error));
    if (length <= REPEATED_BLOCK) {
        for (size_t i = 0; i < length; i++)
            vb_builder_append_value(builder, value);
    } else {
        vb_column block;
        VB_TRY(vb_column_repeat(&block, arena, field, value, REPEATED_BLOCK, error));
        for (size_t done = 0; done < length; done += block.length)
            vb_builder_append_rows(builder, &block, 0, VB_MIN(length - done, block.length));
    }
    return vb_builder_finish(out, arena, builder, error);
}
