#include "vector/sampling.h"

#include "base/random.h"
#include "vector/span_rows.h"
#include "vector/vector_pass.h"

typedef struct drawing {
    const vb_vector_definition *definition;
    double share; /* of the rows; at most 1 */
    vb_ann_sample *sample;
    uint64_t seen;
} drawing;

typedef struct drawn_vectors {
    const float **items;
    size_t count;
} drawn_vectors;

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

static vb_status read_drawn(void *context, vb_pass_span *span, size_t worker, vb_error *error)
{
    (void)worker;
    const drawing *self = context;
    int64_t *rows = vb_arena_alloc(&span->arena, span->extent.rows, sizeof *rows);
    drawn_vectors *drawn = span->result = VB_NEW(&span->arena, drawn_vectors);
    VB_TRY_ALLOC(rows && drawn, error);
    size_t count = draw_rows(rows, span->position, span->extent, self->share);
    drawn->items = vb_arena_alloc(&span->arena, count, sizeof(const float *));
    VB_TRY_ALLOC(drawn->items, error);
    VB_TRY(vb_file_span_vectors(drawn->items, &span->arena, span->file, span->number, rows, count,
                                error));
    for (size_t i = 0; i < count; i++) {
        const float *vector = drawn->items[i];
        if (vector &&
            vb_vector_usable(self->definition->metric, vector, self->definition->dimension))
            drawn->items[drawn->count++] = vector;
    }
    return VB_OK;
}

static vb_status take_drawn(void *context, const vb_pass_span *span, vb_error *error)
{
    drawing *self = context;
    const drawn_vectors *drawn = span->result;
    self->seen += drawn->count;
    VB_TRY_ALLOC(vb_ann_default()->add_to_sample(self->sample, drawn->items, drawn->count), error);
    return VB_OK;
}

static vb_status draw(drawing *self, vb_arena *arena, const vb_plan *plan, size_t wanted,
                      const vb_run *run, vb_error *error)
{
    const vb_vector_definition *definition = self->definition;
    vb_arena_release(arena);
    self->seen = 0;
    self->sample =
        vb_ann_default()->new_sample(arena, definition->metric, definition->dimension, wanted);
    const vb_planned_file **files = VB_NEW_ARRAY(arena, const vb_planned_file *, plan->file_count);
    VB_TRY_ALLOC(self->sample && files, error);
    for (size_t i = 0; i < plan->file_count; i++)
        files[i] = &plan->files[i];
    const vb_vector_pass pass = {.plan = plan,
                                 .definition = definition,
                                 .files = files,
                                 .file_count = plan->file_count,
                                 .run = run,
                                 .stage = "sampling vectors",
                                 .read = read_drawn,
                                 .take = take_drawn,
                                 .context = self};
    return vb_vector_pass_run(&pass, error);
}

vb_status vb_draw_sample(vb_drawn_sample *out, vb_arena *arena, const vb_plan *plan,
                         const vb_vector_definition *definition, const vb_run *run, vb_error *error)
{
    uint64_t rows = (uint64_t)VB_MAX(plan->row_count, 1);
    size_t wanted =
        vb_ann_default()->sample_size(rows, definition->dimension, vb_run_memory_limit(run));
    drawing self = {.definition = definition, .share = (double)wanted / (double)rows};

    /* Rows may have no vector yet. If too many turn out so, draw again from more of them. */
    for (;;) {
        VB_TRY(draw(&self, arena, plan, wanted, run, error));
        if (self.share >= 1 || self.seen >= wanted - wanted / 4)
            break;
        self.share = VB_MIN(self.share * (double)(wanted + 1) / (double)(self.seen + 1), 1);
    }
    *out = (vb_drawn_sample){self.sample, (uint64_t)((double)self.seen / self.share)};
    return VB_OK;
}
