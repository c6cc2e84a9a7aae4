#include "ann/neighbours.h"

#include "ann/layout.h"
#include "ann/pool.h"
#include "base/random.h"

enum {
    WANTED = VB_CURVE_LARGEST_K + 1, /* as a query finds itself */
    CAPACITY = 2 * WANTED,
    ROWS_AT_ONCE = 48,
};

/* What one worker has found among the rows that it saw. */
typedef struct vb_neighbour_hunter {
    vb_pool *pools; /* for each query */
    float *limits;  /* theirs, side by side */
    float *products;
    uint32_t *passed;
} hunter;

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
        vb_rough_panels_set(&search->panels, query, vector);
        vb_rough_panels_get(vector, &search->panels, query);
        search->panels.scales[query] *= -2;
    }
    return VB_OK;
}

static bool hunter_init(hunter *own, vb_arena *arena, size_t queries)
{
    size_t stride = vb_round_up(queries, VB_PANEL);
    uint8_t *memory = vb_arena_alloc(arena, queries, vb_pool_size(CAPACITY));
    *own = (hunter){vb_arena_alloc(arena, queries, sizeof(vb_pool)),
                    vb_arena_alloc(arena, stride, sizeof(float)),
                    vb_arena_alloc(arena, stride, ROWS_AT_ONCE * sizeof(float)),
                    vb_arena_alloc(arena, stride + VB_PANEL, sizeof(uint32_t))};
    if (!memory || !own->pools || !own->limits || !own->products || !own->passed)
        return false;
    for (size_t query = 0; query < queries; query++)
        own->pools[query] = vb_pool_in(memory + query * vb_pool_size(CAPACITY), CAPACITY);
    for (size_t query = 0; query < stride; query++)
        own->limits[query] = query < queries ? INFINITY : -INFINITY;
    return true;
}

vb_status vb_neighbours_start(vb_neighbour_search *search, vb_arena *arena,
                              const vb_ann_model *model, const vb_shelf *records, size_t count,
                              size_t workers, vb_error *error)
{
    size_t width = vb_padded(model->dimension);
    *search = (vb_neighbour_search){
        .model = model,
        .count = count,
        .width = width,
        .queries = vb_arena_alloc(arena, count, width * sizeof(float)),
        .rows = vb_arena_alloc(arena, count, sizeof(uint32_t)),
        .hunters = vb_arena_alloc(arena, workers, sizeof(hunter)),
        .hunter_count = workers,
    };
    VB_TRY_ALLOC(search->queries && search->rows && search->hunters &&
                     vb_rough_panels_init(&search->panels, arena, count, model->dimension),
                 error);
    for (size_t worker = 0; worker < workers; worker++)
        VB_TRY_ALLOC(hunter_init(&search->hunters[worker], arena, count), error);
    return pick_queries(search, arena, records, error);
}

static void offer(hunter *own, size_t query, float key, uint32_t row)
{
    vb_pool *pool = &own->pools[query];
    pool->keys[pool->count] = key;
    pool->ids[pool->count++] = row;
    if (pool->count == CAPACITY) {
        vb_pool_trim(pool, WANTED, WANTED + WANTED / 8);
        own->limits[query] = pool->limit;
    }
}

void vb_neighbours_compare(const vb_neighbour_search *search, size_t worker, vb_bytes records,
                           uint64_t first_row)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    hunter *own = &search->hunters[worker];
    size_t size = vb_record_size(search->model);
    size_t stride = search->panels.count * VB_PANEL;
    for (size_t first = 0; first < records.size / size; first += ROWS_AT_ONCE) {
        size_t count = VB_MIN(records.size / size - first, ROWS_AT_ONCE);
        vb_rough rows[ROWS_AT_ONCE];
        for (size_t row = 0; row < count; row++) {
            const vb_record *record = (const vb_record *)(records.data + (first + row) * size);
            rows[row] = (vb_rough){record->bytes, record->step,
                                   kernels->sum_bytes(record->bytes, search->panels.quads),
                                   search->model->metric == VB_METRIC_DOT ? 0 : record->square};
        }
        kernels->multiply_rough(own->products, stride, rows, count, &search->panels);
        for (size_t row = 0; row < count; row++) {
            const float *products = own->products + row * stride;
            size_t passed =
                kernels->below_limits(own->passed, products, rows[row].square, own->limits, stride);
            for (const uint32_t *query = own->passed; query < own->passed + passed; query++)
                offer(own, *query, products[*query] + rows[row].square,
                      (uint32_t)(first_row + first + row));
        }
    }
}

/* Nearest first. */
typedef struct ranking {
    float keys[WANTED + 1];
    uint32_t rows[WANTED + 1];
    size_t count;
} ranking;

static void insert(ranking *best, float key, uint32_t row)
{
    size_t at = best->count;
    for (; at &&
           (key < best->keys[at - 1] || (key == best->keys[at - 1] && row < best->rows[at - 1]));
         at--) {
        best->keys[at] = best->keys[at - 1];
        best->rows[at] = best->rows[at - 1];
    }
    best->keys[at] = key;
    best->rows[at] = row;
    best->count = VB_MIN(best->count + 1, WANTED);
}

typedef struct finishing {
    uint32_t *out;
    const vb_neighbour_search *search;
} finishing;

static vb_status finish_query(void *context, size_t query, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const finishing *job = context;
    const vb_neighbour_search *search = job->search;
    ranking best = {0};
    for (size_t seen_by = 0; seen_by < search->hunter_count; seen_by++) {
        vb_pool *pool = &search->hunters[seen_by].pools[query];
        vb_pool_trim(pool, WANTED, WANTED + WANTED / 8);
        for (size_t at = 0; at < pool->count; at++)
            if (pool->ids[at] != search->rows[query])
                insert(&best, pool->keys[at], pool->ids[at]);
    }
    for (size_t at = 0; at < VB_CURVE_LARGEST_K; at++)
        job->out[query * VB_CURVE_LARGEST_K + at] =
            at < best.count ? best.rows[at] : search->rows[query];
    return VB_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tasks write it
vb_status vb_neighbours_finish(uint32_t *out, const vb_neighbour_search *search, const vb_run *run,
                               vb_error *error)
{
    return vb_run_tasks(run, "", search->count, finish_query, &(finishing){out, search}, error);
}
