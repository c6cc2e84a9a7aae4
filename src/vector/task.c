#include "vector/task.h"

#include "vector/segment_writer.h"
#include "vector/survey.h"
#include "vector/vector_pass.h"

typedef struct task_state {
    vb_arena arena;
    const vb_index_task *task;
    const vb_plan *plan;
    vb_segment_writer_options options;
    const vb_planned_file **files;
    vb_segment_writer *writer;
} task_state;

static vb_status read_and_encode(vb_pass_span *span, vb_arena *scratch, const task_state *state,
                                 size_t worker, vb_error *error)
{
    const vb_column_page *page;
    VB_TRY(vb_file_span(&page, scratch, span->file, span->number, error));
    vb_vectors vectors = page->vectors;
    VB_TRY(vb_vectors_keep_usable(&vectors, scratch, state->options.definition->metric, error));
    vb_encoded_rows *encoded = NULL;
    VB_TRY(
        vb_segment_writer_encode(&encoded, &span->arena, state->writer, worker, &vectors, error));
    span->result = encoded;
    return VB_OK;
}

static vb_status encode_span(void *context, vb_pass_span *span, size_t worker, vb_error *error)
{
    vb_arena scratch = {0};
    vb_status status = read_and_encode(span, &scratch, context, worker, error);
    vb_arena_release(&scratch);
    return status;
}

static vb_status add_span(void *context, const vb_pass_span *span, vb_error *error)
{
    return vb_segment_writer_add_encoded(((task_state *)context)->writer, span->result,
                                         span->extent.first_row, error);
}

static vb_status end_file(void *context, const vb_cached_file *file, vb_error *error)
{
    task_state *state = context;
    const vb_schema *schema = state->plan->schema;
    for (size_t i = 0; i < schema->root.child_count; i++) {
        const vb_field *column = &schema->root.children[i];
        const vb_vector_definition *definition = state->options.definition;
        if (!vb_segment_maps_column(schema, definition, column))
            continue;
        const vb_paged_column *paged;
        VB_TRY(vb_file_column(&paged, file, column == definition->field ? VB_VECTORS : i, error));
        if (paged->map)
            VB_TRY(vb_segment_writer_add_map(state->writer, column->id, paged->map, error));
    }
    const vb_planned_file *planned = file->source.planned;
    return vb_segment_writer_end_file(
        state->writer, vb_file_identity_of(planned->data, planned->snapshot_id), error);
}

static vb_status encode(task_state *state, vb_error *error)
{
    vb_segment_writer_options *options = &state->options;
    if (!options->model) {
        VB_TRY(vb_model_open(&options->model, options->files->store, options->model_entry,
                             options->definition, error));
        VB_TRY_ALLOC(vb_shared_give(&state->arena, options->model), error);
    }
    VB_TRY(vb_segment_writer_new(&state->writer, &state->arena, options, error));
    const vb_vector_pass pass = {.plan = state->plan,
                                 .definition = options->definition,
                                 .files = state->files,
                                 .file_count = state->task->paths.count,
                                 .run = options->run,
                                 .stage = "indexing vectors",
                                 .span_rows = VB_ANN_BATCH_ROWS,
                                 .read = encode_span,
                                 .take = add_span,
                                 .end_file = end_file,
                                 .context = state};
    return vb_vector_pass_run(&pass, error);
}

static vb_status merge(task_state *state, vb_error *error)
{
    const vb_index_task *task = state->task;
    vb_file_identity *files = VB_NEW_ARRAY(&state->arena, vb_file_identity, task->paths.count);
    vb_merged_segment *inputs = VB_NEW_ARRAY(&state->arena, vb_merged_segment, task->inputs.count);
    VB_TRY_ALLOC(files && inputs, error);
    for (size_t i = 0; i < task->paths.count; i++)
        files[i] = vb_file_identity_of(state->files[i]->data, state->files[i]->snapshot_id);

    const vb_survey_options options = {.store = state->options.files->store,
                                       .definition = state->options.definition,
                                       .depth = VB_SURVEY_OPEN};
    const vb_index_entry index = {.model = task->model, .segments = task->inputs};
    vb_survey survey;
    VB_TRY(
        vb_survey_index(&survey, &state->arena, &index, files, task->paths.count, &options, error));
    for (size_t i = 0; i < survey.segment_count; i++) {
        const vb_surveyed_segment *input = &survey.segments[i];
        if (input->problem.text)
            return VB_FAIL(error, input->problem.status ? input->problem.status : VB_INVALID_INPUT,
                           "%s", input->problem.text);
        inputs[i] = (vb_merged_segment){input->segment, input->live_files};
        state->options.model = input->segment->model;
    }
    VB_TRY(vb_segment_writer_new(&state->writer, &state->arena, &state->options, error));
    return vb_segment_writer_merge(state->writer, inputs, task->inputs.count, error);
}

static vb_status run_task(vb_segment_entry *out, task_state *state, vb_error *error)
{
    const vb_index_task *task = state->task;
    state->files = VB_NEW_ARRAY(&state->arena, const vb_planned_file *, task->paths.count);
    VB_TRY_ALLOC(state->files, error);
    for (size_t i = 0; i < task->paths.count; i++) {
        state->files[i] = vb_plan_find(state->plan, task->paths.items[i]);
        if (!state->files[i])
            return VB_FAIL(error, VB_INVALID_INPUT, "%s is not in the task's snapshot",
                           task->paths.items[i]);
    }
    VB_TRY(task->inputs.count ? merge(state, error) : encode(state, error));
    VB_TRY(vb_segment_writer_finish(out, state->writer, error));
    out->partition = task->partition;
    return VB_OK;
}

vb_status vb_index_task_run(vb_segment_entry *out, const vb_index_task *task, const vb_model *model,
                            const vb_plan *plan, const vb_vector_definition *definition,
                            vb_new_files *files, const vb_run *run, vb_error *error)
{
    task_state state = {.task = task,
                        .plan = plan,
                        .options = {.files = files,
                                    .definition = definition,
                                    .model_entry = &task->model,
                                    .model = model,
                                    .model_is_new = task->model_is_new,
                                    .run = run}};
    vb_status status = run_task(out, &state, error);
    vb_arena_release(&state.arena);
    return status;
}
