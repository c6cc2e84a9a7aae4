/* The reports on a table's definition and on its history. */
#include <stdlib.h>

#include "api/access.h"
#include "api/report.h"
#include "vector/binding.h"
#include "vector/definition.h"

static json_t *report_column(const vb_field *field, const vb_vector_definition *vector)
{
    vb_buffer type = {0};
    vb_field_write_type(&type, field);
    return json_pack("{si ss so sb so ss? so}", "id", field->id, "name", field->name, "type",
                     vb_report_text(&type), "required", field->required, "dimension",
                     vector ? json_integer((json_int_t)vector->dimension) : json_null(), "metric",
                     vector ? vb_metric_name(vector->metric) : NULL, "indexed",
                     vector ? json_boolean(vector->generation) : json_null());
}

static json_t *report_columns(const vb_schema *schema, const vb_vector_definitions *vectors)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const vb_field *field = &schema->root.children[i];
        columns = vb_json_push(columns,
                               report_column(field, vb_vector_definition_of(vectors, field->id)));
    }
    return columns;
}

static json_t *report_key(const vb_schema *schema)
{
    json_t *names = json_array();
    for (size_t i = 0; i < schema->identifier_count; i++) {
        const vb_field *field = vb_field_by_id(&schema->root, schema->identifier_ids[i]);
        if (field)
            names = vb_json_push(names, json_string(field->name));
    }
    return names;
}

static json_t *report_partitioning(const vb_partition_spec *spec, const vb_schema *schema)
{
    json_t *fields = json_array();
    for (size_t i = 0; i < spec->field_count; i++) {
        vb_buffer text = {0};
        vb_partition_field_write(&text, &spec->fields[i], schema);
        fields = vb_json_push(fields, vb_report_text(&text));
    }
    return fields;
}

static json_t *report_total(const vb_snapshot *snapshot, const char *key)
{
    return vb_report_count(snapshot ? vb_snapshot_count(snapshot, key) : 0);
}

/* The summary counts the rows of data files and the deletes apart. How many rows an equality delete
 * removes, it cannot tell. */
static json_t *report_live_rows(const vb_snapshot *snapshot)
{
    if (!snapshot)
        return json_integer(0);
    const int64_t stored = vb_snapshot_count(snapshot, "total-records");
    const int64_t deleted = vb_snapshot_count(snapshot, "total-position-deletes");
    if (stored < 0 || vb_snapshot_count(snapshot, "total-equality-deletes") > 0)
        return json_null();
    return vb_report_count(stored - VB_MAX(deleted, 0));
}

static json_t *report_table(const char *name, const vb_metadata *metadata,
                            const vb_vector_definitions *vectors)
{
    const vb_snapshot *current = metadata->current;
    /* clang-format off */
    return json_pack("{ss ss ss si so so so so so so so}",
        "table", name,
        "location", metadata->location,
        "metadata_location", metadata->file,
        "format_version", metadata->format_version,
        "snapshot_id", vb_report_snapshot_id(current ? current->id : VB_NO_SNAPSHOT),
        "rows", report_live_rows(current),
        "files", report_total(current, "total-data-files"),
        "key", report_key(metadata->schema),
        "partition_by", report_partitioning(metadata->spec, metadata->schema),
        "properties", vb_report_properties(&metadata->properties),
        "columns", report_columns(metadata->schema, vectors));
    /* clang-format on */
}

/* Locations, properties, partitions and counts all tell of what is not allowed. */
static json_t *report_restricted_table(const char *name, const vb_table_state *state,
                                       const vb_schema *visible,
                                       const vb_vector_definitions *vectors)
{
    return json_pack("{ss sn sn si so sn sn so s[] s{} so}", "table", name, "location",
                     "metadata_location", "format_version", state->metadata->format_version,
                     "snapshot_id",
                     vb_report_snapshot_id(state->snapshot ? state->snapshot->id : VB_NO_SNAPSHOT),
                     "rows", "files", "key", report_key(visible), "partition_by", "properties",
                     "columns", report_columns(visible, vectors));
}

static vb_status describe(char **json, vb_arena *arena, vb_table *table, vb_error *error)
{
    vb_table_state state;
    vb_vector_definitions vectors = {0};
    vb_sight sight;
    VB_TRY(vb_table_pin_in(&state, arena, vb_table_whole(table), NULL, error));
    VB_TRY(vb_sight_of(&sight, arena, table->access, &state, error));
    VB_TRY(vb_vector_definitions_read(&vectors, arena, &state.metadata->properties, sight.schema,
                                      error));
    const char *name = vb_table_name(table);
    return vb_report_deliver(json,
                             table->access
                                 ? report_restricted_table(name, &state, sight.schema, &vectors)
                                 : report_table(name, state.metadata, &vectors),
                             error);
}

vb_status vb_table_describe(char **json, vb_table *table, vb_error *error)
{
    *json = NULL;
    vb_arena arena = {0};
    vb_status status = describe(json, &arena, table, error);
    vb_arena_release(&arena);
    return status;
}

static json_t *report_refs(const vb_metadata *metadata, const vb_snapshot *snapshot)
{
    json_t *names = json_array();
    for (size_t i = 0; i < metadata->ref_count; i++)
        if (metadata->refs[i].snapshot_id == snapshot->id)
            names = vb_json_push(names, json_string(metadata->refs[i].name));
    return names;
}

static json_t *report_snapshot(const vb_metadata *metadata, const vb_snapshot *snapshot,
                               bool is_restricted)
{
    int64_t index_version = vb_binding_version(snapshot);
    /* Writers leave a count of zero out of the summary. */
    int64_t added_rows = VB_MAX(vb_snapshot_count(snapshot, "added-records"), 0);
    /* clang-format off */
    return json_pack("{so so sI so sI ss so so so sb so so}",
        "snapshot_id", vb_report_snapshot_id(snapshot->id),
        "parent_snapshot_id", vb_report_snapshot_id(snapshot->parent_id),
        "sequence_number", (json_int_t)snapshot->sequence_number,
        "committed_at", vb_report_time(snapshot->timestamp_ms),
        "timestamp_ms", (json_int_t)snapshot->timestamp_ms,
        "operation", snapshot->operation,
        "added_rows", is_restricted ? json_null() : json_integer(added_rows),
        "total_rows", is_restricted ? json_null() : report_live_rows(snapshot),
        "index_version", index_version ? json_integer(index_version) : json_null(),
        "current", snapshot == metadata->current,
        "refs", report_refs(metadata, snapshot),
        "summary", is_restricted ? json_object() : vb_report_properties(&snapshot->summary));
    /* clang-format on */
}

static int compare_ages(const void *left, const void *right)
{
    const vb_snapshot *a = *(const vb_snapshot *const *)left;
    const vb_snapshot *b = *(const vb_snapshot *const *)right;
    if (a->sequence_number != b->sequence_number)
        return a->sequence_number < b->sequence_number ? -1 : 1;
    if (a->timestamp_ms != b->timestamp_ms)
        return a->timestamp_ms < b->timestamp_ms ? -1 : 1;
    return (a->parent_id == b->id) - (b->parent_id == a->id);
}

static vb_status tell_history(char **json, vb_arena *arena, vb_table *table, vb_error *error)
{
    vb_table_state state;
    VB_TRY(vb_table_pin_in(&state, arena, vb_table_whole(table), NULL, error));
    size_t count = state.metadata->snapshot_count;
    const vb_snapshot **snapshots =
        vb_arena_copy(arena, state.metadata->snapshots, count * sizeof(vb_snapshot *));
    VB_TRY_ALLOC(snapshots, error);
    qsort(snapshots, count, sizeof(vb_snapshot *), compare_ages);
    json_t *report = json_array();
    for (size_t i = 0; i < count; i++)
        report = vb_json_push(report,
                              report_snapshot(state.metadata, snapshots[i], table->access != NULL));
    return vb_report_deliver(json, report, error);
}

vb_status vb_table_history(char **json, vb_table *table, vb_error *error)
{
    *json = NULL;
    vb_arena arena = {0};
    vb_status status = tell_history(json, &arena, table, error);
    vb_arena_release(&arena);
    return status;
}
