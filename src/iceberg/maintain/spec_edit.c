#include "iceberg/maintain/spec_edit.h"

#include "iceberg/spec/update.h"

typedef struct spec_edit {
    const vb_schema_edit *columns;
    VB_LIST(vb_partition_field) fields;
    int32_t last_id;
} spec_edit;

static vb_partition_field *find_field(const spec_edit *edit, const char *text)
{
    vb_partition_field *fields = edit->fields.items;
    for (size_t i = 0; i < edit->fields.count; i++)
        if (strcmp(fields[i].name, text) == 0)
            return &fields[i];
    /* The column may be renamed by the same commit. */
    const vb_schema *schemas[] = {&edit->columns->schema, edit->columns->metadata->schema};
    for (size_t i = 0; i < VB_COUNT(schemas); i++) {
        vb_partition_field typed;
        vb_error ignored;
        if (vb_partition_field_parse(&typed, edit->columns->arena, text, schemas[i], &ignored) !=
            VB_OK)
            continue;
        for (size_t j = 0; j < edit->fields.count; j++)
            if (vb_partition_field_same(&fields[j], &typed))
                return &fields[j];
    }
    return NULL;
}

static vb_status remove_field(spec_edit *edit, const char *text, vb_error *error)
{
    vb_partition_field *field = find_field(edit, text);
    if (!field)
        return VB_FAIL(error, VB_INVALID_INPUT, "the table is not partitioned by %s", text);
    if (edit->columns->format_version > 1) {
        edit->fields.count--;
        memmove(field, field + 1,
                (size_t)(edit->fields.items + edit->fields.count - field) * sizeof *field);
        return VB_OK;
    }
    /* Version 1 knows a field by its position, so it stays, empty, and frees its name. */
    field->transform = vb_transform_parse("void");
    field->name = vb_arena_format(edit->columns->arena, "%s_%d", field->name, field->id);
    VB_TRY_ALLOC(field->name, error);
    return VB_OK;
}

/* A field that the table has had before must get its id back. */
static const vb_partition_field *find_earlier(const vb_metadata *metadata,
                                              const vb_partition_field *field)
{
    for (size_t i = 0; i < metadata->spec_count; i++)
        for (size_t j = 0; j < metadata->specs[i].field_count; j++)
            if (vb_partition_field_same(&metadata->specs[i].fields[j], field))
                return &metadata->specs[i].fields[j];
    return NULL;
}

static vb_status add_field(spec_edit *edit, const char *text, vb_error *error)
{
    const vb_schema_edit *columns = edit->columns;
    vb_partition_field field;
    VB_TRY(vb_partition_field_parse(&field, columns->arena, text, &columns->schema, error));
    const vb_partition_field *earlier =
        columns->format_version > 1 ? find_earlier(columns->metadata, &field) : NULL;
    if (!earlier && !VB_CHECKED_ADD(&edit->last_id, edit->last_id, 1))
        return VB_FAIL(error, VB_INVALID_INPUT, "the table has run out of partition field ids");
    field.id = earlier ? earlier->id : edit->last_id;
    /* In a table that was of version 1, the field may still hold its place, empty. */
    for (size_t i = 0; i < edit->fields.count; i++) {
        vb_partition_field *present = &edit->fields.items[i];
        if (present->id == field.id && present->transform.kind == VB_TRANSFORM_VOID) {
            *present = field;
            return VB_OK;
        }
    }
    VB_TRY_ALLOC(VB_PUSH(columns->arena, &edit->fields, field), error);
    return VB_OK;
}

static vb_status choose_id(vb_partition_spec *spec, const vb_metadata *metadata, vb_error *error)
{
    for (size_t i = 0; i < metadata->spec_count; i++) {
        const vb_partition_spec *earlier = &metadata->specs[i];
        if (json_equal(earlier->json, spec->json)) {
            spec->id = earlier->id;
            return VB_OK;
        }
        if (earlier->id >= spec->id && !VB_CHECKED_ADD(&spec->id, earlier->id, 1))
            return VB_FAIL(error, VB_INVALID_INPUT, "the table has run out of partition spec ids");
    }
    return VB_OK;
}

vb_status vb_spec_evolve(vb_partition_spec *out, const vb_schema_edit *edit, vb_names removed,
                         vb_names added, vb_error *error)
{
    const vb_metadata *metadata = edit->metadata;
    *out = *metadata->spec;
    if (!removed.count && !added.count)
        return VB_OK;
    spec_edit spec = {.columns = edit, .last_id = metadata->last_partition_id};
    for (size_t i = 0; i < out->field_count; i++)
        VB_TRY_ALLOC(VB_PUSH(edit->arena, &spec.fields, out->fields[i]), error);
    for (size_t i = 0; i < removed.count; i++)
        VB_TRY(remove_field(&spec, removed.items[i], error));
    for (size_t i = 0; i < added.count; i++)
        VB_TRY(add_field(&spec, added.items[i], error));
    for (size_t i = 0; i < spec.fields.count; i++)
        if (spec.fields.items[i].transform.kind == VB_TRANSFORM_UNKNOWN)
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "the partition field %s has the unknown transform %s",
                           spec.fields.items[i].name, spec.fields.items[i].transform.text);
    VB_TRY(vb_partition_spec_of(out, edit->arena, 0, spec.fields.items, spec.fields.count,
                                &edit->schema, error));
    return choose_id(out, metadata, error);
}

vb_status vb_updates_add_spec(json_t *updates, const vb_metadata *metadata,
                              const vb_partition_spec *spec, vb_error *error)
{
    if (spec->id == metadata->spec->id)
        return VB_OK;
    bool is_new = !vb_metadata_spec(metadata, spec->id);
    if (is_new)
        VB_TRY(vb_updates_add(updates, error, "{ss s{si sO}}", "action", "add-spec", "spec",
                              "spec-id", spec->id, "fields", spec->json));
    return vb_updates_add(updates, error, "{ss si}", "action", "set-default-spec", "spec-id",
                          is_new ? -1 : spec->id);
}
