/* Gives the members of a metadata file their meaning, in each format version. */
#include <inttypes.h>

#include "iceberg/spec/document.h"

/* Leaves `out` as it is if the member is missing and the format version lets it be. */
static vb_status read_integer(int64_t *out, const vb_metadata *metadata, const char *name,
                              int required_since, vb_error *error)
{
    const json_t *json = vb_metadata_member(metadata, name);
    if (json_is_integer(json))
        *out = json_integer_value(json);
    else if (json || metadata->format_version >= required_since)
        return VB_FAIL(error, VB_CORRUPT, "%s is missing or not a whole number", name);
    return VB_OK;
}

static vb_status read_id(int32_t *out, const vb_metadata *metadata, const char *name,
                         int required_since, vb_error *error)
{
    int64_t id = *out;
    VB_TRY(read_integer(&id, metadata, name, required_since, error));
    if (!VB_CHECKED_ADD(out, id, 0))
        return VB_FAIL(error, VB_CORRUPT, "%s is out of range", name);
    return VB_OK;
}

static vb_status read_scalars(vb_metadata *metadata, vb_arena *arena, vb_error *error)
{
    VB_TRY(read_id(&metadata->format_version, metadata, "format-version", 0, error));
    if (metadata->format_version < 1 || metadata->format_version > VB_NEWEST_FORMAT_VERSION)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "Iceberg's format version %d is not supported; versions 1 to %d are",
                       metadata->format_version, VB_NEWEST_FORMAT_VERSION);
    const char *uuid = json_string_value(vb_metadata_member(metadata, "table-uuid"));
    const char *location = json_string_value(vb_metadata_member(metadata, "location"));
    if (!location || (!uuid && metadata->format_version > 1))
        return VB_FAIL(error, VB_CORRUPT, "%s is missing", location ? "table-uuid" : "location");
    metadata->uuid = uuid ? uuid : "";
    VB_TRY_ALLOC(metadata->location = vb_folder_trimmed(arena, location), error);
    VB_TRY(read_integer(&metadata->last_updated_ms, metadata, "last-updated-ms", 1, error));
    VB_TRY(read_id(&metadata->last_column_id, metadata, "last-column-id", 1, error));
    VB_TRY(
        read_integer(&metadata->last_sequence_number, metadata, "last-sequence-number", 2, error));
    VB_TRY(read_integer(&metadata->next_row_id, metadata, "next-row-id", 3, error));
    if (metadata->format_version > 1 && !json_is_array(vb_metadata_member(metadata, "sort-orders")))
        return VB_FAIL(error, VB_CORRUPT, "sort-orders is missing");
    return vb_properties_from_json(&metadata->properties, arena,
                                   vb_metadata_member(metadata, "properties"), error);
}

/* The entries of the member `list`. Version 1 may instead have just one, in the member `single`. */
static vb_status count_entries(size_t *out, const vb_metadata *metadata, const char *list,
                               const char *single, vb_error *error)
{
    const json_t *entries = vb_metadata_member(metadata, list);
    *out = entries ? json_array_size(entries)
                   : metadata->format_version == 1 && vb_metadata_member(metadata, single);
    return *out ? VB_OK : VB_FAIL(error, VB_CORRUPT, "%s is missing or empty", list);
}

static vb_status read_schemas(vb_metadata *metadata, vb_arena *arena, vb_error *error)
{
    const json_t *list = vb_metadata_member(metadata, "schemas");
    size_t count = 0;
    VB_TRY(count_entries(&count, metadata, "schemas", "schema", error));
    vb_schema *schemas = VB_NEW_ARRAY(arena, vb_schema, count);
    VB_TRY_ALLOC(schemas, error);
    for (size_t i = 0; i < count; i++) {
        const json_t *json =
            list ? json_array_get(list, i) : vb_metadata_member(metadata, "schema");
        VB_TRY_AT(vb_schema_from_json(&schemas[i], arena, json, error), error, "schema");
    }
    metadata->schemas = schemas;
    metadata->schema_count = count;
    int32_t id = schemas[count - 1].id;
    VB_TRY(read_id(&id, metadata, "current-schema-id", 2, error));
    metadata->schema = vb_metadata_schema(metadata, id);
    if (!metadata->schema)
        return VB_FAIL(error, VB_CORRUPT, "the current schema, %d, is not among the schemas", id);
    return VB_OK;
}

static vb_status read_specs(vb_metadata *metadata, vb_arena *arena, vb_error *error)
{
    const json_t *list = vb_metadata_member(metadata, "partition-specs");
    size_t count = 0;
    VB_TRY(count_entries(&count, metadata, "partition-specs", "partition-spec", error));
    vb_partition_spec *specs = VB_NEW_ARRAY(arena, vb_partition_spec, count);
    /* The current schema is the newest, wherever it stands in the list. */
    vb_schema *schemas = VB_NEW_ARRAY(arena, vb_schema, metadata->schema_count + 1);
    VB_TRY_ALLOC(specs && schemas, error);
    memcpy(schemas, metadata->schemas, metadata->schema_count * sizeof *schemas);
    schemas[metadata->schema_count] = *metadata->schema;
    int32_t id = 0;
    metadata->last_partition_id = VB_FIRST_PARTITION_FIELD_ID - 1;
    for (size_t i = 0; i < count; i++) {
        const json_t *fields = vb_metadata_member(metadata, "partition-spec");
        if (list)
            VB_TRY_AT(vb_json_unpack(json_array_get(list, i), error, "{si so}", "spec-id", &id,
                                     "fields", &fields),
                      error, "partition-specs");
        VB_TRY(vb_partition_spec_from_json(&specs[i], arena, id, fields, schemas,
                                           metadata->schema_count + 1, error));
        for (size_t j = 0; j < specs[i].field_count; j++)
            metadata->last_partition_id =
                VB_MAX(metadata->last_partition_id, specs[i].fields[j].id);
    }
    metadata->specs = specs;
    metadata->spec_count = count;
    VB_TRY(read_id(&metadata->last_partition_id, metadata, "last-partition-id", 2, error));
    VB_TRY(read_id(&id, metadata, "default-spec-id", 2, error));
    metadata->spec = vb_metadata_spec(metadata, id);
    if (!metadata->spec)
        return VB_FAIL(error, VB_CORRUPT, "the default partition spec, %d, is not among the specs",
                       id);
    return VB_OK;
}

static vb_status read_ref(vb_ref *ref, const char *name, const json_t *json, vb_error *error)
{
    const char *type = NULL;
    json_int_t id = 0;
    VB_TRY_AT(vb_json_unpack(json, error, "{sI ss}", "snapshot-id", &id, "type", &type), error,
              "the ref \"%s\"", name);
    *ref = (vb_ref){
        .name = name,
        .snapshot_id = id,
        .is_tag = strcmp(type, "tag") == 0,
        .min_snapshots_to_keep = json_integer_value(json_object_get(json, "min-snapshots-to-keep")),
        .max_snapshot_age_ms = json_integer_value(json_object_get(json, "max-snapshot-age-ms")),
        .max_ref_age_ms = json_integer_value(json_object_get(json, "max-ref-age-ms")),
    };
    return VB_OK;
}

static vb_status read_refs(vb_metadata *metadata, vb_arena *arena, vb_error *error)
{
    json_t *object = (json_t *)vb_metadata_member(metadata, "refs");
    vb_ref *refs = VB_NEW_ARRAY(arena, vb_ref, json_object_size(object) + 1);
    VB_TRY_ALLOC(refs, error);
    metadata->refs = refs;
    const char *name = NULL;
    json_t *json = NULL;
    json_object_foreach(object, name, json)
    {
        VB_TRY(read_ref(&refs[metadata->ref_count++], name, json, error));
    }
    int64_t current_id = VB_NO_SNAPSHOT;
    VB_TRY(read_integer(&current_id, metadata, "current-snapshot-id", VB_NEWEST_FORMAT_VERSION + 1,
                        error));
    const vb_ref *main_ref = vb_metadata_ref(metadata, VB_MAIN_BRANCH);
    if (main_ref && main_ref->snapshot_id != current_id)
        return VB_FAIL(error, VB_CORRUPT, "the branch main is not at the current snapshot");
    if (!main_ref && current_id != VB_NO_SNAPSHOT)
        refs[metadata->ref_count++] = (vb_ref){.name = VB_MAIN_BRANCH, .snapshot_id = current_id};
    for (size_t i = 0; i < metadata->ref_count; i++)
        if (!vb_metadata_snapshot(metadata, refs[i].snapshot_id))
            return VB_FAIL(error, VB_CORRUPT, "\"%s\" refers to the missing snapshot %" PRId64,
                           refs[i].name, refs[i].snapshot_id);
    metadata->current = vb_metadata_head(metadata, NULL);
    return VB_OK;
}

vb_status vb_document_interpret(vb_document *document, vb_error *error)
{
    VB_TRY(read_scalars(&document->metadata, &document->arena, error));
    VB_TRY(read_schemas(&document->metadata, &document->arena, error));
    VB_TRY(read_specs(&document->metadata, &document->arena, error));
    return read_refs(&document->metadata, &document->arena, error);
}
