/* The end of a schema edit: what the rest of the metadata asks of the new schema. */
#include "iceberg/maintain/schema_edit.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/spec/update.h"

/* As in `write.metadata.metrics.column.home.city`. */
#define COLUMN_MARKER ".column."

static vb_status check_is_kept(const vb_schema_edit *edit, int64_t id, const char *reason,
                               vb_error *error)
{
    const vb_field *field = vb_field_by_id(&edit->metadata->schema->root, (int32_t)id);
    if (field && !vb_field_by_id(&edit->schema.root, field->id))
        return VB_FAIL(error, VB_INVALID_INPUT, "cannot drop \"%s\": %s", field->name, reason);
    return VB_OK;
}

static const json_t *sort_fields(const vb_metadata *metadata)
{
    const json_t *orders = vb_metadata_member(metadata, "sort-orders");
    for (size_t i = 0; i < json_array_size(orders); i++)
        if (json_equal(json_object_get(json_array_get(orders, i), "order-id"),
                       vb_metadata_member(metadata, "default-sort-order-id")))
            return json_object_get(json_array_get(orders, i), "fields");
    return NULL;
}

static vb_status check_uses(const vb_schema_edit *edit, const vb_partition_spec *spec,
                            vb_error *error)
{
    for (size_t i = 0; i < spec->field_count; i++)
        VB_TRY(vb_partition_field_check_name(&spec->fields[i], &edit->schema, error));
    /* The specification allows it for an earlier spec, but Iceberg's Java library 1.10 fails. */
    const vb_partition_spec *specs = edit->metadata->specs;
    for (size_t i = 0; i < edit->metadata->spec_count; i++)
        for (size_t j = 0; j < specs[i].field_count; j++)
            VB_TRY(check_is_kept(
                edit, specs[i].fields[j].source_id,
                "the table is or was partitioned by it, and Spark needs it to delete rows", error));
    const json_t *sorted = sort_fields(edit->metadata);
    for (size_t i = 0; i < json_array_size(sorted); i++) {
        const json_t *id = json_object_get(json_array_get(sorted, i), "source-id");
        VB_TRY(check_is_kept(edit, json_integer_value(id), "the table is sorted by it", error));
    }
    return VB_OK;
}

static bool same_member(const json_t *a, const json_t *b, const char *list)
{
    a = json_object_get(a, list);
    b = json_object_get(b, list);
    return json_equal(a, b) || (!json_array_size(a) && !json_array_size(b));
}

static bool same_schema(const vb_schema *a, const vb_schema *b)
{
    return same_member(a->json, b->json, "fields") &&
           same_member(a->json, b->json, "identifier-field-ids");
}

static vb_status add_schema(vb_schema_edit *edit, json_t *updates, vb_error *error)
{
    const vb_metadata *metadata = edit->metadata;
    edit->schema.id = 0;
    for (size_t i = 0; i < metadata->schema_count; i++) {
        const vb_schema *earlier = &metadata->schemas[i];
        if (same_schema(earlier, &edit->schema)) {
            edit->schema.id = earlier->id;
            return VB_OK;
        }
        if (earlier->id >= edit->schema.id && !VB_CHECKED_ADD(&edit->schema.id, earlier->id, 1))
            return VB_FAIL(error, VB_INVALID_INPUT, "the table has run out of schema ids");
    }
    VB_TRY_ALLOC(!json_object_set_new(edit->json, "schema-id", json_integer(edit->schema.id)),
                 error);
    return vb_updates_add(updates, error, "{ss sO si}", "action", "add-schema", "schema",
                          edit->json, "last-column-id", edit->last_id);
}

static vb_status map_names(const vb_schema_edit *edit, vb_properties *changes, vb_error *error)
{
    const char *mapping = vb_properties_get(changes, VB_NAME_MAPPING_PROPERTY);
    if (!mapping)
        mapping = vb_properties_get(&edit->metadata->properties, VB_NAME_MAPPING_PROPERTY);
    if (!mapping)
        return VB_OK;
    VB_TRY(vb_name_mapping_update(&mapping, edit->arena, mapping, &edit->schema.root, error));
    return vb_properties_set(changes, edit->arena, VB_NAME_MAPPING_PROPERTY, mapping, error);
}

/* Notes that `setting`, if it is a column's, moves to the column's new name or goes with it. */
static vb_status follow_column(vb_properties *gone, vb_properties *moved,
                               const vb_schema_edit *edit, const vb_setting *setting,
                               vb_error *error)
{
    const char *marker = strstr(setting->key, COLUMN_MARKER);
    if (!marker || strncmp(setting->key, "write.", strlen("write.")) != 0)
        return VB_OK;
    const char *path = marker + strlen(COLUMN_MARKER);
    const vb_field *field =
        vb_schema_edit_find(&edit->metadata->schema->root, vb_bytes_of_text(path));
    if (!field)
        return VB_OK;
    VB_TRY(vb_properties_set(gone, edit->arena, setting->key, NULL, error));
    if (!vb_field_by_id(&edit->schema.root, field->id))
        return VB_OK;
    vb_buffer text = {0};
    vb_buffer_append(&text, setting->key, (size_t)(path - setting->key));
    vb_schema_write_path(&text, &edit->schema.root, field->id);
    const char *key = vb_buffer_finish(&text, edit->arena);
    VB_TRY_ALLOC(key, error);
    return vb_properties_set(moved, edit->arena, key, setting->value, error);
}

/* Else a column whose values were kept out of manifests would get bounds there once renamed. */
static vb_status follow_columns(const vb_schema_edit *edit, vb_properties *changes, vb_error *error)
{
    const vb_properties *stored = &edit->metadata->properties;
    vb_properties all = {0};
    vb_properties moved = {0};
    for (size_t i = 0; i < stored->count; i++)
        VB_TRY(follow_column(&all, &moved, edit, &stored->items[i], error));
    VB_TRY(vb_properties_set_all(&all, edit->arena, &moved, error));
    VB_TRY(vb_properties_set_all(&all, edit->arena, changes, error));
    *changes = all;
    return VB_OK;
}

vb_status vb_schema_edit_properties(const vb_schema_edit *edit, vb_properties *changes,
                                    vb_error *error)
{
    if (same_schema(&edit->schema, edit->metadata->schema))
        return VB_OK;
    VB_TRY(follow_columns(edit, changes, error));
    return map_names(edit, changes, error);
}

vb_status vb_schema_edit_finish(vb_schema_edit *edit, json_t *updates,
                                const vb_partition_spec *spec, vb_error *error)
{
    if (same_schema(&edit->schema, edit->metadata->schema))
        return VB_OK;
    VB_TRY(check_uses(edit, spec, error));
    VB_TRY(add_schema(edit, updates, error));
    /* A REST catalog numbers a new schema itself, so that one is chosen as "the last added". */
    bool is_new = !vb_metadata_schema(edit->metadata, edit->schema.id);
    return vb_updates_add(updates, error, "{ss si}", "action", "set-current-schema", "schema-id",
                          is_new ? -1 : edit->schema.id);
}
