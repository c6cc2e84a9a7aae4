#include "parquet/page_builder.h"

#include "parquet/values.h"

void vb_page_builder_init(vb_page_builder *out, const vb_path_step *path, size_t path_length)
{
    const vb_path_step *leaf = &path[path_length - 1];
    *out = (vb_page_builder){
        .path = path,
        .leaf = leaf,
        .element = vb_element_of(leaf->field),
        .repetition_encoder = {.out = &out->repetitions, .width = vb_bit_width(leaf->depth)},
        .definition_encoder = {.out = &out->definitions,
                               .width = vb_bit_width(leaf->present_level)},
    };
    out->width = vb_element_width(&out->element);
}

void vb_page_builder_release(vb_page_builder *builder)
{
    vb_buffer_release(&builder->repetitions);
    vb_buffer_release(&builder->definitions);
    vb_buffer_release(&builder->values);
}

size_t vb_page_builder_weigh(const vb_page_builder *builder, const vb_column *rows, size_t first,
                             size_t count)
{
    const vb_column *column = rows;
    for (const vb_path_step *step = builder->path;; step++) {
        column = &column->children[step->index];
        size_t entries = count;
        if (column->offsets) {
            count = (size_t)(column->offsets[first + count] - column->offsets[first]);
            first = (size_t)column->offsets[first];
        }
        if (step == builder->leaf)
            return builder->width ? entries * builder->width : entries * sizeof(uint32_t) + count;
    }
}

static void add_arrays(vb_buffer *out, const vb_column *column, size_t first, size_t count)
{
    const int32_t *offsets = column->offsets + first;
    const uint8_t *text = column->values;
    const size_t text_size = (size_t)column->offsets[column->length];
    const size_t total = (size_t)(offsets[count] - offsets[0]) + count * sizeof(uint32_t);
    if (!vb_buffer_reserve(out, total + VB_SHORT_COPY))
        return;
    uint8_t *next = out->data + out->size;
    out->size += total;
    for (size_t i = 0; i < count; i++) {
        uint32_t size = (uint32_t)(offsets[i + 1] - offsets[i]);
        memcpy(next, &size, sizeof size);
        next += sizeof size;
        if ((size_t)offsets[i] + VB_SHORT_COPY <= text_size)
            vb_copy_array(next, text + offsets[i], size);
        else if (size)
            memcpy(next, text + offsets[i], size);
        next += size;
    }
}

static void add_values(vb_page_builder *builder, const vb_column *column, size_t first,
                       size_t count)
{
    vb_buffer *out = &builder->values;
    vb_kind kind = builder->leaf->field->kind;
    size_t width = builder->width;
    builder->value_count += count;
    if (!width) {
        add_arrays(out, column, first, count);
    } else if (kind == VB_KIND_BOOLEAN) {
        uint8_t *bytes = vb_buffer_extend(out, count);
        for (size_t i = 0; bytes && i < count; i++)
            bytes[i] = vb_bit_get(column->values, first + i);
    } else if (kind == VB_KIND_DECIMAL) {
        for (size_t row = first; row < first + count; row++) {
            vb_int128 decimal = vb_column_value(column, row).decimal;
            if (builder->element.physical == VB_PHYSICAL_FIXED)
                vb_decimal_write(out, decimal, width);
            else
                vb_buffer_append(out, &decimal, width);
        }
    } else {
        vb_buffer_append(out, (const uint8_t *)column->values + first * width, count * width);
    }
}

/* Consecutive values of one field. The first has its own repetition level, and the others that of
 * the list around them. */
typedef struct stretch {
    size_t first;
    size_t count;
    uint32_t repetition;
} stretch;

static void add_levels(vb_page_builder *builder, const vb_path_step *step, stretch values,
                       uint32_t definition)
{
    builder->entry_count += values.count;
    if (builder->leaf->depth) {
        vb_rle_put(&builder->repetition_encoder, values.repetition, 1);
        vb_rle_put(&builder->repetition_encoder, step->depth, values.count - 1);
    }
    if (builder->leaf->present_level)
        vb_rle_put(&builder->definition_encoder, definition, values.count);
}

static vb_status shred(vb_page_builder *builder, const vb_path_step *step, const vb_column *parent,
                       stretch values, vb_error *error);

static vb_status shred_present(vb_page_builder *builder, const vb_path_step *step,
                               const vb_column *column, stretch values, vb_error *error)
{
    if (step == builder->leaf) {
        add_levels(builder, step, values, step->present_level);
        add_values(builder, column, values.first, values.count);
        return VB_OK;
    }
    if (step->field->kind == VB_KIND_STRUCT)
        return shred(builder, step + 1, column, values, error);
    for (size_t row = values.first; row < values.first + values.count; row++) {
        stretch items = {(size_t)column->offsets[row],
                         (size_t)(column->offsets[row + 1] - column->offsets[row]),
                         row == values.first ? values.repetition : step->depth};
        if (items.count)
            VB_TRY(shred(builder, step + 1, column, items, error));
        else
            add_levels(builder, step, (stretch){row, 1, items.repetition}, step->present_level);
    }
    return VB_OK;
}

static size_t count_alike(const vb_column *column, size_t first, size_t end)
{
    if (!column->validity)
        return end - first;
    bool is_present = vb_bit_get(column->validity, first);
    size_t row = first + 1;
    while (row < end && vb_bit_get(column->validity, row) == is_present)
        row++;
    return row - first;
}

static vb_status shred(vb_page_builder *builder, const vb_path_step *step, const vb_column *parent,
                       stretch values, vb_error *error)
{
    const vb_column *column = &parent->children[step->index];
    bool is_unknown = step->field->kind == VB_KIND_UNKNOWN;
    for (size_t end = values.first + values.count; values.first < end;) {
        values.count = count_alike(column, values.first, end);
        if (!is_unknown && !vb_column_is_null(column, values.first))
            VB_TRY(shred_present(builder, step, column, values, error));
        else if (step->field->required)
            return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is required, but holds a null",
                           step->field->name);
        else
            add_levels(builder, step, values, step->present_level - 1U);
        values.first += values.count;
        values.repetition = step->depth;
    }
    return VB_OK;
}

vb_status vb_page_builder_add(vb_page_builder *builder, const vb_column *rows, size_t first,
                              size_t count, vb_error *error)
{
    builder->row_count += count;
    builder->weight += vb_page_builder_weigh(builder, rows, first, count);
    VB_TRY(shred(builder, builder->path, rows, (stretch){first, count, 0}, error));
    return vb_buffer_check(&builder->values, error);
}

static vb_status write_levels(vb_buffer *out, vb_rle_encoder *encoder, vb_error *error)
{
    if (encoder->width) {
        vb_rle_finish(encoder);
        vb_buffer_append_u32(out, (uint32_t)encoder->out->size);
        vb_buffer_append_bytes(out, vb_buffer_view(encoder->out));
    }
    return vb_buffer_check(encoder->out, error);
}

vb_status vb_page_builder_write_levels(vb_buffer *out, vb_page_builder *builder, vb_error *error)
{
    VB_TRY(write_levels(out, &builder->repetition_encoder, error));
    return write_levels(out, &builder->definition_encoder, error);
}

void vb_page_builder_clear(vb_page_builder *builder)
{
    builder->row_count = builder->entry_count = builder->value_count = builder->weight = 0;
    builder->repetitions.size = builder->definitions.size = builder->values.size = 0;
}
