#include "column/builder.h"

static void release_builder(void *resource)
{
    vb_builder *builder = resource;
    vb_buffer_release(&builder->validity);
    vb_buffer_release(&builder->offsets);
    vb_buffer_release(&builder->values);
}

static vb_status start(vb_builder *builder, vb_arena *arena, const vb_field *field, vb_error *error)
{
    builder->field = field;
    builder->children = VB_NEW_ARRAY(arena, vb_builder, field->child_count);
    VB_TRY_ALLOC(builder->children && vb_arena_defer(arena, release_builder, builder), error);
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(start(&builder->children[i], arena, &field->children[i], error));
    return VB_OK;
}

vb_status vb_builder_new(vb_builder **out, vb_arena *arena, const vb_field *field, vb_error *error)
{
    *out = VB_NEW(arena, vb_builder);
    VB_TRY_ALLOC(*out, error);
    return start(*out, arena, field, error);
}

/* Appends `count` bits to a bitmap of `length`: those of `from`, or `fill` if that is NULL. */
static void append_bits(vb_buffer *bits, size_t length, const uint8_t *from, size_t first,
                        size_t count, bool fill)
{
    vb_buffer_append_zeros(bits, vb_bits_size(length + count) - bits->size);
    if (bits->failed || count == 0)
        return;
    if (from)
        vb_bits_copy(bits->data, length, from, first, count);
    else if (fill)
        vb_bits_fill(bits->data, length, count, true);
}

static inline void append_bit(vb_buffer *bits, size_t length, bool value)
{
    if (length % 8 == 0)
        vb_buffer_append_u8(bits, 0);
    if (!bits->failed)
        bits->data[length / 8] |= (uint8_t)(value << (length % 8));
}

static inline void count_valid_rows(vb_builder *builder, size_t count)
{
    if (builder->null_count && count == 1)
        append_bit(&builder->validity, builder->length, true);
    else if (builder->null_count)
        append_bits(&builder->validity, builder->length, NULL, 0, count, true);
    builder->length += count;
}

/* Counts rows of which `nulls` are null: all of them, or as `validity` says. */
static void count_rows_with_nulls(vb_builder *builder, const uint8_t *validity, size_t first,
                                  size_t count, size_t nulls)
{
    if (builder->null_count == 0)
        append_bits(&builder->validity, 0, NULL, 0, builder->length, true);
    append_bits(&builder->validity, builder->length, validity, first, count, false);
    builder->length += count;
    builder->null_count += nulls;
}

/* Where the next row's bytes or items will begin. */
static size_t next_offset(const vb_builder *builder)
{
    return builder->field->child_count ? builder->children[0].length : builder->values.size;
}

static void start_offsets(vb_builder *builder)
{
    if (builder->offsets.size == 0)
        vb_buffer_append_u32(&builder->offsets, 0);
}

static void append_offset(vb_builder *builder)
{
    size_t offset = next_offset(builder);
    builder->overflowed |= offset > INT32_MAX;
    start_offsets(builder);
    vb_buffer_append_u32(&builder->offsets, (uint32_t)offset);
}

/* Stores zero, or nothing, as the next row, without counting it. */
static void append_blank(vb_builder *builder)
{
    vb_kind kind = builder->field->kind;
    if (vb_kind_has_offsets(kind)) {
        append_offset(builder);
    } else if (kind == VB_KIND_BOOLEAN) {
        append_bit(&builder->values, builder->length, false);
    } else if (kind != VB_KIND_STRUCT) {
        vb_buffer_append_zeros(&builder->values, vb_field_width(builder->field));
    } else {
        for (size_t i = 0; i < builder->field->child_count; i++) {
            vb_builder *child = &builder->children[i];
            append_blank(child);
            if (child->field->required)
                count_valid_rows(child, 1);
            else
                count_rows_with_nulls(child, NULL, 0, 1, 1);
        }
    }
}

void vb_builder_append_null(vb_builder *builder)
{
    append_blank(builder);
    count_rows_with_nulls(builder, NULL, 0, 1, 1);
}

void vb_builder_append_value_at(vb_builder *builder, const vb_value *value)
{
    if (value->is_null) {
        vb_builder_append_null(builder);
        return;
    }
    vb_buffer *values = &builder->values;
    switch (builder->field->kind) {
    case VB_KIND_BOOLEAN:
        append_bit(values, builder->length, value->integer != 0);
        break;
    case VB_KIND_INT:
    case VB_KIND_DATE:
        vb_buffer_append_u32(values, (uint32_t)value->integer);
        break;
    case VB_KIND_FLOAT:
        vb_buffer_append(values, &(float){(float)value->real}, sizeof(float));
        break;
    case VB_KIND_DECIMAL:
        vb_buffer_append(values, &value->decimal, sizeof value->decimal);
        break;
    case VB_KIND_STRING:
    case VB_KIND_BINARY:
        vb_buffer_append_bytes(values, value->bytes);
        append_offset(builder);
        break;
    case VB_KIND_UUID:
    case VB_KIND_FIXED:
        vb_buffer_append_bytes(values, value->bytes);
        break;
    default: /* eight bytes; a double shares its place with the integer */
        vb_buffer_append_u64(values, (uint64_t)value->integer);
    }
    count_valid_rows(builder, 1);
}

void vb_builder_append_raw(vb_builder *builder, const void *values, size_t count)
{
    vb_buffer_append(&builder->values, values, count * vb_field_width(builder->field));
    count_valid_rows(builder, count);
}

void vb_builder_end_row(vb_builder *builder)
{
    if (builder->field->kind != VB_KIND_STRUCT)
        append_offset(builder);
    count_valid_rows(builder, 1);
}

/* Appends the ends of `count` rows, moved to follow what the builder holds. */
static void append_moved_offsets(vb_builder *builder, const int32_t *offsets, size_t count)
{
    size_t base = next_offset(builder);
    builder->overflowed |= base + (size_t)(offsets[count] - offsets[0]) > INT32_MAX;
    start_offsets(builder);
    uint32_t *room = (void *)vb_buffer_extend(&builder->offsets, count * sizeof *room);
    for (size_t i = 0; room && i < count; i++)
        room[i] = (uint32_t)base + (uint32_t)(offsets[i + 1] - offsets[0]);
}

static void append_contents(vb_builder *builder, const vb_column *from, size_t first, size_t count)
{
    const vb_field *field = builder->field;
    size_t width = vb_field_width(field);
    if (vb_kind_has_offsets(field->kind)) {
        const int32_t *offsets = from->offsets + first;
        append_moved_offsets(builder, offsets, count);
        first = (size_t)offsets[0];
        count = (size_t)(offsets[count] - offsets[0]);
        width = vb_kind_is_bytes(field->kind);
    }
    if (field->kind == VB_KIND_BOOLEAN)
        append_bits(&builder->values, builder->length, from->values, first, count, false);
    else if (width && count)
        vb_buffer_append(&builder->values, (const uint8_t *)from->values + first * width,
                         count * width);
    for (size_t i = 0; i < field->child_count; i++)
        vb_builder_append_rows(&builder->children[i], &from->children[i], first, count);
}

void vb_builder_append_rows(vb_builder *builder, const vb_column *from, size_t first, size_t count)
{
    if (count == 0)
        return;
    append_contents(builder, from, first, count);
    size_t nulls = from->validity ? count - vb_bits_count(from->validity, first, count) : 0;
    if (nulls)
        count_rows_with_nulls(builder, from->validity, first, count, nulls);
    else
        count_valid_rows(builder, count);
}

size_t vb_builder_byte_size(const vb_builder *builder)
{
    size_t size = builder->validity.size + builder->offsets.size + builder->values.size;
    for (size_t i = 0; i < builder->field->child_count; i++)
        size += vb_builder_byte_size(&builder->children[i]);
    return size;
}

static bool hand_over(vb_column *out, vb_arena *arena, vb_builder *builder)
{
    bool handed = true;
    if (out->null_count) {
        out->validity = vb_buffer_finish(&builder->validity, arena);
        handed &= out->validity != NULL;
    }
    if (vb_kind_has_offsets(out->field->kind)) {
        start_offsets(builder);
        out->offsets = vb_buffer_finish(&builder->offsets, arena);
        handed &= out->offsets != NULL;
    }
    if (vb_kind_is_nested(out->field->kind)) {
        out->children = VB_NEW_ARRAY(arena, vb_column, out->field->child_count);
        return handed && out->children;
    }
    out->values = vb_buffer_finish(&builder->values, arena);
    return handed && out->values;
}

vb_status vb_builder_finish(vb_column *out, vb_arena *arena, vb_builder *builder, vb_error *error)
{
    const vb_field *field = builder->field;
    if (builder->overflowed)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "\"%s\" holds over 2^31 bytes or items in one batch; use smaller batches",
                       field->name);
    *out = (vb_column){field, builder->length, .null_count = builder->null_count};
    builder->length = builder->null_count = 0;
    VB_TRY_ALLOC(hand_over(out, arena, builder), error);
    for (size_t i = 0; out->children && i < field->child_count; i++)
        VB_TRY(vb_builder_finish(&out->children[i], arena, &builder->children[i], error));
    return VB_OK;
}
