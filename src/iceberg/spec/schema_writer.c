/* The half of schema.h that numbers new fields and writes them as JSON. */
#include "iceberg/spec/schema.h"

#include <math.h>

#include "base/map.h"
#include "column/calendar.h"
#include "column/literal.h"

enum {
    LAST_UNRESERVED_ID = INT32_MAX - 200,
};

static vb_status check_names(const vb_field *parent, vb_arena *arena, vb_error *error)
{
    vb_map names = {0};
    for (size_t i = 0; i < parent->child_count; i++) {
        const char *name = parent->children[i].name;
        if (!name || !*name)
            return VB_FAIL(error, VB_INVALID_INPUT, "column %zu has no name", i + 1);
        vb_map_entry *seen = vb_map_entry_for(&names, arena, vb_bytes_of_text(name));
        VB_TRY_ALLOC(seen, error);
        if (seen->number++)
            return VB_FAIL(error, VB_INVALID_INPUT, "two columns are named \"%s\"", name);
    }
    return VB_OK;
}

static vb_status type_to_json(json_t **out, vb_arena *arena, const vb_field *field,
                              int32_t *last_id, vb_error *error);

static vb_status member_to_json(json_t **out, vb_arena *arena, const vb_field *field, int32_t id,
                                int32_t *last_id, vb_error *error)
{
    json_t *type = NULL;
    VB_TRY(type_to_json(&type, arena, field, last_id, error));
    return vb_json_pack(out, arena, error, "{si ss sb sO ss*}", "id", id, "name", field->name,
                        "required", field->required, "type", type, "doc", field->doc);
}

static vb_status add_member(json_t *type, vb_arena *arena, const vb_field *field, int32_t id,
                            int32_t *last_id, vb_error *error)
{
    json_t *member = NULL;
    VB_TRY(member_to_json(&member, arena, field, id, last_id, error));
    VB_TRY_ALLOC(json_array_append(json_object_get(type, "fields"), member) == 0, error);
    return VB_OK;
}

static vb_status add_part(json_t *type, vb_arena *arena, const vb_field *field,
                          const vb_schema_part *part, int32_t id, int32_t *last_id, vb_error *error)
{
    json_t *inner = NULL;
    VB_TRY(type_to_json(&inner, arena, field, last_id, error));
    VB_TRY_ALLOC(json_object_set_new(type, part->id, json_integer(id)) == 0 &&
                     json_object_set(type, part->name, inner) == 0,
                 error);
    if (part->required)
        VB_TRY_ALLOC(!json_object_set(type, part->required, json_boolean(field->required)), error);
    return VB_OK;
}

static vb_status type_to_json(json_t **out, vb_arena *arena, const vb_field *field,
                              int32_t *last_id, vb_error *error)
{
    if (field->kind == VB_KIND_UNSUPPORTED)
        return VB_FAIL(error, VB_UNSUPPORTED, "\"%s\" has the type %s, which is not supported",
                       field->name, field->type_name);
    if (!vb_kind_is_nested(field->kind))
        return vb_json_pack(out, arena, error, "s", vb_field_type_text(arena, field));
    if (field->kind == VB_KIND_STRUCT) {
        VB_TRY(check_names(field, arena, error));
        VB_TRY(vb_json_pack(out, arena, error, "{ss s[]}", "type", "struct", "fields"));
    } else {
        VB_TRY(vb_json_pack(out, arena, error, "{ss}", "type",
                            field->kind == VB_KIND_LIST ? "list" : "map"));
    }
    /* Siblings are numbered before their children. */
    int32_t id = *last_id;
    if (!VB_CHECKED_ADD(last_id, id, field->child_count) || *last_id > LAST_UNRESERVED_ID)
        return VB_FAIL(error, VB_INVALID_INPUT, "the table has run out of field ids");
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_field *child = &field->children[i];
        id++;
        VB_TRY(field->kind == VB_KIND_STRUCT
                   ? add_member(*out, arena, child, id, last_id, error)
                   : add_part(*out, arena, child, vb_schema_part_of(field->kind, i), id, last_id,
                              error));
    }
    return VB_OK;
}

vb_status vb_schema_field_to_json(json_t **out, vb_arena *arena, const vb_field *field,
                                  int32_t *last_id, vb_error *error)
{
    vb_field only = *field;
    vb_field parent = {.kind = VB_KIND_STRUCT, .children = &only, .child_count = 1};
    json_t *type = NULL;
    VB_TRY(type_to_json(&type, arena, &parent, last_id, error));
    *out = json_array_get(json_object_get(type, "fields"), 0);
    return VB_OK;
}

/* Makes the field and the structs around it required, in the JSON. */
static vb_status require_path(json_t *json, const vb_field *parent, int32_t id, vb_error *error)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const vb_field *child = &parent->children[i];
        if (child->id != id && !vb_field_by_id(child, id))
            continue;
        json_t *member = vb_schema_find_member(json, child->id);
        VB_TRY_ALLOC(json_object_set(member, "required", json_true()) == 0, error);
        return require_path(json, child, id, error);
    }
    return VB_OK;
}

vb_status vb_schema_add_key(const vb_field **out, json_t *ids, const vb_field *root,
                            const char *name, vb_error *error)
{
    VB_TRY(vb_field_resolve(out, root, name, error));
    const vb_field *key = *out;
    if (key->kind == VB_KIND_UNKNOWN || key->kind > VB_KIND_FIXED || vb_kind_is_real(key->kind))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" cannot be a key: a key is a single value, and not a float", name);
    for (size_t i = 0; i < json_array_size(ids); i++)
        if (json_integer_value(json_array_get(ids, i)) == key->id)
            return VB_FAIL(error, VB_INVALID_INPUT, "the key names \"%s\" twice", name);
    VB_TRY_ALLOC(json_array_append_new(ids, json_integer(key->id)) == 0, error);
    return VB_OK;
}

vb_status vb_schema_new(vb_schema *out, vb_arena *arena, const vb_field *fields,
                        const char *const *keys, size_t key_count, vb_error *error)
{
    if (fields->child_count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "a table needs at least one column");
    json_t *json = NULL;
    int32_t last_id = 0;
    VB_TRY(type_to_json(&json, arena, fields, &last_id, error));
    VB_TRY(vb_schema_from_json(out, arena, json, error));
    json_t *ids = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(json_object_set_new(json, "schema-id", json_integer(0)) == 0 &&
                     json_object_set(json, "identifier-field-ids", ids) == 0,
                 error);
    for (size_t i = 0; i < key_count; i++) {
        const vb_field *key = NULL;
        VB_TRY(vb_schema_add_key(&key, ids, &out->root, keys[i], error));
        VB_TRY(require_path(json, &out->root, key->id, error));
    }
    return vb_schema_from_json(out, arena, json, error);
}

vb_status vb_schema_default_to_json(json_t **out, vb_arena *arena, const vb_field *field,
                                    const char *literal, vb_error *error)
{
    vb_kind kind = field->kind;
    if (kind == VB_KIND_UNKNOWN || kind > VB_KIND_FIXED)
        return VB_FAIL(error, VB_UNSUPPORTED, "a default of type %s is not supported",
                       vb_field_type_text(arena, field));
    vb_value value;
    VB_TRY(vb_literal_parse(&value, arena, field, vb_bytes_of_text(literal), error));
    if (vb_kind_is_real(kind) && !isfinite(value.real))
        return VB_FAIL(error, VB_INVALID_INPUT, "a default must be a finite number");
    if (vb_kind_is_real(kind))
        return vb_json_pack(out, arena, error, "f", value.real);
    if (kind == VB_KIND_BOOLEAN)
        return vb_json_pack(out, arena, error, "b", (int)value.integer);
    if (kind == VB_KIND_INT || kind == VB_KIND_LONG)
        return vb_json_pack(out, arena, error, "I", (json_int_t)value.integer);
    /* The specification spells UTC as an offset. */
    bool has_zone = vb_kind_has_zone(kind);
    vb_field local = *field;
    if (has_zone)
        local.kind = kind == VB_KIND_TIMESTAMPTZ ? VB_KIND_TIMESTAMP : VB_KIND_TIMESTAMP_NS;
    vb_buffer text = {0};
    vb_literal_write(&text, &local, value);
    vb_buffer_append_text(&text, has_zone ? "+00:00" : "");
    return vb_json_pack(out, arena, error, "s", (const char *)vb_buffer_finish(&text, arena));
}
