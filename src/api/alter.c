#include "api/alter.h"

#include "api/columns.h"
#include "api/settings.h"
#include "column/arrow.h"
#include "column/type_text.h"
#include "iceberg/maintain/spec_edit.h"
#include "vector/binding.h"
#include "vector/definition.h"

typedef struct alteration {
    const vb_alter_options *options;
    const vb_field *incoming; /* or NULL */
} alteration;

vb_status vb_table_edit(vb_table *table, vb_edit_fn edit, void *context, const vb_run *run,
                        vb_error *error)
{
    vb_table_begin_write(table);
    vb_status status = vb_commit_edit(table->iceberg, edit, context, run, error);
    vb_table_end_write(table);
    return status;
}

static vb_status check_names(vb_names names, vb_error *error)
{
    for (size_t i = 0; i < names.count; i++)
        if (!names.items[i])
            return VB_FAIL(error, VB_INVALID_INPUT, "a name is missing");
    return VB_OK;
}

/* ---- Columns ---- */

typedef vb_status (*name_step)(vb_schema_edit *edit, const char *path, vb_error *error);
typedef vb_status (*pair_step)(vb_schema_edit *edit, const char *path, const char *value,
                               vb_error *error);

static vb_status for_names(vb_schema_edit *edit, name_step step, vb_names names, vb_error *error)
{
    for (size_t i = 0; i < names.count; i++)
        VB_TRY(step(edit, names.items[i], error));
    return VB_OK;
}

static vb_status for_pairs(vb_schema_edit *edit, pair_step step, vb_pairs pairs, vb_error *error)
{
    for (const vb_pair *pair = pairs.items; pairs.count--; pair++) {
        VB_TRY(check_names((vb_names){(const char *[]){pair->key, pair->value}, 2}, error));
        VB_TRY(step(edit, pair->key, pair->value, error));
    }
    return VB_OK;
}

static vb_status add_column(vb_schema_edit *edit, const char *path, const char *text,
                            vb_error *error)
{
    vb_field type;
    VB_TRY(vb_type_from_text(&type, edit->arena, text, error));
    return vb_schema_edit_add(edit, path, &type, error);
}

static vb_status widen_column(vb_schema_edit *edit, const char *path, const char *text,
                              vb_error *error)
{
    vb_field type;
    VB_TRY(vb_type_from_text(&type, edit->arena, text, error));
    return vb_schema_edit_widen(edit, path, &type, error);
}

static vb_status add_missing(vb_schema_edit *edit, const vb_field *incoming, vb_error *error)
{
    vb_field columns;
    VB_TRY(vb_columns_for_table(&columns, edit->arena, incoming, &(vb_create_options){0},
                                edit->format_version, error));
    return vb_schema_edit_add_missing(edit, &columns, error);
}

/* ---- Vector columns ---- */

static vb_status find_or_add_vector(const vb_field **out, vb_schema_edit *edit, const char *name,
                                    vb_error *error)
{
    VB_TRY(check_names((vb_names){&name, 1}, error));
    if (!vb_field_child(&edit->schema.root, vb_bytes_of_text(name)))
        VB_TRY(add_column(edit, name, "list<float>", error));
    *out = vb_field_child(&edit->schema.root, vb_bytes_of_text(name));
    if (!*out || !vb_field_is_float_list(*out))
        return VB_FAIL(
            error, VB_INVALID_INPUT,
            "\"%s\" cannot be a vector column: that is a list of floats at the top level", name);
    return VB_OK;
}

static vb_status declare_vector(vb_properties *changes, vb_schema_edit *edit,
                                const vb_vector_definitions *declared,
                                const vb_vector_column *vector, vb_error *error)
{
    vb_vector_definition definition = {.dimension = (size_t)vector->dimension};
    VB_TRY(find_or_add_vector(&definition.field, edit, vector->name, error));
    if (vector->dimension < 1)
        return VB_FAIL(error, VB_INVALID_INPUT, "give the dimension of \"%s\"", vector->name);
    const vb_vector_definition *earlier = vb_vector_definition_of(declared, definition.field->id);
    if (earlier && earlier->dimension != definition.dimension)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"%s\" has %zu dimensions; add a column for vectors of %zu", vector->name,
                       earlier->dimension, definition.dimension);
    return earlier ? VB_OK : vb_vector_definition_write(changes, edit->arena, &definition, error);
}

static vb_status undeclare_dropped(vb_properties *changes, vb_schema_edit *edit,
                                   const vb_vector_definitions *declared, vb_error *error)
{
    bool has_index = false;
    for (size_t i = 0; i < declared->count; i++) {
        const vb_vector_definition undeclared = {.field = declared->items[i].field};
        if (vb_schema_child(&edit->schema.root, undeclared.field->id))
            has_index = has_index || declared->items[i].generation;
        else
            VB_TRY(vb_vector_definition_write(changes, edit->arena, &undeclared, error));
    }
    /* With no index left, no commit would ever replace the binding, which keeps its files. */
    return has_index || !vb_binding_latest(edit->metadata).root
               ? VB_OK
               : vb_binding_write(changes, edit->arena, (vb_binding){0}, error);
}

static vb_status edit_vectors(vb_properties *changes, vb_schema_edit *edit,
                              const vb_alter_options *options, vb_error *error)
{
    vb_vector_definitions declared = {0};
    VB_TRY(vb_vector_definitions_read(&declared, edit->arena, &edit->metadata->properties,
                                      edit->metadata->schema, error));
    VB_TRY(undeclare_dropped(changes, edit, &declared, error));
    for (size_t i = 0; i < options->vector_count; i++)
        VB_TRY(declare_vector(changes, edit, &declared, &options->vectors[i], error));
    return VB_OK;
}

/* ---- The whole change ---- */

static vb_status read_properties(vb_properties *out, vb_arena *arena,
                                 const vb_alter_options *options, vb_error *error)
{
    VB_TRY(vb_settings_read_for_table(out, arena, options->set_properties, error));
    for (size_t i = 0; i < options->remove_properties.count; i++) {
        const char *key = options->remove_properties.items[i];
        VB_TRY(vb_settings_check_unreserved(key, error));
        if (vb_properties_get(out, key))
            return VB_FAIL(error, VB_INVALID_INPUT, "the property %s is both set and removed", key);
        VB_TRY(vb_properties_set(out, arena, key, NULL, error));
    }
    return VB_OK;
}

static vb_status edit_columns(vb_properties *changes, vb_schema_edit *edit, const alteration *self,
                              vb_error *error)
{
    const vb_alter_options *options = self->options;
    /* The key goes first and comes back last, so that its columns may change in between. */
    if (options->has_key)
        VB_TRY(vb_schema_edit_set_key(edit, NULL, 0, error));
    VB_TRY(for_names(edit, vb_schema_edit_drop, options->drop_columns, error));
    VB_TRY(for_pairs(edit, vb_schema_edit_rename, options->rename_columns, error));
    VB_TRY(for_pairs(edit, add_column, options->add_columns, error));
    if (self->incoming)
        VB_TRY(add_missing(edit, self->incoming, error));
    VB_TRY(edit_vectors(changes, edit, options, error));
    VB_TRY(for_pairs(edit, widen_column, options->types, error));
    if (options->has_key)
        VB_TRY(vb_schema_edit_set_key(edit, options->key.items, options->key.count, error));
    VB_TRY(for_names(edit, vb_schema_edit_make_optional, options->make_optional, error));
    VB_TRY(for_pairs(edit, vb_schema_edit_set_doc, options->docs, error));
    return for_pairs(edit, vb_schema_edit_set_default, options->defaults, error);
}

static vb_status alter(void *context, json_t *updates, vb_arena *arena, const vb_metadata *metadata,
                       vb_error *error)
{
    const alteration *self = context;
    const vb_alter_options *options = self->options;
    vb_properties changes = {0};
    vb_schema_edit edit;
    vb_partition_spec spec;
    VB_TRY(read_properties(&changes, arena, options, error));
    VB_TRY(vb_schema_edit_begin(&edit, arena, metadata, error));
    VB_TRY(vb_format_version_of(&edit.format_version, &changes, metadata->format_version, error));
    VB_TRY(edit_columns(&changes, &edit, self, error));
    VB_TRY(vb_spec_evolve(&spec, &edit, options->drop_partitions, options->add_partitions, error));
    VB_TRY(vb_schema_edit_properties(&edit, &changes, error));
    VB_TRY(vb_updates_add_properties(updates, metadata, &changes, error));
    VB_TRY(vb_schema_edit_finish(&edit, updates, &spec, error));
    return vb_updates_add_spec(updates, metadata, &spec, error);
}

static vb_status alter_in(vb_arena *arena, vb_table *table, const vb_alter_options *options,
                          vb_error *error)
{
    const vb_names lists[] = {
        options->remove_properties, options->drop_columns,    options->key,
        options->make_optional,     options->drop_partitions, options->add_partitions};
    for (size_t i = 0; i < VB_COUNT(lists); i++)
        VB_TRY(check_names(lists[i], error));
    vb_field incoming;
    if (options->union_by_name)
        VB_TRY(vb_arrow_import_schema(&incoming, arena, options->union_by_name, error));
    alteration self = {options, options->union_by_name ? &incoming : NULL};
    return vb_table_edit(table, alter, &self, &options->run, error);
}

vb_status vb_table_alter(vb_table *table, const vb_alter_options *options, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    vb_arena arena = {0};
    vb_status status = alter_in(&arena, table, options ? options : &(vb_alter_options){0}, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_edit_add_missing_columns(void *incoming, json_t *updates, vb_arena *arena,
                                      const vb_metadata *metadata, vb_error *error)
{
    static const vb_alter_options nothing_else;
    return alter(&(alteration){&nothing_else, incoming}, updates, arena, metadata, error);
}
