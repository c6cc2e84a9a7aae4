#include "ann/route.h"

#include <math.h>

#include "ann/pool.h"

#define DEVIATIONS 2.0F /* by which the best of a list's residuals may be expected to exceed none  \
                         */

typedef struct probe_room {
    float *placed;
    int16_t *words;
} probe_room;

static bool make_room(probe_room *room, vb_probe *probe, vb_buffer *memory,
                      const vb_ann_model *model)
{
    size_t padded = vb_padded(model->dimension);
    size_t cells = model->cells.count;
    vb_code_table *table = vb_room(
        memory, 1, sizeof *table + (cells + padded) * sizeof(float) + padded * sizeof(int16_t));
    if (!table)
        return false;
    *probe = (vb_probe){.model = model, .table = table, .cell_keys = (float *)(table + 1)};
    room->placed = probe->cell_keys + cells;
    room->words = (int16_t *)(room->placed + padded);
    return true;
}

static void prepare(vb_probe *probe, int16_t *words, const float *placed, float square)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_ann_model *model = probe->model;
    _Alignas(VB_CACHE_LINE) float projected[VB_MAX_WIDTH];
    _Alignas(VB_CACHE_LINE) int16_t projected_words[VB_MAX_WIDTH];
    probe->square = square;
    probe->words = vb_words_from(words, placed, vb_padded(model->dimension), square);
    vb_multiply_bytes(projected, probe->words, &model->axes);
    float projected_square = kernels->dot(projected, projected, model->width, projected);
    probe->tail = model->tail_affinity * vb_model_tail(model, square, projected_square);

    vb_panels centroids = model->cells.centroids;
    if (model->metric == VB_METRIC_DOT) {
        centroids.biases = model->zeros;
        float variance = 0;
        for (size_t axis = 0; axis < model->width; axis++)
            variance += projected[axis] * projected[axis] * model->variances[axis];
        probe->spread = sqrtf(variance);
    }
    vb_multiply_bytes(probe->cell_keys,
                      vb_words_from(projected_words, projected, model->width, projected_square),
                      &centroids);
    kernels->tabulate(probe->table, &model->codebook, projected);
}

bool vb_probe_init(vb_probe *out, vb_buffer *memory, const vb_ann_model *model, const float *vector)
{
    probe_room room;
    if (!make_room(&room, out, memory, model))
        return false;
    prepare(out, room.words, room.placed, vb_place_query(room.placed, model, vector).square);
    return true;
}

bool vb_probe_init_placed(vb_probe *out, vb_buffer *memory, const vb_ann_model *model,
                          const float *placed)
{
    probe_room room;
    if (!make_room(&room, out, memory, model))
        return false;
    prepare(out, room.words, placed,
            vb_kernels_in_use()->dot(placed, placed, model->dimension, placed));
    return true;
}

bool vb_route_start(vb_route *route, vb_buffer *memory, const vb_probe *probe)
{
    size_t cells = probe->model->cells.count;
    float *keys = vb_room(memory, 3 * (cells + VB_PANEL), sizeof(float));
    if (!keys)
        return false;
    route->keys = memcpy(keys, probe->cell_keys, cells * sizeof(float));
    route->cells = cells;
    route->pool = (vb_pool){.keys = keys + cells, .ids = (uint32_t *)keys + 2 * cells + VB_PANEL};
    route->count = 0;
    return true;
}

void vb_route_allow_for(vb_route *route, const vb_probe *probe, const float *reaches)
{
    float factor = -2 * DEVIATIONS * probe->spread;
    for (size_t cell = 0; cell < route->cells; cell++)
        route->keys[cell] =
            VB_MIN(route->keys[cell], probe->cell_keys[cell] + factor * reaches[cell]);
}

/* A cell's place is the number of keys below its own, or the next free one. */
static void sort_batch(vb_route *route)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    vb_pool *pool = &route->pool;
    size_t padded = vb_pool_pad(pool);
    uint8_t equals[VB_ROUTE_BATCH] = {0};
    for (size_t at = 0; at < pool->count; at++) {
        size_t place = kernels->count_below(pool->keys, pool->keys[at], padded);
        route->batch[place + equals[place]++] = pool->ids[at];
        route->keys[pool->ids[at]] = INFINITY;
    }
    route->count = pool->count;
}

void vb_route_advance(vb_route *route, size_t wanted)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t fewest = VB_CLAMP(wanted, 1, VB_ROUTE_BATCH * 2 / 3);
    size_t most = VB_MIN(2 * fewest, VB_ROUTE_BATCH);
    route->pool.count = 0;
    route->pool.limit = kernels->cut(route->keys, route->cells, fewest, most);
    kernels->collect(&route->pool, route->keys, NULL, route->cells);
    vb_pool_trim(&route->pool, fewest, most);
    sort_batch(route);
}
