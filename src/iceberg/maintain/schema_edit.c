#include "iceberg/maintain/schema_edit.h"

static vb_status reread(vb_schema_edit *edit, vb_error *error)
{
    if (vb_schema_from_json(&edit->schema, edit->arena, edit->json, error) != VB_OK)
        return VB_FAIL_AT(error, "the new schema");
    return VB_OK;
}

vb_status vb_schema_edit_begin(vb_schema_edit *edit, vb_arena *arena, const vb_metadata *metadata,
                               vb_error *error)
{
    *edit = (vb_schema_edit){.arena = arena,
                             .metadata = metadata,
                             .format_version = metadata->format_version,
                             .last_id = metadata->last_column_id,
                             .json = vb_json_own(arena, json_deep_copy(metadata->schema->json))};
    VB_TRY_ALLOC(edit->json, error);
    return reread(edit, error);
}

/* ---- Finding fields ---- */

const vb_field *vb_schema_edit_find(const vb_field *parent, vb_bytes path)
{
    const vb_field *found = vb_field_child(parent, path);
    for (size_t i = 0; !found && i < path.size; i++) {
        const vb_field *child =
            path.data[i] == '.' ? vb_field_child(parent, vb_bytes_of(path.data, i)) : NULL;
        /* The keys of a map cannot change, as two might become one. */
        if (child && !(parent->kind == VB_KIND_MAP && child == parent->children))
            found = vb_schema_edit_find(child, vb_bytes_of(path.data + i + 1, path.size - i - 1));
    }
    return found;
}

static const vb_field *parent_of(const vb_field *root, const vb_field *field)
{
    for (size_t i = 0; i < root->child_count; i++) {
        const vb_field *found =
            &root->children[i] == field ? root : parent_of(&root->children[i], field);
        if (found)
            return found;
    }
    return NULL;
}

/* The JSON of the type of a struct, a list or a map. */
static json_t *type_of(const vb_schema_edit *edit, const vb_field *field)
{
    const vb_field *parent = parent_of(&edit->schema.root, field);
    if (!parent)
        return edit->json;
    json_t *outer = type_of(edit, parent);
    size_t index = (size_t)(field - parent->children);
    if (parent->kind == VB_KIND_STRUCT)
        return json_object_get(json_array_get(json_object_get(outer, "fields"), index), "type");
    return json_object_get(outer, vb_schema_part_of(parent->kind, index)->name);
}

/* A member of a struct. */
typedef struct column {
    const vb_field *field;
    const vb_field *parent;
    json_t *json;
} column;

static vb_status find_column(column *out, const vb_schema_edit *edit, const char *path,
                             vb_error *error)
{
    const vb_field *root = &edit->schema.root;
    out->field = vb_schema_edit_find(root, vb_bytes_of_text(path));
    if (!out->field)
        VB_TRY(vb_field_resolve(&out->field, root, path, error));
    out->parent = parent_of(root, out->field);
    out->json = vb_schema_find_member(edit->json, out->field->id);
    if (!out->json)
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is part of a list or a map, not a column",
                       path);
    return VB_OK;
}

static vb_status set_text(vb_schema_edit *edit, json_t *object, const char *key, const char *text,
                          vb_error *error)
{
    json_t *value = NULL;
    VB_TRY(vb_json_pack(&value, edit->arena, error, "s", text));
    VB_TRY_ALLOC(json_object_set(object, key, value) == 0, error);
    return reread(edit, error);
}

/* ---- Adding, dropping and renaming ---- */

/* Engines that ignore letter case could not tell such names apart. `own` may be NULL. */
static vb_status check_name_is_free(const vb_field *parent, const char *name, const vb_field *own,
                                    vb_error *error)
{
    if (!*name)
        return VB_FAIL(error, VB_INVALID_INPUT, "a column needs a name");
    for (const vb_field *child = parent->children; child < parent->children + parent->child_count;
         child++)
        if (child != own && vb_name_matches(vb_bytes_of_text(child->name), vb_bytes_of_text(name)))
            return VB_FAIL(error, VB_INVALID_INPUT, "there is already a column \"%s\"",
                           child->name);
    return VB_OK;
}

/* Leaves `edit->schema` as it was. */
static vb_status append_member(vb_schema_edit *edit, const vb_field *parent, const char *name,
                               const vb_field *type, vb_error *error)
{
    vb_field field = *type;
    field.name = name;
    field.required = false;
    json_t *member = NULL;
    VB_TRY(check_name_is_free(parent, name, NULL, error));
    VB_TRY(vb_schema_check_version(&field, edit->format_version, error));
    VB_TRY(vb_schema_field_to_json(&member, edit->arena, &field, &edit->last_id, error));
    VB_TRY_ALLOC(!json_array_append(json_object_get(type_of(edit, parent), "fields"), member),
                 error);
    return VB_OK;
}

vb_status vb_schema_edit_add(vb_schema_edit *edit, const char *path, const vb_field *type,
                             vb_error *error)
{
    const vb_field *parent = &edit->schema.root;
    const char *dot = strrchr(path, '.');
    if (dot)
        parent = vb_schema_edit_find(parent, vb_bytes_of(path, (size_t)(dot - path)));
    if (!parent || parent->kind != VB_KIND_STRUCT)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "cannot add \"%s\": there is no struct to add it to", path);
    VB_TRY(append_member(edit, parent, dot ? dot + 1 : path, type, error));
    return reread(edit, error);
}

static vb_status add_missing(vb_schema_edit *edit, const vb_field *present,
                             const vb_field *incoming, vb_error *error)
{
    bool is_struct = present->kind == VB_KIND_STRUCT;
    size_t first = present->kind == VB_KIND_MAP;
    for (size_t i = first; present->kind == incoming->kind && i < incoming->child_count; i++) {
        const vb_field *child = &incoming->children[i];
        const vb_field *match = is_struct ? vb_field_child(present, vb_bytes_of_text(child->name))
                                          : &present->children[i];
        if (match) {
            VB_TRY(add_missing(edit, match, child, error));
        } else {
            VB_TRY(check_name_is_free(incoming, child->name, child, error));
            VB_TRY(append_member(edit, present, child->name, child, error));
        }
    }
    return VB_OK;
}

vb_status vb_schema_edit_add_missing(vb_schema_edit *edit, const vb_field *incoming,
                                     vb_error *error)
{
    VB_TRY(add_missing(edit, &edit->schema.root, incoming, error));
    return reread(edit, error);
}

static vb_status check_holds_no_key(const vb_schema_edit *edit, const vb_field *field,
                                    vb_error *error)
{
    if (vb_schema_holds_key(&edit->schema, field))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" is part of the table's key; change the key first", field->name);
    return VB_OK;
}

vb_status vb_schema_edit_drop(vb_schema_edit *edit, const char *path, vb_error *error)
{
    column found;
    VB_TRY(find_column(&found, edit, path, error));
    VB_TRY(check_holds_no_key(edit, found.field, error));
    if (found.parent->child_count == 1)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "cannot drop \"%s\": no column would be left beside it", path);
    json_array_remove(json_object_get(type_of(edit, found.parent), "fields"),
                      (size_t)(found.field - found.parent->children));
    return reread(edit, error);
}

vb_status vb_schema_edit_rename(vb_schema_edit *edit, const char *path, const char *name,
                                vb_error *error)
{
    column found;
    VB_TRY(find_column(&found, edit, path, error));
    VB_TRY(check_name_is_free(found.parent, name, found.field, error));
    return set_text(edit, found.json, "name", name, error);
}

/* ---- Changing a column ---- */

vb_status vb_schema_edit_widen(vb_schema_edit *edit, const char *path, const vb_field *type,
                               vb_error *error)
{
    column found;
    VB_TRY(find_column(&found, edit, path, error));
    bool is_list = found.field->kind == VB_KIND_LIST && type->kind == VB_KIND_LIST;
    const vb_field *from = is_list ? found.field->children : found.field;
    const vb_field *to = is_list ? type->children : type;
    if (vb_field_same_type(from, to))
        return VB_OK;
    /* Version 3 lets a date become a timestamp too, but few engines can yet read such a table. */
    if (!vb_schema_promotes(from, to) || from->kind == VB_KIND_DATE || vb_kind_is_nested(to->kind))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" cannot change from %s to %s: an int can become a long, a float a "
                       "double, and a decimal can gain precision",
                       path, vb_field_type_text(edit->arena, found.field),
                       vb_field_type_text(edit->arena, type));
    return set_text(edit, is_list ? type_of(edit, found.field) : found.json,
                    is_list ? "element" : "type", vb_field_type_text(edit->arena, to), error);
}

vb_status vb_schema_edit_make_optional(vb_schema_edit *edit, const char *path, vb_error *error)
{
    column found;
    VB_TRY(find_column(&found, edit, path, error));
    VB_TRY(check_holds_no_key(edit, found.field, error));
    VB_TRY_ALLOC(json_object_set(found.json, "required", json_false()) == 0, error);
    return reread(edit, error);
}

vb_status vb_schema_edit_set_doc(vb_schema_edit *edit, const char *path, const char *doc,
                                 vb_error *error)
{
    column found;
    VB_TRY(find_column(&found, edit, path, error));
    if (*doc)
        return set_text(edit, found.json, "doc", doc, error);
    json_object_del(found.json, "doc");
    return reread(edit, error);
}

vb_status vb_schema_edit_set_default(vb_schema_edit *edit, const char *path, const char *literal,
                                     vb_error *error)
{
    column found;
    VB_TRY(find_column(&found, edit, path, error));
    if (edit->format_version < 3)
        return VB_FAIL(error, VB_INVALID_INPUT, "a default needs the property format-version=3");
    json_t *value = NULL;
    VB_TRY_AT(vb_schema_default_to_json(&value, edit->arena, found.field, literal, error), error,
              "the default of \"%s\"", path);
    if (found.field->id > edit->metadata->last_column_id)
        VB_TRY_ALLOC(json_object_set(found.json, "initial-default", value) == 0, error);
    VB_TRY_ALLOC(json_object_set(found.json, "write-default", value) == 0, error);
    return VB_OK;
}

static bool may_be_null(const vb_field *root, const vb_field *field)
{
    return field && (!field->required || may_be_null(root, parent_of(root, field)));
}

vb_status vb_schema_edit_set_key(vb_schema_edit *edit, const char *const *paths, size_t count,
                                 vb_error *error)
{
    const vb_field *root = &edit->schema.root;
    json_t *ids = json_array();
    VB_TRY_ALLOC(json_object_set_new(edit->json, "identifier-field-ids", ids) == 0, error);
    for (size_t i = 0; i < count; i++) {
        const vb_field *key = NULL;
        VB_TRY(vb_schema_add_key(&key, ids, root, paths[i], error));
        if (may_be_null(root, key))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "\"%s\" cannot be a key: it is optional, so rows may lack it", paths[i]);
    }
    return reread(edit, error);
}
