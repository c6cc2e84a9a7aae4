#include "vector/job_json.h"

#include "vector/root_json.h"
#include "vector/segment.h"

static vb_status texts_from_json(vb_name_list *out, vb_arena *arena, const json_t *array,
                                 vb_error *error)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const char *text;
        VB_TRY(vb_json_unpack(json_array_get(array, i), error, "s", &text));
        VB_TRY_ALLOC(VB_PUSH(arena, out, text), error);
    }
    return VB_OK;
}

json_t *vb_index_edit_to_json(const vb_index_edit *edit)
{
    const vb_vector_definition *definition = &edit->definition;
    return json_pack("{si si ss ss sb sb sb so so}", "field-id", definition->field->id, "dimension",
                     (int)definition->dimension, "metric", vb_metric_name(definition->metric),
                     "generation", definition->generation, "by-partition", definition->by_partition,
                     "creates", edit->creates, "replaces-model", edit->replaces_model, "new-model",
                     vb_model_entry_to_json(&edit->new_model), "inputs",
                     vb_json_texts(edit->inputs.items, edit->inputs.count));
}

vb_status vb_index_edit_from_json(vb_index_edit *out, vb_arena *arena, const json_t *json,
                                  const vb_schema *schema, vb_error *error)
{
    *out = (vb_index_edit){0};
    vb_vector_definition *definition = &out->definition;
    int field_id;
    int dimension;
    const char *metric;
    int by_partition;
    int creates;
    int replaces_model;
    json_t *model;
    json_t *inputs;
    VB_TRY(vb_json_unpack(json, error, "{si si ss ss sb sb sb so so}", "field-id", &field_id,
                          "dimension", &dimension, "metric", &metric, "generation",
                          &definition->generation, "by-partition", &by_partition, "creates",
                          &creates, "replaces-model", &replaces_model, "new-model", &model,
                          "inputs", &inputs));
    definition->field = vb_schema_child(&schema->root, field_id);
    if (!definition->field || !vb_field_is_float_list(definition->field) || dimension < 1 ||
        dimension > VB_MAX_DIMENSION)
        return VB_FAIL(error, VB_CORRUPT, "it names no vector column");
    definition->dimension = (size_t)dimension;
    definition->by_partition = by_partition;
    out->creates = creates;
    out->replaces_model = replaces_model;
    VB_TRY(vb_metric_parse(&definition->metric, metric, error));
    VB_TRY(vb_model_entry_from_json(&out->new_model, arena, model, error));
    return texts_from_json(&out->inputs, arena, inputs, error);
}

json_t *vb_index_task_to_json(const vb_index_task *task)
{
    json_t *inputs = json_array();
    for (size_t i = 0; i < task->inputs.count; i++)
        inputs = vb_json_push(inputs, vb_segment_entry_to_json(&task->inputs.items[i]));
    return vb_json_new("{so sb ss* so so}", "model", vb_model_entry_to_json(&task->model),
                       "model-is-new", task->model_is_new, "partition", task->partition, "paths",
                       vb_json_texts(task->paths.items, task->paths.count), "inputs", inputs);
}

vb_status vb_index_task_from_json(vb_index_task *out, vb_arena *arena, const json_t *json,
                                  vb_error *error)
{
    *out = (vb_index_task){0};
    json_t *model;
    int model_is_new;
    json_t *paths;
    json_t *inputs;
    VB_TRY(vb_json_unpack(json, error, "{so sb s?s so so}", "model", &model, "model-is-new",
                          &model_is_new, "partition", &out->partition, "paths", &paths, "inputs",
                          &inputs));
    out->model_is_new = model_is_new;
    VB_TRY(vb_model_entry_from_json(&out->model, arena, model, error));
    if (!out->model.type)
        return VB_FAIL(error, VB_CORRUPT, "it names no model");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        vb_segment_entry input;
        VB_TRY(vb_segment_entry_from_json(&input, arena, json_array_get(inputs, i), error));
        VB_TRY_ALLOC(VB_PUSH(arena, &out->inputs, input), error);
    }
    return texts_from_json(&out->paths, arena, paths, error);
}

vb_status vb_index_edit_adopt(vb_index_edit *edit, vb_arena *arena, const json_t *segment,
                              const vb_index_store *store, vb_error *error)
{
    vb_segment_entry entry;
    vb_segment *opened;
    VB_TRY(vb_segment_entry_from_json(&entry, arena, segment, error));
    VB_TRY(vb_segment_open(&opened, store, &entry, edit->definition.field->id, error));
    vb_shared_release(opened);
    VB_TRY_ALLOC(VB_PUSH(arena, &edit->outputs, entry), error);
    return VB_OK;
}
