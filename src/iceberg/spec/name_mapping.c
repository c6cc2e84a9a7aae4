#include "iceberg/spec/name_mapping.h"

static vb_status parse_mapping(json_t **out, vb_arena *arena, const char *mapping, vb_error *error)
{
    VB_TRY_AT(vb_json_parse(out, arena, vb_bytes_of_text(mapping), error), error,
              VB_NAME_MAPPING_PROPERTY);
    if (!json_is_array(*out))
        return VB_FAIL(error, VB_CORRUPT, VB_NAME_MAPPING_PROPERTY " is not a list");
    return VB_OK;
}

static bool find_name(size_t *index, const json_t *entry, const char *name)
{
    const json_t *names = json_object_get(entry, "names");
    for (*index = 0; *index < json_array_size(names); ++*index) {
        const char *listed = json_string_value(json_array_get(names, *index));
        if (listed && strcmp(listed, name) == 0)
            return true;
    }
    return false;
}

static int32_t id_of(const json_t *entry)
{
    const json_t *id = json_object_get(entry, "field-id");
    return json_is_integer(id) ? (int32_t)json_integer_value(id) : VB_NO_FIELD_ID;
}

static const json_t *entry_named(const json_t *entries, const char *name)
{
    size_t unused = 0;
    for (size_t i = 0; i < json_array_size(entries); i++)
        if (find_name(&unused, json_array_get(entries, i), name))
            return json_array_get(entries, i);
    return NULL;
}

static void assign_ids(vb_field *parent, const json_t *entries)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        vb_field *child = &parent->children[i];
        const json_t *entry = entry_named(entries, child->name);
        child->id = id_of(entry);
        assign_ids(child, json_object_get(entry, "fields"));
    }
}

vb_status vb_name_mapping_apply(vb_field *out, vb_arena *arena, const char *mapping,
                                const vb_field *file_schema, vb_error *error)
{
    json_t *entries = NULL;
    VB_TRY(parse_mapping(&entries, arena, mapping, error));
    VB_TRY(vb_field_copy(out, arena, file_schema, error));
    assign_ids(out, entries);
    return VB_OK;
}

/* The entry of `field`, made if need be, to which its name now belongs alone. NULL if memory has
 * run out. */
static json_t *claim_name(json_t *entries, const vb_field *field)
{
    json_t *own = NULL;
    size_t index = 0;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        json_t *entry = json_array_get(entries, i);
        if (id_of(entry) == field->id && json_is_array(json_object_get(entry, "names")))
            own = entry;
        else if (find_name(&index, entry, field->name))
            json_array_remove(json_object_get(entry, "names"), index);
    }
    if (!own) {
        own = json_pack("{si s[]}", "field-id", field->id, "names");
        if (json_array_append_new(entries, own) != 0)
            return NULL;
    }
    if (!find_name(&index, own, field->name) &&
        json_array_append_new(json_object_get(own, "names"), json_string(field->name)) != 0)
        return NULL;
    return own;
}

static vb_status add_names(json_t *entries, const vb_field *parent, vb_error *error)
{
    for (size_t i = 0; i < parent->child_count; i++) {
        const vb_field *child = &parent->children[i];
        json_t *entry = claim_name(entries, child);
        VB_TRY_ALLOC(entry, error);
        if (child->child_count && !json_is_array(json_object_get(entry, "fields")))
            VB_TRY_ALLOC(json_object_set_new(entry, "fields", json_array()) == 0, error);
        VB_TRY(add_names(json_object_get(entry, "fields"), child, error));
    }
    return VB_OK;
}

vb_status vb_name_mapping_update(const char **out, vb_arena *arena, const char *mapping,
                                 const vb_field *schema, vb_error *error)
{
    json_t *entries = NULL;
    VB_TRY(parse_mapping(&entries, arena, mapping, error));
    VB_TRY(add_names(entries, schema, error));
    vb_buffer text = {0};
    vb_json_write(&text, entries);
    VB_TRY_ALLOC(*out = vb_buffer_finish(&text, arena), error);
    return VB_OK;
}
