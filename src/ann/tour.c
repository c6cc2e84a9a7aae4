#include "ann/tour.h"

#include <math.h>

#include "ann/pool.h"

/* By which the best of a list's residuals may be expected to exceed none. */
#define DEVIATIONS 2.0F

static size_t table_size(const vb_ann_model *model)
{
    return sizeof(vb_code_table) + model->codebook.codes * VB_CODEWORDS;
}

size_t vb_aim_size(const vb_ann_model *model)
{
    return table_size(model) + vb_padded(model->dimension) * sizeof(int16_t);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the keys are written later
vb_aim vb_aim_in(void *memory, const vb_ann_model *model, float *cell_keys)
{
    return (vb_aim){.model = model, .table = memory, .cell_keys = cell_keys};
}

size_t vb_aiming_size(const vb_ann_model *model, size_t count)
{
    return vb_padded(model->dimension) * sizeof(float) +
           count * vb_padded(model->width) * (sizeof(float) + sizeof(int16_t));
}

static vb_words take_projection(vb_aim *aim, int16_t *words, const float *projected)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_ann_model *model = aim->model;
    float square = kernels->dot(projected, projected, model->width, projected);
    aim->tail = model->tail_affinity * vb_model_tail(model, aim->square, square);
    if (model->metric == VB_METRIC_DOT) {
        float variance = 0;
        for (size_t axis = 0; axis < model->width; axis++)
            variance += projected[axis] * projected[axis] * model->variances[axis];
        aim->spread = sqrtf(variance);
    }
    kernels->tabulate(aim->table, &model->codebook, projected);
    return vb_words_from(words, projected, model->width, square);
}

/* The least key in each place of a panel stands for one of the nearest few dozen, and needs no
 * sorting. Keys differ by chance in proportion to the query's distance, or under dot its spread. */
static float gap_of(const vb_aim *aim)
{
    float least[VB_PANEL];
    vb_kernels_in_use()->least_by_place(least, aim->cell_keys, aim->model->cells.count);
    float nearest = least[0];
    float sum = 0;
    for (size_t place = 0; place < VB_PANEL; place++) {
        nearest = VB_MIN(nearest, least[place]);
        sum += least[place];
    }
    bool is_dot = aim->model->metric == VB_METRIC_DOT;
    return (sum / VB_PANEL - nearest) / (is_dot ? aim->spread : sqrtf(aim->square + nearest));
}

void vb_take_aim(vb_aim *aims, size_t count, void *memory, const float *vectors, bool are_placed)
{
    const vb_ann_model *model = aims->model;
    size_t padded = vb_padded(model->dimension);
    size_t width = vb_padded(model->width);
    float *placed = memory;
    float *projected = placed + padded;
    int16_t *projected_words = (int16_t *)(projected + count * width);
    vb_words rows[VB_AIMED_AT_ONCE] = {0};
    for (size_t at = 0; at < count; at++) {
        vb_aim *aim = &aims[at];
        const float *vector = vectors + at * model->dimension;
        vb_extent extent = are_placed ? vb_kernels_in_use()->centre(placed, vector, 1, model->zeros,
                                                                    1, model->dimension)
                                      : vb_place_query(placed, model, vector);
        int16_t *words = (int16_t *)((uint8_t *)aim->table + table_size(model));
        aim->square = extent.square;
        rows[at] = aim->words = vb_words_from(words, placed, padded, extent.square);
    }
    vb_multiply(projected, width, rows, count, &model->axes);
    for (size_t at = 0; at < count; at++)
        rows[at] = take_projection(&aims[at], projected_words + at * width, projected + at * width);
    vb_panels centroids = model->cells.centroids;
    if (model->metric == VB_METRIC_DOT)
        centroids.biases = model->zeros;
    vb_multiply(aims->cell_keys, model->cells.count, rows, count, &centroids);
    for (size_t at = 0; at < count; at++)
        aims[at].gap = gap_of(&aims[at]);
}

size_t vb_tour_size(const vb_ann_model *model)
{
    return model->cells.count * sizeof(float) + vb_pool_size(model->cells.count);
}

void vb_tour_start(vb_tour *tour, void *memory, const vb_aim *aim)
{
    tour->cells = aim->model->cells.count;
    tour->keys = memcpy(memory, aim->cell_keys, tour->cells * sizeof(float));
    tour->pool = vb_pool_in(tour->keys + tour->cells, tour->cells);
    tour->count = 0;
}

void vb_tour_allow_for(vb_tour *tour, const vb_aim *aim, const float *reaches)
{
    float factor = -2 * DEVIATIONS * aim->spread;
    for (size_t cell = 0; cell < tour->cells; cell++)
        tour->keys[cell] = VB_MIN(tour->keys[cell], aim->cell_keys[cell] + factor * reaches[cell]);
}

/* A cell's place is the number of keys below its own, or the next free one. */
static void sort_batch(vb_tour *tour)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    vb_pool *pool = &tour->pool;
    size_t padded = vb_pool_pad(pool);
    uint8_t equals[VB_TOUR_BATCH] = {0};
    for (size_t at = 0; at < pool->count; at++) {
        size_t place = kernels->count_below(pool->keys, pool->keys[at], padded);
        tour->batch[place + equals[place]++] = pool->ids[at];
        tour->keys[pool->ids[at]] = INFINITY;
    }
    tour->count = pool->count;
}

void vb_tour_advance(vb_tour *tour, size_t wanted)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t fewest = VB_CLAMP(wanted, 1, VB_TOUR_BATCH * 2 / 3);
    size_t most = VB_MIN(2 * fewest, VB_TOUR_BATCH);
    tour->pool.count = 0;
    tour->pool.limit = kernels->cut(tour->keys, tour->cells, fewest, most);
    kernels->collect(&tour->pool, tour->keys, NULL, tour->cells);
    vb_pool_trim(&tour->pool, fewest, most);
    sort_batch(tour);
}
