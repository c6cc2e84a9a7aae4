/* Tasks as JSON. Partition values are literals; bounds stay serialised, in hexadecimal. */
#include <inttypes.h>

#include "column/literal.h"
#include "iceberg/maintain/compact.h"

enum {
    TASK_VERSION = 1,
};

static const vb_field binary_field = {.name = "bound", .kind = VB_KIND_BINARY};

static json_t *literal_to_json(const vb_field *field, vb_value value)
{
    if (value.is_null)
        return json_null();
    vb_buffer text = {0};
    vb_literal_write(&text, field, value);
    json_t *json = vb_buffer_text(&text) ? json_stringn((const char *)text.data, text.size) : NULL;
    vb_buffer_release(&text);
    return json;
}

static vb_status literal_from_json(vb_value *out, vb_arena *arena, const vb_field *field,
                                   const json_t *json, vb_error *error)
{
    *out = VB_NULL_VALUE;
    if (json_is_null(json))
        return VB_OK;
    if (!json_is_string(json))
        return VB_FAIL(error, VB_CORRUPT, "a value of \"%s\" is missing", field->name);
    return vb_literal_parse(out, arena, field,
                            vb_bytes_of(json_string_value(json), json_string_length(json)), error);
}

static json_t *bound_to_json(vb_bytes bound)
{
    return literal_to_json(&binary_field, (vb_value){.is_null = !bound.data, .bytes = bound});
}

static vb_status bound_from_json(vb_bytes *out, vb_arena *arena, const json_t *json,
                                 vb_error *error)
{
    vb_value value;
    VB_TRY(literal_from_json(&value, arena, &binary_field, json, error));
    *out = value.is_null ? (vb_bytes){0} : value.bytes;
    return VB_OK;
}

static json_t *metrics_to_json(const vb_column_metrics *column)
{
    return json_pack("[iIIIIoo]", (int)column->field_id, (json_int_t)column->size,
                     (json_int_t)column->value_count, (json_int_t)column->null_count,
                     (json_int_t)column->nan_count, bound_to_json(column->lower),
                     bound_to_json(column->upper));
}

static vb_status metrics_from_json(vb_column_metrics *out, vb_arena *arena, const json_t *json,
                                   vb_error *error)
{
    int id;
    json_int_t counts[4];
    json_t *lower;
    json_t *upper;
    VB_TRY(vb_json_unpack(json, error, "[iIIIIoo]", &id, &counts[0], &counts[1], &counts[2],
                          &counts[3], &lower, &upper));
    *out = (vb_column_metrics){id, counts[0], counts[1], .null_count = counts[2],
                               .nan_count = counts[3]};
    VB_TRY(bound_from_json(&out->lower, arena, lower, error));
    return bound_from_json(&out->upper, arena, upper, error);
}

static json_t *file_to_json(const vb_data_file *file, const vb_field *partition_type)
{
    json_t *partition = json_array();
    json_t *splits = json_array();
    json_t *metrics = json_array();
    for (size_t i = 0; i < partition_type->child_count; i++)
        partition = vb_json_push(partition,
                                 literal_to_json(&partition_type->children[i], file->partition[i]));
    for (size_t i = 0; i < file->split_offset_count; i++)
        splits = vb_json_push(splits, json_integer(file->split_offsets[i]));
    for (size_t i = 0; i < file->metric_count; i++)
        metrics = vb_json_push(metrics, metrics_to_json(&file->metrics[i]));
    return json_pack("{ss si sI sI so so so}", "path", file->path, "spec_id", (int)file->spec_id,
                     "rows", (json_int_t)file->record_count, "bytes", (json_int_t)file->size,
                     "partition", partition, "split_offsets", splits, "metrics", metrics);
}

static vb_status file_from_json(vb_data_file *out, vb_arena *arena, const json_t *json,
                                const vb_metadata *metadata, vb_error *error)
{
    *out = VB_EMPTY_DATA_FILE;
    json_int_t rows;
    json_int_t bytes;
    json_t *partition;
    json_t *splits;
    json_t *metrics;
    VB_TRY(vb_json_unpack(json, error, "{ss si sI sI so so so}", "path", &out->path, "spec_id",
                          &out->spec_id, "rows", &rows, "bytes", &bytes, "partition", &partition,
                          "split_offsets", &splits, "metrics", &metrics));
    const vb_partition_spec *spec = vb_metadata_spec(metadata, out->spec_id);
    if (!spec)
        return VB_FAIL(error, VB_CORRUPT, "%s has an unknown partition spec", out->path);
    out->record_count = rows;
    out->size = bytes;
    out->split_offset_count = json_array_size(splits);
    out->metric_count = json_array_size(metrics);

    vb_value *values = VB_NEW_ARRAY(arena, vb_value, spec->field_count);
    int64_t *offsets = VB_NEW_ARRAY(arena, int64_t, out->split_offset_count);
    vb_column_metrics *columns = VB_NEW_ARRAY(arena, vb_column_metrics, out->metric_count);
    VB_TRY_ALLOC(values && offsets && columns, error);
    for (size_t i = 0; i < spec->field_count; i++)
        VB_TRY(literal_from_json(&values[i], arena, &spec->type.children[i],
                                 json_array_get(partition, i), error));
    for (size_t i = 0; i < out->split_offset_count; i++)
        offsets[i] = json_integer_value(json_array_get(splits, i));
    for (size_t i = 0; i < out->metric_count; i++)
        VB_TRY(metrics_from_json(&columns[i], arena, json_array_get(metrics, i), error));
    out->partition = values;
    out->split_offsets = offsets;
    out->metrics = columns;
    return VB_OK;
}

static const char *snapshot_text(vb_arena *arena, const vb_plan *plan)
{
    return vb_arena_format(arena, "%" PRId64, plan->snapshot ? plan->snapshot->id : VB_NO_SNAPSHOT);
}

vb_status vb_compaction_task_to_json(json_t **out, vb_arena *arena, const vb_compaction_task *task,
                                     const vb_plan *plan, vb_error *error)
{
    json_t *paths = json_array();
    json_t *outputs = json_array();
    for (size_t i = 0; i < task->paths.count; i++)
        paths = vb_json_push(paths, json_string(task->paths.items[i]));
    for (size_t i = 0; i < task->outputs.count; i++) {
        const vb_data_file *file = &task->outputs.items[i];
        const vb_partition_spec *spec = vb_metadata_spec(plan->metadata, file->spec_id);
        outputs = vb_json_push(outputs, file_to_json(file, &spec->type));
    }
    *out = vb_json_own(arena,
                       json_pack("{si ss ss so so}", "version", TASK_VERSION, "table_uuid",
                                 plan->metadata->uuid, "snapshot_id", snapshot_text(arena, plan),
                                 "paths", paths, "outputs", outputs));
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

static vb_status read_task(vb_compaction_task *out, vb_arena *arena, const json_t *json,
                           const vb_plan *plan, vb_error *error)
{
    int version;
    VB_TRY(vb_json_unpack(json, error, "{si}", "version", &version));
    if (version != TASK_VERSION)
        return VB_FAIL(error, VB_UNSUPPORTED, "version %d is not supported", version);
    const char *uuid;
    const char *snapshot;
    json_t *paths;
    json_t *outputs;
    VB_TRY(vb_json_unpack(json, error, "{ss ss so so}", "table_uuid", &uuid, "snapshot_id",
                          &snapshot, "paths", &paths, "outputs", &outputs));
    const char *expected = snapshot_text(arena, plan);
    VB_TRY_ALLOC(expected, error);
    if (strcmp(uuid, plan->metadata->uuid) != 0 || strcmp(snapshot, expected) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "it was planned for another table or snapshot");

    for (size_t i = 0; i < json_array_size(paths); i++) {
        const char *path;
        VB_TRY(vb_json_unpack(json_array_get(paths, i), error, "s", &path));
        VB_TRY_ALLOC(VB_PUSH(arena, &out->paths, path), error);
    }
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        vb_data_file file;
        VB_TRY(file_from_json(&file, arena, json_array_get(outputs, i), plan->metadata, error));
        VB_TRY_ALLOC(VB_PUSH(arena, &out->outputs, file), error);
    }
    return VB_OK;
}

vb_status vb_compaction_task_from_json(vb_compaction_task *out, vb_arena *arena, const json_t *json,
                                       const vb_plan *plan, vb_error *error)
{
    *out = (vb_compaction_task){0};
    VB_TRY_AT(read_task(out, arena, json, plan, error), error, "a compaction task");
    return VB_OK;
}
