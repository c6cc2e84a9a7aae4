#include "vector/scanning.h"

#include "vector/picking.h"

enum {
    VALUES_FOR_A_THREAD = 1 << 19, /* fewer are compared before another thread has started */
    SPARSE_SHARE = 8,              /* with less of a span in scope, its rows are picked out */
    QUERIES_WORTH_A_COPY = 4,
};

typedef struct scanner {
    vb_arena arena;
    vb_arena scratch;
    vb_exact *exact;
} scanner;

typedef struct scanning {
    const vb_question *question;
    const vb_route *route;
    size_t k;
    size_t *span_counts; /* one for each scanned file */
    VB_LIST(vb_span_place) spans;
    scanner *scanners;
} scanning;

static vb_status compare_picked(scanner *self, const vb_question *question, vb_picked picked,
                                vb_error *error)
{
    const vb_vector_definition *definition = &question->view->definition;
    size_t dimension = definition->dimension;
    if (question->query_count >= QUERIES_WORTH_A_COPY) {
        float *values = vb_arena_alloc(&self->scratch, picked.count, dimension * sizeof *values);
        VB_TRY_ALLOC(values, error);
        for (size_t i = 0; i < picked.count; i++)
            memcpy(values + i * dimension, picked.vectors[i], dimension * sizeof *values);
        vb_exact_add(self->exact, &(vb_exact_rows){values, picked.count, .ids = picked.ids});
        return VB_OK;
    }
    float *distances = vb_arena_alloc(&self->scratch, picked.count, sizeof *distances);
    VB_TRY_ALLOC(distances, error);
    for (size_t query = 0; query < question->query_count; query++) {
        vb_distances(distances, definition->metric, question->queries + query * dimension,
                     (const void *const *)picked.vectors, picked.count, dimension);
        for (size_t i = 0; i < picked.count; i++)
            vb_exact_offer(self->exact, query, (vb_neighbour){picked.ids[i], distances[i]});
    }
    return VB_OK;
}

static vb_status start_scanner(scanner *self, const scanning *all, vb_error *error)
{
    const vb_question *question = all->question;
    const vb_vector_definition *definition = &question->view->definition;
    if (!self->exact)
        self->exact = vb_exact_new(&self->arena, definition->metric, definition->dimension,
                                   question->queries, question->query_count, all->k);
    VB_TRY_ALLOC(self->exact, error);
    return VB_OK;
}

static vb_status scan_span(void *context, size_t task, size_t worker, vb_error *error)
{
    const scanning *all = context;
    scanner *self = &all->scanners[worker];
    const vb_question *question = all->question;
    vb_span_place at = all->spans.items[task];
    const vb_cached_file *file = &question->view->files[at.file];
    const uint8_t *bits = question->scope->files[at.file].bits;
    vb_page_run extent = vb_file_span_extent(file, at.span);
    size_t count = bits ? vb_bits_count(bits, (size_t)extent.first_row, extent.rows) : extent.rows;
    if (count == 0)
        return VB_OK;
    VB_TRY(start_scanner(self, all, error));
    vb_arena_reset(&self->scratch);

    /* Asked for first, so that only a span that was kept before now gets one: a table that is too
     * large for the cache then spends that on vectors. */
    bool is_dense = count * SPARSE_SHARE >= extent.rows;
    const vb_sketch *sketch =
        is_dense && vb_exact_uses_sketches(self->exact) ? vb_file_span_sketch(file, at.span) : NULL;
    const vb_column_page *page = NULL;
    if (is_dense)
        VB_TRY(vb_file_span(&page, &self->scratch, file, at.span, error));
    if (!page || page->vectors.rows) {
        vb_picked picked;
        VB_TRY(vb_pick_vectors(&picked, &self->scratch, question->view, question->scope, at, page,
                               error));
        return compare_picked(self, question, picked, error);
    }
    const vb_exact_rows rows = {.vectors = page->vectors.values,
                                .count = page->vectors.count,
                                .first_id = vb_row_id(at.file, extent.first_row),
                                .mask = count < extent.rows ? bits : NULL,
                                .mask_offset = (size_t)extent.first_row,
                                .sketch = sketch};
    vb_exact_add(self->exact, &rows);
    return VB_OK;
}

static vb_status count_spans(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    const scanning *all = context;
    return vb_file_span_count(&all->span_counts[task],
                              &all->question->view->files[all->route->scans.items[task].file],
                              error);
}

static vb_status list_spans(scanning *all, vb_arena *arena, const vb_run *run, vb_error *error)
{
    const vb_scanned_files *scans = &all->route->scans;
    all->span_counts = VB_NEW_ARRAY(arena, size_t, scans->count);
    VB_TRY_ALLOC(all->span_counts, error);
    VB_TRY(vb_run_tasks(run, "opening files", scans->count, count_spans, all, error));
    for (size_t i = 0; i < scans->count; i++) {
        for (size_t span = 0; span < all->span_counts[i]; span++)
            VB_TRY_ALLOC(VB_PUSH(arena, &all->spans, (vb_span_place){scans->items[i].file, span}),
                         error);
    }
    return VB_OK;
}

static void gather(vb_nearest *nearest, const scanning *all, size_t workers)
{
    vb_exact *best = all->scanners[0].exact;
    for (size_t query = 0; query < all->question->query_count; query++) {
        vb_neighbour *kept = nearest->neighbours + query * nearest->k;
        const vb_neighbour *found;
        for (size_t i = 0; i < nearest->counts[query]; i++)
            vb_exact_offer(best, query, kept[i]);
        for (size_t worker = 1; worker < workers; worker++) {
            vb_exact *other = all->scanners[worker].exact;
            size_t count = other ? vb_exact_finish(&found, other, query) : 0;
            for (size_t i = 0; i < count; i++)
                vb_exact_offer(best, query, found[i]);
        }
        nearest->counts[query] = vb_exact_finish(&found, best, query);
        for (size_t i = 0; i < nearest->counts[query]; i++)
            kept[i] = found[i];
    }
}

static vb_run run_for(const vb_question *question, const vb_route *route)
{
    double rows = 0;
    for (size_t i = 0; i < route->scans.count; i++)
        rows += (double)question->scope->files[route->scans.items[i].file].count;
    double values = rows * (double)(question->view->definition.dimension * question->query_count);
    return vb_view_run(question->view, question->run, 1 + values / VALUES_FOR_A_THREAD);
}

vb_status vb_scan_files(vb_nearest *nearest, vb_arena *arena, const vb_question *question,
                        const vb_route *route, vb_error *error)
{
    const vb_run run = run_for(question, route);
    size_t workers = (size_t)run.threads;
    scanning all = {question, route, nearest->k, .scanners = VB_NEW_ARRAY(arena, scanner, workers)};
    VB_TRY_ALLOC(all.scanners, error);
    VB_TRY(list_spans(&all, arena, &run, error));

    vb_status status = start_scanner(all.scanners, &all, error);
    if (status == VB_OK)
        status = vb_run_tasks(&run, "scanning", all.spans.count, scan_span, &all, error);
    if (status == VB_OK)
        gather(nearest, &all, workers);
    for (size_t i = 0; i < workers; i++) {
        vb_arena_release(&all.scanners[i].scratch);
        vb_arena_release(&all.scanners[i].arena);
    }
    return status;
}
