#include "api/columns.h"

#include "column/conform.h"
#include "column/type_text.h"

static void drop_pandas_index(vb_field *columns)
{
    size_t kept = 0;
    for (size_t i = 0; i < columns->child_count; i++)
        if (!vb_field_is_pandas_index(&columns->children[i]))
            columns->children[kept++] = columns->children[i];
    columns->child_count = kept;
}

static vb_field without_type(const vb_field *field, vb_kind kind)
{
    return (vb_field){field->name, field->id, field->required, .kind = kind, .doc = field->doc};
}

/* Values that do not fit the narrower type are refused when they are written. */
static void narrow(vb_field *field, int64_t format_version)
{
    if (field->is_uint64)
        *field = without_type(field, VB_KIND_LONG);
    else if (field->kind == VB_KIND_TIMESTAMP_NS && format_version < 3)
        field->kind = VB_KIND_TIMESTAMP;
    else if (field->kind == VB_KIND_TIMESTAMPTZ_NS && format_version < 3)
        field->kind = VB_KIND_TIMESTAMPTZ;
    for (size_t i = 0; i < field->child_count; i++)
        narrow(&field->children[i], format_version);
}

static vb_status find_column(vb_field **out, vb_field *columns, const char *name, vb_error *error)
{
    if (!name)
        return VB_FAIL(error, VB_INVALID_INPUT, "a column's name is missing");
    const vb_field *found = NULL;
    VB_TRY(vb_field_resolve(&found, columns, name, error));
    *out = (vb_field *)found;
    return VB_OK;
}

/* A list keeps the nullability of its elements, and a fixed length. */
static void change_type(vb_field *field, const vb_field *type)
{
    if (field->kind == VB_KIND_LIST && type->kind == VB_KIND_LIST) {
        change_type(field->children, type->children);
        return;
    }
    vb_field changed = *type;
    changed.name = field->name;
    changed.id = field->id;
    changed.required = field->required;
    changed.doc = field->doc;
    *field = changed;
}

static vb_status set_type(vb_field *field, vb_arena *arena, const char *text, vb_error *error)
{
    vb_field type;
    VB_TRY(vb_type_from_text(&type, arena, text, error));
    change_type(field, &type);
    return VB_OK;
}

static vb_status make_vector(vb_field *field, vb_arena *arena, vb_error *error)
{
    vb_kind items = field->kind == VB_KIND_LIST ? field->children[0].kind : field->kind;
    if (items != VB_KIND_UNKNOWN && !(field->kind == VB_KIND_LIST && vb_kind_is_number(items)))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "column \"%s\" holds %s, but a vector column needs lists of numbers",
                       field->name, vb_field_type_text(arena, field));
    return set_type(field, arena, "list<float>", error);
}

vb_status vb_columns_for_table(vb_field *out, vb_arena *arena, const vb_field *given,
                               const vb_create_options *options, int64_t format_version,
                               vb_error *error)
{
    vb_field *column = NULL;
    VB_TRY(vb_field_copy(out, arena, given, error));
    drop_pandas_index(out);
    narrow(out, format_version);
    for (size_t i = 0; i < options->types.count; i++) {
        const vb_pair *type = &options->types.items[i];
        VB_TRY(find_column(&column, out, type->key, error));
        VB_TRY_AT(set_type(column, arena, type->value ? type->value : "", error), error,
                  "column \"%s\"", type->key);
    }
    for (size_t i = 0; i < options->vector_count; i++) {
        VB_TRY(find_column(&column, out, options->vectors[i].name, error));
        VB_TRY(make_vector(column, arena, error));
    }
    return VB_OK;
}
