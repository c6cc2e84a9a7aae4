#include "ingest/kafka/fit.h"

#include <stdio.h>

#include "vector/definition.h"

#define ALIASES_KEY "vecberg.ingest.aliases.%d"

typedef struct fitting {
    vb_arena *arena;
    vb_schema_edit *edit;
    vb_properties *changes;
    vb_vector_definitions vectors;
} fitting;

/* A struct of the table beside the record, or the union, that goes into it. */
typedef struct pairing {
    const vb_field *columns;
    vb_field *fields;
    const vb_avro_schema *avro;
    const char *path;         /* empty, or with a dot at its end */
    const vb_field **matches; /* for each field: its column, or NULL */
    bool *is_taken;           /* for each column */
} pairing;

const vb_avro_schema *vb_fit_child(const vb_avro_schema *schema, size_t index)
{
    if (schema->type == VB_AVRO_RECORD)
        return schema->fields[index].schema;
    if (schema->type != VB_AVRO_UNION)
        return schema->items;
    const vb_avro_schema *const *branch = schema->branches;
    while ((*branch)->type == VB_AVRO_NULL || index--)
        branch++;
    return *branch;
}

const vb_avro_schema *vb_fit_without_null(const vb_avro_schema *schema)
{
    const bool is_optional =
        schema->type == VB_AVRO_UNION && vb_avro_count_members(schema, schema->count) == 1;
    return is_optional ? vb_fit_child(schema, 0) : schema;
}

/* ---- Earlier names ---- */

const char *vb_fit_aliases(const vb_properties *properties, const vb_field *column)
{
    char key[64];
    (void)snprintf(key, sizeof key, ALIASES_KEY, column->id);
    const char *text = vb_properties_get(properties, key);
    return text ? text : "";
}

static const char *aliases_of(const fitting *fit, const vb_field *column)
{
    const char *changed = vb_fit_aliases(fit->changes, column);
    return *changed ? changed : vb_fit_aliases(&fit->edit->metadata->properties, column);
}

static bool has_alias(const fitting *fit, const vb_field *column, const char *name)
{
    const size_t size = strlen(name);
    for (const char *at = aliases_of(fit, column), *end; (end = strchr(at, ' ')); at = end + 1)
        if ((size_t)(end - at) == size && memcmp(at, name, size) == 0)
            return true;
    return false;
}

static vb_status add_alias(fitting *fit, const vb_field *column, const char *name, vb_error *error)
{
    if (!vb_avro_name_is_valid(name, true) || has_alias(fit, column, name))
        return VB_OK;
    const char *key = vb_arena_format(fit->arena, ALIASES_KEY, column->id);
    const char *value = vb_arena_format(fit->arena, "%s%s ", aliases_of(fit, column), name);
    VB_TRY_ALLOC(key && value, error);
    return vb_properties_set(fit->changes, fit->arena, key, value, error);
}

/* ---- Matching ---- */

static void take(pairing *pair, size_t field, const vb_field *column)
{
    if (!column || pair->matches[field] || pair->is_taken[column - pair->columns->children])
        return;
    pair->matches[field] = column;
    pair->is_taken[column - pair->columns->children] = true;
}

static void take_named(pairing *pair, size_t field, const char *name)
{
    if (!pair->matches[field])
        take(pair, field, vb_field_child(pair->columns, vb_bytes_of_text(name)));
}

static void take_aliased(const fitting *fit, pairing *pair, size_t field, const char *name)
{
    for (size_t i = 0; !pair->matches[field] && i < pair->columns->child_count; i++)
        if (!pair->is_taken[i] && has_alias(fit, &pair->columns->children[i], name))
            take(pair, field, &pair->columns->children[i]);
}

/* Sets the field's name to that of its column. */
static vb_status follow_aliases(fitting *fit, pairing *pair, size_t index, vb_error *error)
{
    const vb_avro_field *field = &pair->avro->fields[index];
    const bool is_known = pair->matches[index] != NULL;
    for (size_t i = 0; i < field->aliases.count; i++) {
        take_named(pair, index, field->aliases.items[i]);
        take_aliased(fit, pair, index, field->aliases.items[i]);
    }
    const vb_field *column = pair->matches[index];
    if (!column)
        return VB_OK;
    for (size_t i = 0; i < field->aliases.count; i++)
        VB_TRY(add_alias(fit, column, field->aliases.items[i], error));
    pair->fields->children[index].name = is_known ? column->name : field->name;
    if (is_known)
        return VB_OK;
    const char *path = vb_arena_format(fit->arena, "%s%s", pair->path, column->name);
    VB_TRY_ALLOC(path, error);
    VB_TRY(add_alias(fit, column, column->name, error));
    return vb_schema_edit_rename(fit->edit, path, field->name, error);
}

/* A field may have the name of one column and the former name of another, which the record lacks.
 * It is then either from before the renaming or from after the other was dropped. */
static vb_status check_unambiguous(const fitting *fit, const pairing *pair, size_t field,
                                   vb_error *error)
{
    const char *name = pair->avro->fields[field].name;
    for (size_t i = 0; i < pair->columns->child_count; i++) {
        const vb_field *other = &pair->columns->children[i];
        if (!pair->is_taken[i] && has_alias(fit, other, name))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "\"%s\" may be the column of that name or \"%s\", which once had it; "
                           "drop the column that is not meant",
                           name, other->name);
    }
    return VB_OK;
}

static vb_status match_fields(fitting *fit, pairing *pair, vb_error *error)
{
    const vb_avro_schema *record = pair->avro;
    for (size_t i = 0; i < record->count; i++)
        take_named(pair, i, record->fields[i].name);
    for (size_t i = 0; i < record->count; i++)
        take_aliased(fit, pair, i, record->fields[i].name);
    for (size_t i = 0; i < record->count; i++)
        VB_TRY(follow_aliases(fit, pair, i, error));
    for (size_t i = 0; i < record->count; i++)
        VB_TRY(check_unambiguous(fit, pair, i, error));
    return VB_OK;
}

/* A member belongs to the type that first came in its place, however the union is reordered. */
static vb_status match_members(fitting *fit, pairing *pair, vb_error *error)
{
    size_t next = pair->columns->child_count;
    for (size_t i = 0; i < pair->fields->child_count; i++) {
        vb_field *member = &pair->fields->children[i];
        const char *type = vb_avro_simple_name(vb_avro_schema_name(vb_fit_child(pair->avro, i)));
        const vb_field *in_place = vb_field_child(pair->columns, vb_bytes_of_text(member->name));
        take_aliased(fit, pair, i, type);
        if (in_place && !*aliases_of(fit, in_place))
            take(pair, i, in_place);
        const vb_field *column = pair->matches[i];
        member->name = column ? column->name : vb_arena_format(fit->arena, "member%zu", next++);
        VB_TRY_ALLOC(member->name, error);
        if (column)
            VB_TRY(add_alias(fit, column, type, error));
    }
    return VB_OK;
}

/* ---- Changing ---- */

static bool is_wider(const vb_field *field, const vb_field *column)
{
    if (field->kind == VB_KIND_LIST && column->kind == VB_KIND_LIST) {
        field = field->children;
        column = column->children;
    }
    return vb_kind_is_number(column->kind) && vb_schema_promotes(column, field);
}

static vb_status fit_within(fitting *fit, const vb_field *column, vb_field *field,
                            const vb_avro_schema *avro, const char *path, vb_error *error);

static vb_status fit_column(fitting *fit, const pairing *pair, size_t index, vb_error *error)
{
    const vb_field *column = pair->matches[index];
    vb_field *field = &pair->fields->children[index];
    const char *path = vb_arena_format(fit->arena, "%s%s", pair->path, field->name);
    VB_TRY_ALLOC(path, error);
    if (column->required && !field->required &&
        !vb_schema_holds_key(fit->edit->metadata->schema, column))
        VB_TRY(vb_schema_edit_make_optional(fit->edit, path, error));
    if (is_wider(field, column) && !vb_vector_definition_of(&fit->vectors, column->id))
        VB_TRY(vb_schema_edit_widen(fit->edit, path, field, error));
    return fit_within(fit, column, field, vb_fit_child(pair->avro, index), path, error);
}

static vb_status leave_column(fitting *fit, const pairing *pair, const vb_field *column,
                              vb_error *error)
{
    if (!column->required)
        return VB_OK;
    const char *path = vb_arena_format(fit->arena, "%s%s", pair->path, column->name);
    VB_TRY_ALLOC(path, error);
    if (vb_schema_holds_key(fit->edit->metadata->schema, column))
        return VB_FAIL(error, VB_INVALID_INPUT, "it lacks the key column \"%s\"", path);
    vb_value fallback = VB_NULL_VALUE;
    if (!vb_kind_is_nested(column->kind))
        VB_TRY(vb_schema_default(&fallback, fit->arena, fit->edit->metadata->schema, column->id,
                                 VB_WRITE_DEFAULT, error));
    return fallback.is_null ? vb_schema_edit_make_optional(fit->edit, path, error) : VB_OK;
}

static vb_status fit_struct(fitting *fit, pairing pair, vb_error *error)
{
    pair.matches = VB_NEW_ARRAY(fit->arena, const vb_field *, pair.fields->child_count);
    pair.is_taken = VB_NEW_ARRAY(fit->arena, bool, pair.columns->child_count);
    VB_TRY_ALLOC(pair.matches && pair.is_taken, error);
    VB_TRY(pair.avro->type == VB_AVRO_UNION ? match_members(fit, &pair, error)
                                            : match_fields(fit, &pair, error));
    if (!*pair.path && !memchr(pair.is_taken, true, pair.columns->child_count))
        return VB_FAIL(error, VB_INVALID_INPUT, "none of its fields is a column of the table");
    for (size_t i = 0; i < pair.columns->child_count; i++)
        if (!pair.is_taken[i])
            VB_TRY(leave_column(fit, &pair, &pair.columns->children[i], error));
    for (size_t i = 0; i < pair.fields->child_count; i++)
        if (pair.matches[i])
            VB_TRY(fit_column(fit, &pair, i, error));
    return VB_OK;
}

static vb_status fit_within(fitting *fit, const vb_field *column, vb_field *field,
                            const vb_avro_schema *avro, const char *path, vb_error *error)
{
    if (column->kind != field->kind || !vb_kind_is_nested(column->kind))
        return VB_OK;
    avro = vb_fit_without_null(avro);
    const bool is_struct = column->kind == VB_KIND_STRUCT;
    const size_t item = column->kind == VB_KIND_MAP;
    path = vb_arena_format(fit->arena, "%s.%s", path, is_struct ? "" : column->children[item].name);
    VB_TRY_ALLOC(path, error);
    if (is_struct)
        return fit_struct(fit, (pairing){column, field, avro, .path = path}, error);
    return fit_within(fit, &column->children[item], &field->children[item], avro->items, path,
                      error);
}

vb_status vb_fit_record(vb_field *fields, vb_schema_edit *edit, vb_properties *changes,
                        const vb_avro_schema *record, vb_error *error)
{
    fitting fit = {edit->arena, edit, .changes = changes};
    VB_TRY(vb_vector_definitions_read(&fit.vectors, fit.arena, &edit->metadata->properties,
                                      edit->metadata->schema, error));
    vb_field columns; /* a copy, as each change moves the edit's */
    VB_TRY(vb_field_copy(&columns, fit.arena, &edit->schema.root, error));
    return fit_struct(&fit, (pairing){&columns, fields, record, .path = ""}, error);
}
