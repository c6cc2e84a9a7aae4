#include "support/rows.h"

#include <math.h>

#include "base/json.h"
#include "column/builder.h"
#include "column/literal.h"

static bool skip_over(const char **text, char wanted)
{
    *text += strspn(*text, " ");
    if (**text != wanted)
        return false;
    ++*text;
    return true;
}

static const char *take_until(const char **text, const char *stops)
{
    *text += strspn(*text, " ");
    vb_bytes taken = vb_bytes_of(*text, strcspn(*text, stops));
    *text += taken.size;
    return vb_arena_text(&test_arena, taken);
}

static void parse_type(vb_field *field, const char **text);

static void parse_children(vb_field *parent, const char **text)
{
    VB_LIST(vb_field) children = {0};
    do {
        vb_field child = {.name = "element"};
        if (parent->kind == VB_KIND_STRUCT) {
            child.name = take_until(text, ":");
            assert_true(skip_over(text, ':'));
        }
        parse_type(&child, text);
        if (parent->kind == VB_KIND_MAP) {
            child.name = children.count ? "value" : "key";
            child.required |= children.count == 0;
        }
        assert_true(VB_PUSH(&test_arena, &children, child));
    } while (skip_over(text, ','));
    parent->children = children.items;
    parent->child_count = children.count;
}

static void parse_type(vb_field *field, const char **text)
{
    const char *name = take_until(text, "<>(,!");
    if (skip_over(text, '(')) {
        name = vb_arena_format(&test_arena, "%s(%s)", name, take_until(text, ")"));
        skip_over(text, ')');
    }
    if (skip_over(text, '<')) {
        field->kind = strcmp(name, "list") == 0 ? VB_KIND_LIST : VB_KIND_STRUCT;
        if (strcmp(name, "map") == 0)
            field->kind = VB_KIND_MAP;
        parse_children(field, text);
        assert_true(skip_over(text, '>'));
    } else if (!vb_field_parse_type(field, name)) {
        fail_msg("\"%s\" is not a type", name);
    }
    field->required = skip_over(text, '!');
}

static void assign_ids(vb_field *parent, int32_t *last_id)
{
    for (size_t i = 0; i < parent->child_count; i++)
        parent->children[i].id = ++*last_id;
    for (size_t i = 0; i < parent->child_count; i++)
        assign_ids(&parent->children[i], last_id);
}

vb_field *test_schema(const char *text)
{
    vb_field *schema = VB_NEW(&test_arena, vb_field);
    *schema =
        (vb_field){.name = "", .id = VB_NO_FIELD_ID, .required = true, .kind = VB_KIND_STRUCT};
    parse_children(schema, &text);
    assert_string_equal(text, "");
    assign_ids(schema, &(int32_t){0});
    return schema;
}

static void append_primitive(vb_builder *builder, const json_t *json)
{
    vb_buffer *written = vb_buffer_new(&test_arena);
    if (json_is_string(json))
        vb_buffer_append(written, json_string_value(json), json_string_length(json));
    else
        vb_json_write(written, json);
    vb_value value;
    ASSERT_OK(vb_literal_parse(&value, &test_arena, builder->field, vb_buffer_view(written),
                               &test_error));
    vb_builder_append_value(builder, value);
}

static void append(vb_builder *builder, const json_t *json);

static void append_to_children(vb_builder *builder, const json_t *json)
{
    assert_int_equal(json_array_size(json), builder->field->child_count);
    for (size_t i = 0; i < builder->field->child_count; i++)
        append(&builder->children[i], json_array_get(json, i));
}

static void append(vb_builder *builder, const json_t *json)
{
    vb_kind kind = builder->field->kind;
    if (json_is_null(json)) {
        vb_builder_append_null(builder);
    } else if (!vb_kind_is_nested(kind)) {
        append_primitive(builder, json);
    } else {
        if (kind == VB_KIND_STRUCT)
            append_to_children(builder, json);
        for (size_t i = 0; kind == VB_KIND_MAP && i < json_array_size(json); i++)
            append_to_children(builder, json_array_get(json, i));
        for (size_t i = 0; kind == VB_KIND_LIST && i < json_array_size(json); i++)
            append(builder->children, json_array_get(json, i));
        vb_builder_end_row(builder);
    }
}

vb_batch *test_batch(const vb_field *schema, const char *rows)
{
    char *text = vb_arena_format(&test_arena, "[%s]", rows);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    json_t *json = NULL;
    ASSERT_OK(vb_json_parse(&json, &test_arena, vb_bytes_of_text(text), &test_error));
    vb_builder *builder = NULL;
    ASSERT_OK(vb_builder_new(&builder, &test_arena, schema, &test_error));
    for (size_t i = 0; i < json_array_size(json); i++)
        append(builder, json_array_get(json, i));
    vb_batch *batch = vb_batch_new();
    assert_true(vb_batch_give(&test_arena, batch));
    ASSERT_OK(vb_builder_finish(&batch->rows, &batch->arena, builder, &test_error));
    return batch;
}

vb_stream *test_stream(const vb_field *schema, const char *rows)
{
    vb_batch *batch = test_batch(schema, rows);
    vb_stream *stream = NULL;
    ASSERT_OK(vb_stream_of_batches(&stream, schema, &batch, 1, &test_error));
    return stream;
}

static void render_value(vb_buffer *out, const vb_column *column, size_t row);

static void render_children(vb_buffer *out, const vb_column *column, size_t row)
{
    bool bracketed = column->field->kind != VB_KIND_LIST;
    vb_buffer_append(out, "[", bracketed);
    for (size_t i = 0; i < column->field->child_count; i++) {
        vb_buffer_append_text(out, i ? ", " : "");
        render_value(out, &column->children[i], row);
    }
    vb_buffer_append(out, "]", bracketed);
}

static void render_value(vb_buffer *out, const vb_column *column, size_t row)
{
    vb_kind kind = column->field->kind;
    if (vb_column_is_null(column, row) || kind == VB_KIND_UNKNOWN) {
        vb_buffer_append_text(out, "null");
    } else if (kind == VB_KIND_STRUCT) {
        render_children(out, column, row);
    } else if (vb_kind_is_nested(kind)) {
        vb_buffer_append_u8(out, '[');
        for (int32_t item = column->offsets[row]; item < column->offsets[row + 1]; item++) {
            vb_buffer_append_text(out, item > column->offsets[row] ? ", " : "");
            render_children(out, column, (size_t)item);
        }
        vb_buffer_append_u8(out, ']');
    } else {
        vb_value value = vb_column_value(column, row);
        bool quoted = vb_kind_is_real(kind) ? !isfinite(value.real) : kind > VB_KIND_LONG;
        vb_buffer_append(out, "'", quoted);
        vb_literal_write(out, column->field, value);
        vb_buffer_append(out, "'", quoted);
    }
}

static void render_rows(vb_buffer *out, const vb_column *column)
{
    for (size_t row = 0; row < column->length; row++) {
        vb_buffer_append_text(out, out->size ? ", " : "");
        render_value(out, column, row);
    }
}

const char *test_render(const vb_column *column)
{
    vb_buffer *out = vb_buffer_new(&test_arena);
    render_rows(out, column);
    return vb_buffer_text(out);
}

static vb_status drain(vb_buffer *out, vb_stream *stream)
{
    vb_batch *batch = NULL;
    vb_status status = VB_OK;
    while ((status = stream->next(&batch, stream, &test_error)) == VB_OK && batch) {
        if (out)
            render_rows(out, &batch->rows);
        vb_batch_release(batch);
    }
    vb_stream_close(stream);
    return status;
}

const char *test_render_stream(vb_stream *stream)
{
    vb_buffer *out = vb_buffer_new(&test_arena);
    ASSERT_OK(drain(out, stream));
    return vb_buffer_text(out);
}

vb_status test_drain(vb_stream *stream)
{
    return drain(NULL, stream);
}

static void render_fields(vb_buffer *out, const vb_field *parent)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const vb_field *field = &parent->children[i];
        vb_buffer_append_text(out, i ? ", " : "");
        if (parent->kind == VB_KIND_STRUCT)
            vb_buffer_format(out, "%s: ", field->name);
        const char *type = vb_field_type_text(&test_arena, field);
        vb_buffer_append(out, type, strcspn(type, "<"));
        if (vb_kind_is_nested(field->kind)) {
            vb_buffer_append_u8(out, '<');
            render_fields(out, field);
            vb_buffer_append_u8(out, '>');
        }
        vb_buffer_append(out, "!", field->required && !(parent->kind == VB_KIND_MAP && i == 0));
    }
}

const char *test_render_schema(const vb_field *schema)
{
    vb_buffer *out = vb_buffer_new(&test_arena);
    render_fields(out, schema);
    return vb_buffer_text(out);
}
