#include "vector/vector_pass.h"

#include "base/pipeline.h"
#include "base/shared.h"
#include "io/local.h"

enum {
    MEMORY_FOR_A_SPAN = 32, /* times its size: most of the limit is for the builder */
    LEAST_LOCAL_SPAN = 1 << 20,
    FILES_AT_ONCE = 64, /* so that threads share small files too */
};

/* Each file has a task for each span, and then one that ends it. */
typedef struct open_file {
    vb_cached_file cached;
    size_t spans;
    size_t first_task;
    int64_t position;
} open_file;

typedef struct pass_state {
    const vb_vector_pass *pass;
    int64_t total_rows;
    int64_t opened_rows;
    size_t span_bytes;
    open_file files[FILES_AT_ONCE];
    size_t file_count;
    vb_pass_span *slots;
    size_t slot_count;
} pass_state;

static const open_file *file_of(const pass_state *state, size_t task)
{
    const open_file *file = state->files;
    while (task > file->first_task + file->spans)
        file++;
    return file;
}

static vb_status read_span(void *context, size_t task, size_t worker, vb_error *error)
{
    const pass_state *state = context;
    const open_file *file = file_of(state, task);
    vb_pass_span *span = &state->slots[task % state->slot_count];
    span->file = &file->cached;
    span->number = task - file->first_task;
    if (span->number == file->spans)
        return VB_OK;
    span->extent = vb_file_span_extent(span->file, span->number);
    span->position = file->position + span->extent.first_row;
    vb_arena_reset(&span->arena);
    return state->pass->read(state->pass->context, span, worker, error);
}

static vb_status take_span(void *context, size_t task, vb_error *error)
{
    const pass_state *state = context;
    const vb_vector_pass *pass = state->pass;
    const vb_pass_span *span = &state->slots[task % state->slot_count];
    if (span->number == file_of(state, task)->spans)
        return pass->end_file ? pass->end_file(pass->context, span->file, error) : VB_OK;
    VB_TRY(vb_run_report(pass->run, pass->stage, span->position, state->total_rows, error));
    return pass->take(pass->context, span, error);
}

static vb_status count_spans(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    open_file *file = &((pass_state *)context)->files[task];
    return vb_file_span_count(&file->spans, &file->cached, error);
}

static vb_status pass_over_files(pass_state *state, vb_arena *arena, size_t first, vb_error *error)
{
    const vb_vector_pass *pass = state->pass;
    state->file_count = VB_MIN(pass->file_count - first, FILES_AT_ONCE);
    for (size_t i = 0; i < state->file_count; i++) {
        vb_file_cache *cache =
            vb_file_cache_new(pass->plan->schema, pass->definition, state->span_bytes, NULL);
        VB_TRY_ALLOC(cache && vb_shared_give(arena, cache), error);
        state->files[i] = (open_file){.cached = {cache, {pass->plan, pass->files[first + i], NULL}},
                                      .position = state->opened_rows};
        state->opened_rows += pass->files[first + i]->data->record_count;
    }
    const vb_run openers = {.threads = (int)VB_MIN(vb_run_threads(pass->run), state->slot_count)};
    VB_TRY(vb_run_tasks(&openers, pass->stage, state->file_count, count_spans, state, error));
    vb_pipeline pipeline = {0, state->slot_count, read_span, take_span, state};
    for (size_t i = 0; i < state->file_count; i++) {
        state->files[i].first_task = pipeline.count;
        pipeline.count += state->files[i].spans + 1;
    }
    return vb_pipeline_run(&pipeline, pass->run, error);
}

/* Where a read costs no round trip, a span is better small, so that it stays in the cache. */
static size_t choose_span_bytes(const vb_vector_pass *pass, uint64_t memory)
{
    size_t most = vb_span_bytes_within(memory);
    size_t wanted = pass->span_rows * pass->definition->dimension * sizeof(float);
    bool is_local = pass->file_count && vb_local_path(pass->files[0]->data->path);
    return is_local ? VB_MIN(VB_MAX(wanted, LEAST_LOCAL_SPAN), most) : most;
}

vb_status vb_vector_pass_run(const vb_vector_pass *pass, vb_error *error)
{
    uint64_t memory = vb_run_memory_limit(pass->run);
    pass_state state = {.pass = pass, .span_bytes = choose_span_bytes(pass, memory)};
    for (size_t i = 0; i < pass->file_count; i++)
        state.total_rows += pass->files[i]->data->record_count;
    vb_arena arena = {0};
    state.slot_count = vb_pipeline_slots(pass->run, memory / MEMORY_FOR_A_SPAN / state.span_bytes);
    state.slots = VB_NEW_ARRAY(&arena, vb_pass_span, state.slot_count);
    VB_TRY_ALLOC(state.slots, error);
    vb_status status = VB_OK;
    for (size_t first = 0; status == VB_OK && first < pass->file_count; first += FILES_AT_ONCE) {
        vb_arena files = {0};
        status = pass_over_files(&state, &files, first, error);
        vb_arena_release(&files);
    }
    for (size_t i = 0; i < state.slot_count; i++)
        vb_arena_release(&state.slots[i].arena);
    vb_arena_release(&arena);
    return status;
}
