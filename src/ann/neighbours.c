#include "ann/neighbours.h"

#include <math.h>

#include "ann/layout.h"
#include "base/random.h"

enum {
    DECODED_ROWS = 96,
    FEWEST_IN_TASK = 32,
};

static void decode(float *out, const vb_record *record, size_t dimension)
{
    size_t whole = dimension / VB_PANEL * VB_PANEL;
    memset(out, 0, vb_padded(dimension) * sizeof(float));
    vb_kernels_in_use()->add_bytes(out, record->bytes, record->step, whole);
    for (size_t at = whole; at < dimension; at++)
        out[at] = record->step * (float)record->bytes[at];
}

/* A query under dot is a direction from zero, not a place about the origin. */
static void make_direction(float *row, const vb_ann_model *model)
{
    for (size_t at = 0; at < model->dimension; at++)
        row[at] = (float)VB_CLAMP((double)row[at] + (double)model->origin[at] * model->scale, -1e30,
                                  1e30);
    vb_place_query(row, model, row);
}

/* One from each of `count` equal stretches. */
static vb_status pick_queries(vb_neighbour_search *search, vb_arena *arena, const vb_shelf *records,
                              vb_error *error)
{
    vb_record *record = vb_arena_alloc(arena, 1, records->item_size);
    VB_TRY_ALLOC(record, error);
    vb_random random = {0};
    for (size_t query = 0; query < search->count; query++) {
        uint64_t first = records->count * query / search->count;
        uint64_t end = records->count * (query + 1) / search->count;
        search->rows[query] = (uint32_t)(first + vb_random_below(&random, end - first));
        VB_TRY(vb_shelf_get(record, records, search->rows[query], error));
        float *vector = search->queries + query * search->width;
        decode(vector, record, search->model->dimension);
        if (search->model->metric == VB_METRIC_DOT)
            make_direction(vector, search->model);
    }
    return VB_OK;
}

vb_status vb_neighbours_start(vb_neighbour_search *search, vb_arena *arena,
                              const vb_ann_model *model, const vb_shelf *records, size_t count,
                              const vb_run *run, vb_error *error)
{
    size_t width = vb_padded(model->dimension);
    size_t share = vb_round_up(vb_divide_up(count, vb_run_threads(run)), FEWEST_IN_TASK);
    size_t tasks = vb_divide_up(count, share);
    *search = (vb_neighbour_search){
        .model = model,
        .run = run,
        .count = count,
        .width = width,
        .queries = vb_arena_alloc(arena, count, width * sizeof(float)),
        .rows = vb_arena_alloc(arena, count, sizeof(uint32_t)),
        .share = share,
        .exact = VB_NEW_ARRAY(arena, vb_exact *, tasks),
        .decoded = VB_NEW_ARRAY(arena, float *, tasks),
    };
    VB_TRY_ALLOC(search->queries && search->rows && search->exact && search->decoded, error);
    VB_TRY(pick_queries(search, arena, records, error));
    vb_metric metric = model->metric == VB_METRIC_DOT ? VB_METRIC_DOT : VB_METRIC_L2;
    for (size_t task = 0; task < tasks; task++) {
        search->exact[task] =
            vb_exact_new(arena, metric, width, search->queries + task * share * width,
                         VB_MIN(count - task * share, share), VB_CURVE_LARGEST_K + 1);
        search->decoded[task] = vb_arena_alloc(arena, DECODED_ROWS, width * sizeof(float));
        VB_TRY_ALLOC(search->exact[task] && search->decoded[task], error);
    }
    return VB_OK;
}

static vb_status compare_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const vb_neighbour_search *search = context;
    size_t size = vb_record_size(search->model);
    size_t count = search->records.size / size;
    for (size_t first = 0; first < count; first += DECODED_ROWS) {
        vb_exact_rows rows = {.vectors = search->decoded[task],
                              .count = VB_MIN(count - first, DECODED_ROWS),
                              .first_id = search->first_row + first};
        for (size_t row = 0; row < rows.count; row++)
            decode(search->decoded[task] + row * search->width,
                   (const vb_record *)(search->records.data + (first + row) * size),
                   search->model->dimension);
        vb_exact_add(search->exact[task], &rows);
    }
    return VB_OK;
}

vb_status vb_neighbours_compare(vb_neighbour_search *search, vb_bytes records, vb_error *error)
{
    search->records = records;
    VB_TRY(vb_run_tasks(search->run, "", vb_divide_up(search->count, search->share), compare_task,
                        search, error));
    search->first_row += records.size / vb_record_size(search->model);
    return VB_OK;
}

void vb_neighbours_finish(uint32_t out[VB_CURVE_LARGEST_K], vb_neighbour_search *search,
                          size_t query)
{
    const vb_neighbour *nearest;
    size_t count =
        vb_exact_finish(&nearest, search->exact[query / search->share], query % search->share);
    size_t found = 0;
    for (size_t at = 0; at < count && found < VB_CURVE_LARGEST_K; at++)
        if (nearest[at].id != search->rows[query])
            out[found++] = (uint32_t)nearest[at].id;
    while (found < VB_CURVE_LARGEST_K)
        out[found++] = search->rows[query];
}
