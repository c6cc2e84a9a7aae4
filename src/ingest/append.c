#include "ingest/append.h"

#include <float.h>
#include <math.h>

#include "column/literal.h"
#include "column/real.h"
#include "column/utf8.h"
#include "ingest/number_list.h"

enum {
    RUN_LENGTH = 256, /* of the values of a vector that are gathered before they are appended */
};

static double exact_limit(vb_kind kind)
{
    return kind == VB_KIND_FLOAT ? 1 << FLT_MANT_DIG : (double)(1LL << DBL_MANT_DIG);
}

/* Fractions round, but a long whole number is probably an id. */
static bool loses_digits(vb_kind kind, double real, vb_bytes text)
{
    if (!(fabs(real) >= exact_limit(kind)))
        return false;
    for (size_t i = 1; i < text.size; i++)
        if (!vb_is_digit(text.data[i]))
            return false;
    return !vb_real_keeps_digits(real, text);
}

static bool means_null(vb_bytes text)
{
    return text.size == 0 || vb_is_absent_word(text) ||
           vb_name_matches(text, vb_bytes_of_text("nan"));
}

static vb_status append_primitive(vb_builder *builder, vb_arena *scratch, vb_bytes text,
                                  vb_error *error)
{
    const vb_field *field = builder->field;
    vb_value value;
    uint8_t *room = NULL;
    if (vb_kind_is_bytes(field->kind))
        VB_TRY_ALLOC(room = vb_arena_alloc(scratch, text.size / 2, 1), error);
    const char *reason = vb_literal_try(&value, room, field, text);
    if (!reason && vb_kind_is_real(field->kind) && loses_digits(field->kind, value.real, text))
        reason = "cannot be held exactly";
    if (reason && !means_null(text))
        return vb_literal_refuse(scratch, field, text, reason, error);
    value.is_null = reason != NULL;
    vb_builder_append_value_at(builder, &value);
    return VB_OK;
}

/* The inner loop of loading vectors. Stops before an item that needs a closer look. */
static void append_plain_reals(vb_builder *element, vb_number_list *list)
{
    const bool single = element->field->kind == VB_KIND_FLOAT;
    const double limit = single ? FLT_MAX : exact_limit(VB_KIND_DOUBLE);
    union {
        float floats[RUN_LENGTH];
        double doubles[RUN_LENGTH];
    } run;
    size_t count = 0;
    do {
        for (count = 0; count < RUN_LENGTH; count++) {
            double real = 0;
            vb_bytes rest = vb_bytes_of(list->next, (size_t)(list->end - list->next));
            size_t size = vb_real_scan(&real, rest);
            if (!size || !(fabs(real) < limit) || !vb_number_list_ends_item(list, rest.data + size))
                break;
            if (single)
                run.floats[count] = (float)real;
            else
                run.doubles[count] = real;
            vb_number_list_pass(list, rest.data + size);
        }
        vb_builder_append_raw(element, &run, count);
    } while (count == RUN_LENGTH);
}

static vb_status append_numbers(vb_builder *builder, vb_arena *scratch, vb_bytes text,
                                vb_error *error)
{
    vb_builder *element = builder->children;
    vb_number_list list;
    vb_number_list_open(&list, text);
    for (vb_bytes item;;) {
        if (vb_kind_is_real(element->field->kind))
            append_plain_reals(element, &list);
        if (!vb_number_list_next(&item, &list))
            break;
        if (vb_is_ellipsis(item))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "NumPy cut the vector short with \"...\" when the file was saved; save "
                           "it again with .tolist(), or as Parquet");
        if (item.size == 0)
            return VB_FAIL(error, VB_INVALID_INPUT, "value %zu is missing", list.count);
        VB_TRY_AT(append_primitive(element, scratch, item, error), error, "value %zu", list.count);
    }
    if (!vb_number_list_is_even(&list))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "commas separate only some of the values; write decimals with a point");
    vb_builder_end_row(builder);
    return VB_OK;
}

static vb_status append_nested(vb_builder *builder, vb_arena *scratch, vb_bytes text,
                               vb_error *error)
{
    const vb_field *field = builder->field;
    if (means_null(text)) {
        vb_builder_append_null(builder);
        return VB_OK;
    }
    if (field->kind == VB_KIND_LIST && vb_kind_is_number(field->children->kind))
        return append_numbers(builder, scratch, text, error);
    if (text.data[0] != '[' && text.data[0] != '{')
        return vb_literal_refuse(scratch, field, text, "is not a JSON array or object", error);
    const vb_avro_json *json = NULL;
    VB_TRY(vb_avro_json_parse(&json, scratch, text, error));
    return vb_append_json(builder, scratch, json, error);
}

vb_status vb_append_text(vb_builder *builder, vb_arena *scratch, vb_bytes text, vb_error *error)
{
    vb_kind kind = builder->field->kind;
    if (kind != VB_KIND_STRING)
        return (vb_kind_is_nested(kind) ? append_nested : append_primitive)(builder, scratch,
                                                                            vb_trim(text), error);
    if (!vb_utf8_is_valid(text))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" is not UTF-8; give the file's encoding, such as windows-1252",
                       vb_excerpt_of(text).text);
    vb_builder_append_value_at(builder, &(vb_value){.bytes = text});
    return VB_OK;
}

/* Ends the row of a struct, with nulls for the children that were given nothing. */
static void end_struct(vb_builder *builder)
{
    for (size_t i = 0; i < builder->field->child_count; i++)
        if (builder->children[i].length == builder->length)
            vb_builder_append_null(&builder->children[i]);
    vb_builder_end_row(builder);
}

static void write_json(vb_buffer *out, const vb_avro_json *json)
{
    bool is_object = json->kind == VB_AVRO_JSON_OBJECT;
    if (json->kind == VB_AVRO_JSON_STRING) {
        vb_avro_json_write_string(out, json->text);
    } else if (json->text.size) {
        vb_buffer_append_bytes(out, json->text);
    } else {
        vb_buffer_append_u8(out, is_object ? '{' : '[');
        for (const vb_avro_json *child = json->first; child; child = child->next) {
            if (is_object)
                vb_avro_json_write_string(out, child->key);
            vb_buffer_append(out, ":", is_object);
            write_json(out, child);
            vb_buffer_append(out, ",", child->next != NULL);
        }
        vb_buffer_append_u8(out, is_object ? '}' : ']');
    }
}

static vb_status append_as_json_text(vb_builder *builder, vb_arena *scratch,
                                     const vb_avro_json *json, vb_error *error)
{
    vb_buffer *text = vb_buffer_new(scratch);
    VB_TRY_ALLOC(text, error);
    write_json(text, json);
    VB_TRY(vb_buffer_check(text, error));
    if (builder->field->kind != VB_KIND_STRING)
        return vb_literal_refuse(scratch, builder->field, vb_buffer_view(text),
                                 json->kind == VB_AVRO_JSON_ARRAY ? "is an array" : "is an object",
                                 error);
    return vb_append_text(builder, scratch, vb_buffer_view(text), error);
}

static vb_status append_members(vb_builder *builder, vb_arena *scratch, const vb_avro_json *object,
                                vb_error *error)
{
    const vb_field *fields = builder->field->children;
    size_t index = 0; /* members mostly come in the order of the fields */
    for (const vb_avro_json *member = object->first; member; member = member->next, index++) {
        if (index >= builder->field->child_count ||
            !vb_bytes_equal(vb_bytes_of_text(fields[index].name), member->key)) {
            const vb_field *field = vb_field_child(builder->field, member->key);
            if (!field)
                return VB_FAIL(error, VB_INVALID_INPUT, "there is no field \"%s\"",
                               vb_excerpt_of(member->key).text);
            index = (size_t)(field - fields);
        }
        vb_builder *child = &builder->children[index];
        if (child->length > builder->length)
            return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is given twice",
                           vb_excerpt_of(member->key).text);
        VB_TRY_AT(vb_append_json(child, scratch, member, error), error, "\"%s\"",
                  vb_excerpt_of(member->key).text);
    }
    end_struct(builder);
    return VB_OK;
}

static vb_status append_items(vb_builder *builder, vb_arena *scratch, const vb_avro_json *json,
                              vb_error *error)
{
    bool is_map = builder->field->kind == VB_KIND_MAP;
    size_t number = 1;
    for (const vb_avro_json *item = json->first; item; item = item->next, number++) {
        if (is_map)
            VB_TRY(vb_append_text(builder->children, scratch, item->key, error));
        VB_TRY_AT(vb_append_json(&builder->children[is_map], scratch, item, error), error,
                  "value %zu", number);
    }
    vb_builder_end_row(builder);
    return VB_OK;
}

vb_status vb_append_json(vb_builder *builder, vb_arena *scratch, const vb_avro_json *json,
                         vb_error *error)
{
    vb_kind kind = builder->field->kind;
    if (json->kind == VB_AVRO_JSON_NULL) {
        vb_builder_append_null(builder);
        return VB_OK;
    }
    /* Scalars have text, and so have arrays that were skimmed. */
    if (json->kind == VB_AVRO_JSON_STRING || json->text.size)
        return vb_append_text(builder, scratch, json->text, error);
    if (json->kind == VB_AVRO_JSON_OBJECT && kind == VB_KIND_STRUCT)
        return append_members(builder, scratch, json, error);
    if (kind == (json->kind == VB_AVRO_JSON_ARRAY ? VB_KIND_LIST : VB_KIND_MAP))
        return append_items(builder, scratch, json, error);
    return append_as_json_text(builder, scratch, json, error);
}
