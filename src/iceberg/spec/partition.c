#include "iceberg/spec/partition.h"

#include <ctype.h>
#include <math.h>

enum {
    LONGEST_PATH_PART = 100, /* a name and a value together stay within 255 bytes */
};

static const vb_field *find_source(const vb_schema *schemas, size_t count, int32_t id)
{
    static const vb_field dropped = {.name = "", .id = VB_NO_FIELD_ID, .kind = VB_KIND_UNKNOWN};
    const vb_field *found = NULL;
    while (!found && count)
        found = vb_field_by_id(&schemas[--count].root, id);
    return found ? found : &dropped;
}

static vb_status read_field(vb_partition_field *field, json_t *json, vb_error *error)
{
    const char *transform = NULL;
    VB_TRY(vb_json_unpack(json, error, "{ss ss s?i}", "name", &field->name, "transform", &transform,
                          "field-id", &field->id));
    field->transform = vb_transform_parse(transform);
    const json_t *sources = json_object_get(json, "source-ids");
    if (json_array_size(sources) > 1)
        field->transform.kind = VB_TRANSFORM_UNKNOWN;
    if (json_array_size(sources))
        VB_TRY(vb_json_unpack(sources, error, "[i]", &field->source_id));
    else
        VB_TRY(vb_json_unpack(json, error, "{si}", "source-id", &field->source_id));
    VB_TRY_ALLOC(json_object_set_new(json, "field-id", json_integer(field->id)) == 0, error);
    return VB_OK;
}

vb_status vb_partition_spec_from_json(vb_partition_spec *out, vb_arena *arena, int32_t id,
                                      const json_t *fields, const vb_schema *schemas,
                                      size_t schema_count, vb_error *error)
{
    if (!json_is_array(fields))
        return VB_FAIL(error, VB_CORRUPT, "partition spec %d has no list of fields", id);
    size_t count = json_array_size(fields);
    /* A copy, to take the ids that early version 1 tables leave implied. */
    json_t *json = vb_json_own(arena, json_deep_copy(fields));
    vb_partition_field *parsed = VB_NEW_ARRAY(arena, vb_partition_field, count);
    vb_field *types = VB_NEW_ARRAY(arena, vb_field, count);
    VB_TRY_ALLOC(json && parsed && types, error);
    for (size_t i = 0; i < count; i++) {
        vb_partition_field *field = &parsed[i];
        field->id = VB_FIRST_PARTITION_FIELD_ID + (int32_t)i;
        VB_TRY_AT(read_field(field, json_array_get(json, i), error), error, "partition spec %d",
                  id);
        field->source = find_source(schemas, schema_count, field->source_id);
        types[i] = vb_transform_result(field->transform, field->source);
        types[i].name = field->name;
        types[i].id = field->id;
        if (!vb_transform_accepts(field->transform, field->source))
            field->transform.kind = VB_TRANSFORM_UNKNOWN;
    }
    *out = (vb_partition_spec){.id = id, .fields = parsed, .field_count = count, .json = json};
    out->type = (vb_field){.name = "",
                           .id = VB_NO_FIELD_ID,
                           .required = true,
                           .kind = VB_KIND_STRUCT,
                           .children = types,
                           .child_count = count};
    return VB_OK;
}

static bool is_period(vb_transform transform)
{
    return transform.kind >= VB_TRANSFORM_YEAR && transform.kind <= VB_TRANSFORM_HOUR;
}

bool vb_partition_field_same(const vb_partition_field *a, const vb_partition_field *b)
{
    return a->source_id == b->source_id && strcmp(a->transform.text, b->transform.text) == 0;
}

static vb_status check_field(const vb_partition_field *fields, size_t index,
                             const vb_schema *schema, vb_error *error)
{
    const vb_partition_field *field = &fields[index];
    bool is_void = field->transform.kind == VB_TRANSFORM_VOID;
    for (size_t i = 0; i < index; i++) {
        const vb_partition_field *other = &fields[i];
        bool both_periods = other->source_id == field->source_id && is_period(other->transform) &&
                            is_period(field->transform);
        if (both_periods || (!is_void && vb_partition_field_same(other, field)) ||
            strcmp(other->name, field->name) == 0)
            return VB_FAIL(error, VB_INVALID_INPUT, "the partition field %s repeats %s",
                           field->name, other->name);
    }
    return vb_partition_field_check_name(field, schema, error);
}

vb_status vb_partition_field_check_name(const vb_partition_field *field, const vb_schema *schema,
                                        vb_error *error)
{
    const vb_field *column = vb_field_child(&schema->root, vb_bytes_of_text(field->name));
    bool may_share_name = field->transform.kind == VB_TRANSFORM_VOID ||
                          field->transform.kind == VB_TRANSFORM_IDENTITY;
    if (column && !(may_share_name && column->id == field->source_id))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "a partition field and a column would both be named \"%s\"", field->name);
    return VB_OK;
}

vb_status vb_partition_spec_of(vb_partition_spec *out, vb_arena *arena, int32_t id,
                               const vb_partition_field *fields, size_t count,
                               const vb_schema *schema, vb_error *error)
{
    json_t *json = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(json, error);
    for (size_t i = 0; i < count; i++) {
        const vb_partition_field *field = &fields[i];
        json_t *entry = NULL;
        VB_TRY(check_field(fields, i, schema, error));
        VB_TRY(vb_json_pack(&entry, arena, error, "{ss ss si si}", "name", field->name, "transform",
                            field->transform.text, "source-id", field->source_id, "field-id",
                            field->id));
        VB_TRY_ALLOC(json_array_append(json, entry) == 0, error);
    }
    return vb_partition_spec_from_json(out, arena, id, json, schema, 1, error);
}

vb_status vb_partition_spec_new(vb_partition_spec *out, vb_arena *arena, const char *const *texts,
                                size_t count, const vb_schema *schema, vb_error *error)
{
    vb_partition_field *fields = VB_NEW_ARRAY(arena, vb_partition_field, count);
    VB_TRY_ALLOC(fields, error);
    for (size_t i = 0; i < count; i++) {
        VB_TRY(vb_partition_field_parse(&fields[i], arena, texts[i], schema, error));
        fields[i].id = VB_FIRST_PARTITION_FIELD_ID + (int32_t)i;
    }
    return vb_partition_spec_of(out, arena, 0, fields, count, schema, error);
}

bool vb_partition_spec_is_empty(const vb_partition_spec *spec)
{
    for (size_t i = 0; i < spec->field_count; i++)
        if (spec->fields[i].transform.kind != VB_TRANSFORM_VOID)
            return false;
    return true;
}

const vb_partition_field *vb_partition_spec_opaque_field(const vb_partition_spec *spec)
{
    for (size_t i = 0; i < spec->field_count; i++) {
        const vb_partition_field *field = &spec->fields[i];
        bool is_always_null =
            field->transform.kind == VB_TRANSFORM_VOID ||
            (field->source->kind == VB_KIND_UNKNOWN && field->source->id != VB_NO_FIELD_ID);
        if (spec->type.children[i].kind == VB_KIND_UNKNOWN && !is_always_null)
            return field;
    }
    return NULL;
}

vb_status vb_partition_spec_check_known(const vb_partition_spec *spec, vb_error *error)
{
    const vb_partition_field *field = vb_partition_spec_opaque_field(spec);
    if (field)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "the partition field \"%s\", %s of column %d, is of an unknown transform or "
                       "type; rewrite its files with the engine that wrote them",
                       field->name, field->transform.text, field->source_id);
    return VB_OK;
}

static void write_escaped(vb_buffer *out, vb_bytes text)
{
    size_t start = out->size;
    for (size_t i = 0; i < text.size && out->size - start < LONGEST_PATH_PART; i++) {
        uint8_t byte = text.data[i];
        if ((byte < 0x80 && isalnum(byte)) || byte == '-' || byte == '_' || byte == '.')
            vb_buffer_append_u8(out, byte);
        else
            vb_buffer_format(out, "%%%02X", byte);
    }
}

void vb_partition_write_path(vb_buffer *out, const vb_partition_spec *spec, const vb_value *values)
{
    vb_buffer value = {0};
    for (size_t i = 0; i < spec->field_count; i++) {
        value.size = 0;
        vb_transform_write(&value, spec->fields[i].transform, &spec->type.children[i], values[i]);
        vb_buffer_append_text(out, i ? "/" : "");
        write_escaped(out, vb_bytes_of_text(spec->fields[i].name));
        vb_buffer_append_u8(out, '=');
        write_escaped(out, vb_buffer_view(&value));
    }
    out->failed |= value.failed;
    vb_buffer_release(&value);
}

static bool is_negative_zero(vb_kind kind, vb_value value)
{
    return vb_kind_is_real(kind) && !value.is_null && value.real == 0 && signbit(value.real);
}

int vb_partition_value_compare(vb_kind kind, vb_value a, vb_value b)
{
    const int order = vb_value_compare(kind, a, b);
    return order ? order : is_negative_zero(kind, b) - is_negative_zero(kind, a);
}

void vb_partition_write_key(vb_buffer *out, const vb_partition_spec *spec, const vb_value *values)
{
    vb_buffer_append_u32(out, (uint32_t)spec->id);
    for (size_t i = 0; i < spec->field_count; i++) {
        const vb_kind kind = spec->type.children[i].kind;
        vb_value_write_key(out, kind, values[i]);
        if (vb_kind_is_real(kind))
            vb_buffer_append_u8(out, is_negative_zero(kind, values[i]));
    }
}
