#include "iceberg/spec/schema.h"

#include "base/map.h"
#include "column/literal.h"

typedef struct schema_reader {
    vb_arena *arena;
    vb_arena scratch;
    vb_map ids;
    vb_error *error;
} schema_reader;

static vb_status read_type(vb_field *field, schema_reader *reader, const json_t *type, int depth);

static vb_status read_child(vb_field *child, schema_reader *reader, json_int_t id,
                            const json_t *type, int depth)
{
    vb_map_entry *seen =
        vb_map_entry_for(&reader->ids, &reader->scratch, vb_bytes_of(&id, sizeof id));
    VB_TRY_ALLOC(seen, reader->error);
    if (id < 0 || id > INT32_MAX || seen->number++)
        return VB_FAIL(reader->error, VB_CORRUPT, "the field id %lld is repeated or out of range",
                       id);
    child->id = (int32_t)id;
    return read_type(child, reader, type, depth + 1);
}

static vb_status read_member(vb_field *member, schema_reader *reader, const json_t *json, int depth)
{
    json_int_t id = 0;
    int required = 0;
    json_t *type = NULL;
    VB_TRY(vb_json_unpack(json, reader->error, "{sI ss sb so}", "id", &id, "name", &member->name,
                          "required", &required, "type", &type));
    member->required = required;
    member->doc = json_string_value(json_object_get(json, "doc"));
    return read_child(member, reader, id, type, depth);
}

const vb_schema_part *vb_schema_part_of(vb_kind kind, size_t child)
{
    static const vb_schema_part parts[] = {
        {"element", "element-id", "element-required"},
        {"key", "key-id", NULL},
        {"value", "value-id", "value-required"},
    };
    return &parts[(kind == VB_KIND_MAP) + child];
}

static vb_status read_part(vb_field *child, schema_reader *reader, const json_t *json,
                           const vb_schema_part *part, int depth)
{
    json_int_t id = 0;
    int required = 1;
    json_t *type = NULL;
    VB_TRY(vb_json_unpack(json, reader->error, "{sI so}", part->id, &id, part->name, &type));
    if (part->required)
        VB_TRY(vb_json_unpack(json, reader->error, "{sb}", part->required, &required));
    child->name = part->name;
    child->required = required;
    return read_child(child, reader, id, type, depth);
}

static vb_status read_type(vb_field *field, schema_reader *reader, const json_t *type, int depth)
{
    if (depth > VB_MAX_NESTING)
        return VB_FAIL(reader->error, VB_UNSUPPORTED, "types are nested more than %d deep",
                       VB_MAX_NESTING);
    const char *name = json_string_value(type);
    if (name && vb_field_parse_type(field, name))
        return VB_OK;
    if (!name)
        VB_TRY(vb_json_unpack(type, reader->error, "{ss}", "type", &name));
    const json_t *members = json_object_get(type, "fields");
    if (strcmp(name, "struct") == 0) {
        if (!json_is_array(members))
            return VB_FAIL(reader->error, VB_CORRUPT, "a struct has no list of fields");
        field->kind = VB_KIND_STRUCT;
        field->child_count = json_array_size(members);
    } else if (strcmp(name, "list") == 0) {
        field->kind = VB_KIND_LIST;
        field->child_count = 1;
    } else if (strcmp(name, "map") == 0) {
        field->kind = VB_KIND_MAP;
        field->child_count = 2;
    } else {
        field->kind = VB_KIND_UNSUPPORTED;
        field->type_name = name;
        return VB_OK;
    }
    field->children = VB_NEW_ARRAY(reader->arena, vb_field, field->child_count);
    VB_TRY_ALLOC(field->children, reader->error);
    for (size_t i = 0; i < field->child_count; i++) {
        vb_field *child = &field->children[i];
        VB_TRY(field->kind == VB_KIND_STRUCT
                   ? read_member(child, reader, json_array_get(members, i), depth)
                   : read_part(child, reader, type, vb_schema_part_of(field->kind, i), depth));
    }
    return VB_OK;
}

static vb_status read_identifier(vb_schema *schema, vb_arena *arena, vb_error *error)
{
    const json_t *listed = json_object_get(schema->json, "identifier-field-ids");
    int32_t *ids = VB_NEW_ARRAY(arena, int32_t, json_array_size(listed));
    VB_TRY_ALLOC(ids, error);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        VB_TRY(vb_json_unpack(json_array_get(listed, i), error, "i", &ids[i]));
        if (!vb_field_by_id(&schema->root, ids[i]))
            return VB_FAIL(error, VB_CORRUPT, "the identifier field %d is not a column", ids[i]);
    }
    schema->identifier_ids = ids;
    schema->identifier_count = json_array_size(listed);
    return VB_OK;
}

vb_status vb_schema_from_json(vb_schema *out, vb_arena *arena, const json_t *json, vb_error *error)
{
    *out = (vb_schema){.root = {.name = "", .id = VB_NO_FIELD_ID, .required = true}, .json = json};
    VB_TRY(vb_json_unpack(json, error, "{s?i}", "schema-id", &out->id));
    schema_reader reader = {.arena = arena, .error = error};
    vb_status status = read_type(&out->root, &reader, json, 0);
    vb_arena_release(&reader.scratch);
    VB_TRY(status);
    if (out->root.kind != VB_KIND_STRUCT)
        return VB_FAIL(error, VB_CORRUPT, "a schema is not a struct");
    return read_identifier(out, arena, error);
}

int32_t vb_schema_last_id(const vb_field *field)
{
    int32_t last = VB_MAX(field->id, 0);
    for (size_t i = 0; i < field->child_count; i++) {
        int32_t below = vb_schema_last_id(&field->children[i]);
        last = VB_MAX(last, below);
    }
    return last;
}

vb_status vb_schema_check_version(const vb_field *field, int format_version, vb_error *error)
{
    bool is_nanoseconds =
        field->kind == VB_KIND_TIMESTAMP_NS || field->kind == VB_KIND_TIMESTAMPTZ_NS;
    if (format_version < 3 && (is_nanoseconds || field->kind == VB_KIND_UNKNOWN))
        return VB_FAIL(
            error, VB_INVALID_INPUT,
            "\"%s\" %s, which needs the property format-version=3; or give it another type",
            field->name, is_nanoseconds ? "has times in nanoseconds" : "has no type");
    for (size_t i = 0; i < field->child_count; i++)
        VB_TRY(vb_schema_check_version(&field->children[i], format_version, error));
    return VB_OK;
}

json_t *vb_schema_find_member(const json_t *type, int32_t field_id)
{
    if (!json_is_object(type))
        return NULL;
    const json_t *members = json_object_get(type, "fields");
    json_t *found = NULL;
    for (size_t i = 0; !found && i < json_array_size(members); i++) {
        json_t *member = json_array_get(members, i);
        found = json_integer_value(json_object_get(member, "id")) == field_id
                    ? member
                    : vb_schema_find_member(json_object_get(member, "type"), field_id);
    }
    static const char *const parts[] = {"element", "key", "value"};
    for (size_t i = 0; !found && i < VB_COUNT(parts); i++)
        found = vb_schema_find_member(json_object_get(type, parts[i]), field_id);
    return found;
}

vb_status vb_schema_default(vb_value *out, vb_arena *arena, const vb_schema *schema,
                            int32_t field_id, vb_default_kind kind, vb_error *error)
{
    *out = VB_NULL_VALUE;
    const json_t *json =
        json_object_get(vb_schema_find_member(schema->json, field_id),
                        kind == VB_INITIAL_DEFAULT ? "initial-default" : "write-default");
    if (!json || json_is_null(json))
        return VB_OK;
    const vb_field *field = vb_field_by_id(&schema->root, field_id);
    if (!field)
        return VB_OK;
    if (field->kind >= VB_KIND_STRUCT)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "\"%s\" has a default of type %s, which is not supported", field->name,
                       vb_field_type_text(arena, field));
    vb_bytes text = vb_bytes_of(json_string_value(json), json_string_length(json));
    if (!json_is_string(json)) {
        vb_buffer *written = vb_buffer_new(arena);
        VB_TRY_ALLOC(written, error);
        vb_json_write(written, json);
        VB_TRY(vb_buffer_check(written, error));
        text = vb_buffer_view(written);
    }
    VB_TRY_AT(vb_literal_parse(out, arena, field, text, error), error, "the default of \"%s\"",
              field->name);
    return VB_OK;
}

bool vb_schema_promotes(const vb_field *from, const vb_field *to)
{
    if (from->kind == VB_KIND_DECIMAL && to->kind == VB_KIND_DECIMAL)
        return from->scale == to->scale && from->precision <= to->precision;
    if (from->kind == VB_KIND_DATE &&
        (to->kind == VB_KIND_TIMESTAMP || to->kind == VB_KIND_TIMESTAMP_NS))
        return true;
    return from->kind == VB_KIND_UNKNOWN ||
           (from->kind == VB_KIND_INT && to->kind == VB_KIND_LONG) ||
           (from->kind == VB_KIND_FLOAT && to->kind == VB_KIND_DOUBLE) ||
           vb_field_same_type(from, to);
}

void vb_schema_write_path(vb_buffer *out, const vb_field *parent, int32_t id)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const vb_field *child = &parent->children[i];
        if (child->id == id) {
            vb_buffer_append_text(out, child->name);
        } else if (vb_field_by_id(child, id)) {
            vb_buffer_format(out, "%s.", child->name);
            vb_schema_write_path(out, child, id);
        }
    }
}

const vb_field *vb_schema_child(const vb_field *parent, int32_t id)
{
    for (size_t i = 0; i < parent->child_count; i++)
        if (parent->children[i].id == id)
            return &parent->children[i];
    return NULL;
}

static bool has_initial_default(const vb_schema *schema, int32_t id)
{
    const json_t *value =
        json_object_get(vb_schema_find_member(schema->json, id), "initial-default");
    return value && !json_is_null(value);
}

/* The first field at or below `wanted` that files written with `given` do not supply, or NULL. */
static const vb_field *find_unmet(const vb_schema *schema, const vb_field *wanted,
                                  const vb_field *given)
{
    if (!given)
        return wanted->required && !has_initial_default(schema, wanted->id) ? wanted : NULL;
    if (wanted->required && !given->required)
        return wanted;
    if (!vb_kind_is_nested(given->kind))
        return vb_schema_promotes(given, wanted) ? NULL : wanted;
    const vb_field *unmet = wanted->kind == given->kind ? NULL : wanted;
    for (size_t i = 0; !unmet && i < wanted->child_count; i++) {
        const vb_field *child = &wanted->children[i];
        unmet = find_unmet(schema, child, vb_schema_child(given, child->id));
    }
    return unmet;
}

vb_status vb_schema_accepts(const vb_schema *current, const vb_schema *written, vb_error *error)
{
    const vb_field *unmet = find_unmet(current, &current->root, &written->root);
    if (unmet)
        return VB_FAIL(
            error, VB_CONFLICT,
            "the column \"%s\" has changed since the rows were written; write them again",
            unmet->name);
    return VB_OK;
}

bool vb_schema_holds_key(const vb_schema *schema, const vb_field *field)
{
    for (size_t i = 0; i < schema->identifier_count; i++) {
        int32_t id = schema->identifier_ids[i];
        if (field->id == id || vb_field_by_id(field, id))
            return true;
    }
    return false;
}
