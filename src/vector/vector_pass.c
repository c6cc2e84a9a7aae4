#include "vector/vector_pass.h"

#include "base/random.h"
#include "base/shared.h"

enum {
    MEMORY_FOR_A_SPAN = 32, /* times its size: most of the limit is for the builder */
    SPANS_FOR_A_THREAD = 2,
};

typedef struct span_read {
    vb_arena arena;
    vb_vectors vectors;
    int64_t first_row;
} span_read;

typedef struct pass_state {
    const vb_vector_pass *pass;
    vb_cached_file file;
    size_t first_span;   /* of this round */
    int64_t rows_before; /* in earlier files */
    int64_t total_rows;
    span_read *reads;
    size_t read_count;
    size_t span_bytes;
} pass_state;

/* Row `position` of the pass is drawn if it is the one picked at random from its stretch. */
static size_t draw_rows(int64_t *out, int64_t position, vb_page_run extent, double share)
{
    size_t count = 0;
    int64_t end = position + (int64_t)extent.rows;
    for (uint64_t stretch = (uint64_t)VB_MAX((double)position * share - 1, 0);; stretch++) {
        int64_t first = (int64_t)((double)stretch / share);
        int64_t next = (int64_t)((double)(stretch + 1) / share);
        if (first >= end)
            return count;
        int64_t row =
            first + (int64_t)vb_random_below(&(vb_random){stretch}, (uint64_t)(next - first));
        if (next > first && row >= position && row < end)
            out[count++] = extent.first_row + row - position;
    }
}

static vb_status read_drawn_rows(span_read *read, const pass_state *state, size_t span,
                                 vb_error *error)
{
    vb_page_run extent = vb_file_span_extent(&state->file, span);
    int64_t *rows = vb_arena_alloc(&read->arena, extent.rows, sizeof *rows);
    VB_TRY_ALLOC(rows, error);
    size_t count =
        draw_rows(rows, state->rows_before + extent.first_row, extent, state->pass->share);
    const float **found = vb_arena_alloc(&read->arena, count, sizeof(const float *));
    VB_TRY_ALLOC(found, error);
    VB_TRY(vb_file_span_vectors(found, &read->arena, &state->file, span, rows, count, error));

    size_t dimension = state->pass->definition->dimension;
    size_t present = 0;
    for (size_t i = 0; i < count; i++) {
        if (found[i])
            found[present++] = found[i];
    }
    float *values = vb_arena_alloc(&read->arena, present, dimension * sizeof *values);
    VB_TRY_ALLOC(values, error);
    for (size_t i = 0; i < present; i++)
        memcpy(values + i * dimension, found[i], dimension * sizeof *values);
    read->vectors = (vb_vectors){.values = values, .count = present, .dimension = dimension};
    return VB_OK;
}

static vb_status read_span(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    const pass_state *state = context;
    span_read *read = &state->reads[task];
    size_t span = state->first_span + task;
    vb_arena_reset(&read->arena);
    if (state->pass->share > 0) {
        VB_TRY(read_drawn_rows(read, state, span, error));
    } else {
        const vb_page *page;
        VB_TRY(vb_file_span(&page, &read->arena, &state->file, span, error));
        read->vectors = page->vectors;
        read->first_row = page->first_row;
    }
    return vb_vectors_keep_usable(&read->vectors, &read->arena, state->pass->definition->metric,
                                  error);
}

static vb_status pass_over_file(pass_state *state, vb_error *error)
{
    const vb_vector_pass *pass = state->pass;
    const vb_run quiet = {.threads = pass->run ? pass->run->threads : 0};
    size_t spans;
    VB_TRY(vb_file_span_count(&spans, &state->file, error));
    for (state->first_span = 0; state->first_span < spans; state->first_span += state->read_count) {
        int64_t row = vb_file_span_extent(&state->file, state->first_span).first_row;
        VB_TRY(vb_run_report(pass->run, pass->stage, state->rows_before + row, state->total_rows,
                             error));
        size_t count = VB_MIN(state->read_count, spans - state->first_span);
        VB_TRY(vb_run_tasks(&quiet, pass->stage, count, read_span, state, error));
        for (size_t i = 0; i < count; i++)
            VB_TRY(pass->visit(pass->context, &state->reads[i].vectors, state->reads[i].first_row,
                               error));
    }
    return pass->end_file ? pass->end_file(pass->context, &state->file, error) : VB_OK;
}

static vb_status pass_over_files(pass_state *state, vb_error *error)
{
    const vb_vector_pass *pass = state->pass;
    for (size_t i = 0; i < pass->file_count; i++)
        state->total_rows += pass->files[i]->data->record_count;
    for (size_t i = 0; i < pass->file_count; i++) {
        state->file = (vb_cached_file){
            vb_file_cache_new(pass->plan->schema, pass->definition, state->span_bytes, NULL),
            {pass->plan, pass->files[i], NULL}};
        VB_TRY_ALLOC(state->file.cache, error);
        vb_status status = pass_over_file(state, error);
        vb_shared_release(state->file.cache);
        VB_TRY(status);
        state->rows_before += pass->files[i]->data->record_count;
    }
    return VB_OK;
}

vb_status vb_vector_pass_run(const vb_vector_pass *pass, vb_error *error)
{
    vb_arena arena = {0};
    pass_state state = {.pass = pass};
    uint64_t memory = vb_run_memory_limit(pass->run);
    state.span_bytes = vb_span_bytes_within(memory);
    state.read_count = VB_CLAMP(memory / MEMORY_FOR_A_SPAN / state.span_bytes, 1U,
                                vb_run_threads(pass->run) * SPANS_FOR_A_THREAD);
    state.reads = VB_NEW_ARRAY(&arena, span_read, state.read_count);
    VB_TRY_ALLOC(state.reads, error);
    vb_status status = pass_over_files(&state, error);
    for (size_t i = 0; i < state.read_count; i++)
        vb_arena_release(&state.reads[i].arena);
    vb_arena_release(&arena);
    return status;
}

typedef struct reservoir {
    float *vectors;
    size_t capacity;
    uint64_t seen;
    vb_random random;
} reservoir;

static vb_status collect(void *context, const vb_vectors *vectors, int64_t first_row,
                         vb_error *error)
{
    (void)first_row;
    (void)error;
    reservoir *sample = context;
    size_t dimension = vectors->dimension;
    for (size_t i = 0; i < vectors->count; i++, sample->seen++) {
        uint64_t place = sample->seen < sample->capacity
                             ? sample->seen
                             : vb_random_below(&sample->random, sample->seen + 1);
        if (place < sample->capacity)
            memcpy(sample->vectors + place * dimension, vectors->values + i * dimension,
                   dimension * sizeof(float));
    }
    return VB_OK;
}

vb_status vb_vectors_sample(vb_ann_sample *out, vb_arena *arena, const vb_plan *plan,
                            const vb_vector_definition *definition, size_t wanted,
                            const vb_run *run, vb_error *error)
{
    const vb_planned_file **files = VB_NEW_ARRAY(arena, const vb_planned_file *, plan->file_count);
    reservoir sample = {.capacity = wanted};
    sample.vectors = vb_arena_alloc(arena, wanted, definition->dimension * sizeof(float));
    VB_TRY_ALLOC(files && sample.vectors, error);
    for (size_t i = 0; i < plan->file_count; i++)
        files[i] = &plan->files[i];
    vb_vector_pass pass = {plan,
                           definition,
                           files,
                           plan->file_count,
                           run,
                           "sampling vectors",
                           .visit = collect,
                           .context = &sample};

    /* Rows may have no vector yet. If too many turn out so, draw again from more of them. */
    double share = (double)wanted / (double)VB_MAX(plan->row_count, 1);
    for (;;) {
        pass.share = share < 1 ? share : 0;
        sample.seen = 0;
        VB_TRY(vb_vector_pass_run(&pass, error));
        if (share >= 1 || sample.seen >= wanted - wanted / 4)
            break;
        share *= (double)(wanted + 1) / (double)(sample.seen + 1);
    }
    *out = (vb_ann_sample){.metric = definition->metric,
                           .dimension = definition->dimension,
                           .vectors = sample.vectors,
                           .count = VB_MIN(sample.seen, wanted),
                           .total_rows = (uint64_t)((double)sample.seen / VB_MIN(share, 1))};
    return VB_OK;
}
