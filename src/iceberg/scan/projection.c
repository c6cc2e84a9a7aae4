/* The parts of a schema that a read asks for. */
#include "iceberg/scan/metadata_columns.h"
#include "iceberg/scan/scan.h"

typedef struct wanted_ids {
    const int32_t *items;
    size_t count;
} wanted_ids;

typedef VB_LIST(vb_field) field_list;

static bool is_wanted(const vb_field *field, wanted_ids ids)
{
    for (size_t i = 0; i < ids.count; i++)
        if (ids.items[i] == field->id)
            return true;
    return false;
}

static bool holds_wanted(const vb_field *field, wanted_ids ids)
{
    for (size_t i = 0; i < field->child_count; i++)
        if (holds_wanted(&field->children[i], ids))
            return true;
    return is_wanted(field, ids);
}

static vb_field with_children(const vb_field *parent, const field_list *children)
{
    vb_field field = *parent;
    field.children = children->items;
    field.child_count = children->count;
    return field;
}

/* Adds what is wanted of `field`, if anything. Lists and maps are taken whole. */
static vb_status add_wanted(field_list *out, vb_arena *arena, const vb_field *field, wanted_ids ids,
                            vb_error *error)
{
    if (!holds_wanted(field, ids))
        return VB_OK;
    vb_field part = *field;
    if (field->kind == VB_KIND_STRUCT && !is_wanted(field, ids)) {
        field_list children = {0};
        for (size_t i = 0; i < field->child_count; i++)
            VB_TRY(add_wanted(&children, arena, &field->children[i], ids, error));
        part = with_children(field, &children);
    }
    VB_TRY_ALLOC(VB_PUSH(arena, out, part), error);
    return VB_OK;
}

vb_status vb_projection_of_ids(vb_field *out, vb_arena *arena, const vb_field *schema,
                               const int32_t *ids, size_t count, vb_error *error)
{
    const vb_field *sources[] = {schema, vb_metadata_columns()};
    field_list columns = {0};
    for (size_t i = 0; i < VB_COUNT(sources); i++)
        for (size_t j = 0; j < sources[i]->child_count; j++)
            VB_TRY(add_wanted(&columns, arena, &sources[i]->children[j], (wanted_ids){ids, count},
                              error));
    *out = with_children(schema, &columns);
    return VB_OK;
}

typedef VB_LIST(int32_t) id_list;

static vb_status add_named(id_list *ids, vb_arena *arena, const vb_field *schema, const char *name,
                           vb_error *error)
{
    if (strcmp(name, "*") == 0) {
        for (size_t i = 0; i < schema->child_count; i++)
            VB_TRY_ALLOC(VB_PUSH(arena, ids, schema->children[i].id), error);
        return VB_OK;
    }
    vb_bytes text = vb_bytes_of_text(name);
    const vb_field *field = vb_field_child(vb_metadata_columns(), text);
    if (!field || vb_field_child(schema, text))
        VB_TRY(vb_field_resolve(&field, schema, name, error));
    VB_TRY_ALLOC(VB_PUSH(arena, ids, field->id), error);
    return VB_OK;
}

/* Moves each column to the place where it, or a part of it, is first named. */
static void order_as_named(vb_field *projection, const id_list *ids)
{
    vb_field *columns = projection->children;
    size_t placed = 0;
    for (size_t i = 0; i < ids->count; i++) {
        size_t found = placed;
        while (found < projection->child_count &&
               !holds_wanted(&columns[found], (wanted_ids){&ids->items[i], 1}))
            found++;
        if (found < projection->child_count) {
            vb_field moved = columns[found];
            columns[found] = columns[placed];
            columns[placed++] = moved;
        }
    }
}

vb_status vb_projection_of_names(vb_field *out, vb_arena *arena, const vb_field *schema,
                                 vb_names names, vb_error *error)
{
    if (!names.count) {
        *out = *schema;
        return VB_OK;
    }
    id_list ids = {0};
    for (size_t i = 0; i < names.count; i++)
        VB_TRY(add_named(&ids, arena, schema, names.items[i], error));
    VB_TRY(vb_projection_of_ids(out, arena, schema, ids.items, ids.count, error));
    order_as_named(out, &ids);
    return VB_OK;
}
