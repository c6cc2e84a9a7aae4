#include "ingest/avro_value.h"

#include "avro/columns.h"
#include "avro/logical.h"
#include "column/utf8.h"

typedef struct decoding {
    vb_cursor *cursor;
    size_t empty_values;
    const vb_field *failed_field;
} decoding;

static void decode(vb_builder *builder, decoding *state, const vb_avro_schema *schema);

static void decode_scalar(vb_builder *builder, vb_cursor *cursor, const vb_avro_schema *schema)
{
    vb_kind kind = builder->field->kind;
    uint8_t uuid[VB_UUID_SIZE];
    vb_value value = VB_NULL_VALUE;
    size_t symbol = 0;
    if (schema->type != VB_AVRO_ENUM)
        value = vb_avro_read_scalar(cursor, schema);
    else if (vb_avro_read_index(&symbol, cursor, schema->symbols.count))
        value = (vb_value){.bytes = vb_bytes_of_text(schema->symbols.items[symbol])};
    if (cursor->failed || !vb_avro_to_column_value(&value, uuid, schema, kind) ||
        (kind == VB_KIND_STRING && !vb_utf8_is_valid(value.bytes)))
        vb_cursor_fail(cursor);
    else
        vb_builder_append_value_at(builder, &value);
}

/* Floats lie in a block as they do in a column. */
static void decode_reals(vb_builder *element, vb_cursor *cursor)
{
    size_t width = vb_field_width(element->field);
    for (uint64_t count = 0; (count = vb_avro_read_block(cursor));) {
        vb_bytes values = vb_cursor_take(cursor, VB_MIN(count, cursor->left + 1) * width);
        vb_builder_append_raw(element, values.data, values.size / width);
    }
}

static void decode_items(vb_builder *builder, decoding *state, const vb_avro_schema *schema)
{
    static const vb_avro_schema key = {.type = VB_AVRO_STRING};
    bool is_map = schema->type == VB_AVRO_MAP;
    for (uint64_t left = 0; vb_avro_next_item(state->cursor, &left);) {
        if (schema->items->is_empty && ++state->empty_values > VB_AVRO_MAX_EMPTY_VALUES)
            vb_cursor_fail(state->cursor);
        if (is_map)
            decode(builder->children, state, &key);
        decode(&builder->children[is_map], state, schema->items);
    }
}

static void decode_union(vb_builder *builder, decoding *state, const vb_avro_schema *choice)
{
    size_t index = 0;
    if (!vb_avro_read_index(&index, state->cursor, choice->count))
        return;
    const vb_avro_schema *branch = choice->branches[index];
    size_t members = vb_avro_count_members(choice, choice->count);
    if (members == 1 || branch->type == VB_AVRO_NULL) {
        decode(builder, state, branch);
        return;
    }
    size_t chosen = vb_avro_count_members(choice, index);
    for (size_t i = 0; i < members; i++) {
        if (i == chosen)
            decode(&builder->children[i], state, branch);
        else
            vb_builder_append_null(&builder->children[i]);
    }
    vb_builder_end_row(builder);
}

static void decode(vb_builder *builder, decoding *state, const vb_avro_schema *schema)
{
    vb_avro_type type = schema->type;
    if (type == VB_AVRO_NULL) {
        vb_builder_append_null(builder);
    } else if (type == VB_AVRO_UNION) {
        decode_union(builder, state, schema);
    } else if (type == VB_AVRO_RECORD) {
        for (size_t i = 0; i < schema->count; i++)
            decode(&builder->children[i], state, schema->fields[i].schema);
    } else if (type == VB_AVRO_ARRAY &&
               (schema->items->type == VB_AVRO_FLOAT || schema->items->type == VB_AVRO_DOUBLE)) {
        decode_reals(builder->children, state->cursor);
    } else if (type == VB_AVRO_ARRAY || type == VB_AVRO_MAP) {
        decode_items(builder, state, schema);
    } else {
        decode_scalar(builder, state->cursor, schema);
    }
    if (type == VB_AVRO_RECORD || type == VB_AVRO_ARRAY || type == VB_AVRO_MAP)
        vb_builder_end_row(builder);
    if (state->cursor->failed && !state->failed_field)
        state->failed_field = builder->field;
}

vb_status vb_avro_append_value(vb_builder *builder, vb_cursor *cursor, const vb_avro_schema *schema,
                               vb_error *error)
{
    decoding state = {.cursor = cursor};
    decode(builder, &state, schema);
    if (!state.failed_field)
        return VB_OK;
    return VB_FAIL(error, VB_CORRUPT, "the value of \"%s\" is cut short, damaged or out of range",
                   vb_excerpt_of(vb_bytes_of_text(state.failed_field->name)).text);
}
