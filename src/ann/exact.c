/* With many queries, a product of 16-bit matrices, at twice the rate of floats, first bounds each
 * distance from below. The bound allows for the worst rounding, so only pairs that cannot be among
 * the nearest go unmeasured. With few queries, a sketch of the rows does the same, if there is one.
 */
#include "ann/exact.h"

#include <math.h>

#include "ann/distance.h"
#include "ann/matrix.h"
#include "base/bits.h"

enum {
    SIEVE_FROM_QUERIES = 6,
    SIEVE_QUERIES = 1024, /* that meet a group of rows at once */
    GROUP_ROWS = 96,
    PREFETCH_BYTES = 6144,
};

/* A pair is measured unless its product with the panels is above the row's limit. A query's bias
 * holds its side of that inequality. */
typedef struct pair_sieve {
    vb_panels queries;
    float *origin; /* under l2, the queries' mean: nearer to it, less is lost to rounding */
    float *vector;
    float *sizes; /* of each query: its square about the origin under l2, else its length */
    float slack;  /* the largest error of a product, over the product of the lengths */
    vb_word_matrix rows;
    float limits[GROUP_ROWS];
    float *products;
    uint32_t passed[SIEVE_QUERIES];
} pair_sieve;

struct vb_exact {
    vb_metric metric;
    size_t dimension;
    size_t query_count;
    size_t k;
    vb_ruler *rulers;
    vb_neighbour *heaps; /* k for each query, the farthest first */
    size_t *counts;
    pair_sieve *sieve;                                         /* NULL for few queries */
    const vb_sketch_query *sketch_queries[SIEVE_FROM_QUERIES]; /* for few */
};

typedef struct row_group {
    const char *vectors[GROUP_ROWS];
    uint64_t ids[GROUP_ROWS];
    uint32_t places[GROUP_ROWS]; /* among the rows that were added */
    size_t count;
} row_group;

/* Branches only on a tie, which is rare. */
static bool farther(vb_neighbour a, vb_neighbour b)
{
    if (__builtin_expect(a.distance == b.distance, 0))
        return a.id > b.id;
    return a.distance > b.distance;
}

static void replace_top(vb_neighbour *heap, size_t count, vb_neighbour neighbour)
{
    size_t at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += farther(heap[VB_MIN(child + 1, count - 1)], heap[child]);
        if (!farther(heap[child], neighbour))
            break;
        heap[at] = heap[child];
    }
    heap[at] = neighbour;
}

static void push(vb_neighbour *heap, size_t count, vb_neighbour neighbour)
{
    size_t at = count;
    for (; at > 0 && farther(neighbour, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = neighbour;
}

static void tighten_sieve(vb_exact *exact, size_t query, float farthest)
{
    pair_sieve *sieve = exact->sieve;
    float size = sieve->sizes[query];
    float *bias = &sieve->queries.biases[query];
    if (size == 0)
        return;
    if (exact->metric == VB_METRIC_L2)
        *bias = (1 - sieve->slack) * size - (1 + sieve->slack) * farthest * farthest;
    else
        *bias = exact->metric == VB_METRIC_COSINE ? 1 - farthest : -farthest / size;
}

void vb_exact_offer(vb_exact *exact, size_t query, vb_neighbour neighbour)
{
    vb_neighbour *heap = exact->heaps + query * exact->k;
    size_t *count = &exact->counts[query];
    if (*count < exact->k && !isnan(neighbour.distance))
        push(heap, (*count)++, neighbour);
    else if (*count && farther(heap[0], neighbour))
        replace_top(heap, *count, neighbour);
    else
        return;
    if (exact->sieve && *count == exact->k)
        tighten_sieve(exact, query, heap[0].distance);
}

size_t vb_exact_finish(const vb_neighbour **out, vb_exact *exact, size_t query)
{
    vb_neighbour *heap = exact->heaps + query * exact->k;
    for (size_t left = exact->counts[query]; left > 1; left--) {
        vb_neighbour farthest = heap[0];
        replace_top(heap, left - 1, heap[left - 1]);
        heap[left - 1] = farthest;
    }
    *out = heap;
    return exact->counts[query];
}

/* Leaves the vector, about the origin, in the sieve, and returns its squared length. */
static float take_vector(vb_exact *exact, const void *vector)
{
    pair_sieve *sieve = exact->sieve;
    return vb_kernels_in_use()
        ->centre(sieve->vector, vector, 1, sieve->origin, 1, exact->dimension)
        .square;
}

/* A query that is not moderate keeps a size of 0 and a bias that lets every row pass. */
static void sieve_query(vb_exact *exact, size_t query)
{
    pair_sieve *sieve = exact->sieve;
    float square = take_vector(exact, exact->rulers[query].query);
    if (vb_is_moderate(square)) {
        bool l2 = exact->metric == VB_METRIC_L2;
        vb_panels_set_words(&sieve->queries, query, sieve->vector, exact->dimension);
        sieve->sizes[query] = l2 ? square : sqrtf(square);
        sieve->queries.scales[query] *= l2 ? -2 : -1 / sqrtf(square);
    }
    sieve->queries.biases[query] = -INFINITY;
}

static bool new_sieve(vb_exact *exact, vb_arena *arena)
{
    size_t width = vb_padded(exact->dimension);
    size_t count = exact->query_count;
    pair_sieve *made = exact->sieve = VB_NEW(arena, pair_sieve);
    if (!made || !vb_panels_init(&made->queries, arena, count, exact->dimension, sizeof(int16_t)) ||
        !vb_word_matrix_init(&made->rows, arena, GROUP_ROWS, width))
        return false;
    made->origin = VB_NEW_ARRAY(arena, float, width);
    made->vector = vb_arena_alloc(arena, width, sizeof(float));
    made->sizes = VB_NEW_ARRAY(arena, float, count);
    made->products = vb_arena_alloc(arena, VB_MIN(vb_round_up(count, VB_PANEL), SIEVE_QUERIES),
                                    GROUP_ROWS * sizeof(float));
    if (!made->origin || !made->vector || !made->sizes || !made->products)
        return false;
    made->slack = vb_word_slack(width);
    for (size_t query = 0; exact->metric == VB_METRIC_L2 && query < count; query++)
        for (size_t at = 0; at < exact->dimension; at++)
            made->origin[at] += exact->rulers[query].query[at] / (float)count;
    for (size_t query = 0; query < count; query++)
        sieve_query(exact, query);
    for (size_t query = count; query < vb_round_up(count, VB_PANEL); query++)
        made->queries.biases[query] = INFINITY;
    return true;
}

vb_exact *vb_exact_new(vb_arena *arena, vb_metric metric, size_t dimension, const float *queries,
                       size_t query_count, size_t k)
{
    vb_exact *exact = VB_NEW(arena, vb_exact);
    size_t neighbours;
    if (!exact || !VB_CHECKED_MULTIPLY(&neighbours, query_count, k))
        return NULL;
    *exact = (vb_exact){
        .metric = metric,
        .dimension = dimension,
        .query_count = query_count,
        .k = k,
        .rulers = vb_arena_alloc(arena, query_count, sizeof(vb_ruler)),
        .heaps = vb_arena_alloc(arena, neighbours, sizeof(vb_neighbour)),
        .counts = VB_NEW_ARRAY(arena, size_t, query_count),
    };
    if (!exact->rulers || !exact->heaps || !exact->counts)
        return NULL;
    for (size_t query = 0; query < query_count; query++)
        exact->rulers[query] = vb_ruler_from(metric, queries + query * dimension, dimension);
    if (query_count >= SIEVE_FROM_QUERIES)
        return new_sieve(exact, arena) ? exact : NULL;
    for (size_t query = 0; query < query_count; query++) {
        exact->sketch_queries[query] =
            vb_sketch_query_new(arena, metric, exact->rulers[query].query, dimension);
        if (!exact->sketch_queries[query])
            return NULL;
    }
    return exact;
}

static void sieve_row(vb_exact *exact, size_t row, const void *vector)
{
    pair_sieve *sieve = exact->sieve;
    size_t width = sieve->rows.width;
    float square = take_vector(exact, vector);
    vb_words *words = &sieve->rows.rows[row];
    if (!vb_is_moderate(square)) {
        memset(sieve->vector, 0, width * sizeof(float));
        *words = vb_words_from(sieve->rows.values + row * width, sieve->vector, width, 0);
        sieve->limits[row] = INFINITY;
        return;
    }
    *words = vb_words_from(sieve->rows.values + row * width, sieve->vector, width, square);
    if (exact->metric == VB_METRIC_L2) {
        sieve->limits[row] = (sieve->slack - 1) * square;
    } else if (exact->metric == VB_METRIC_DOT) {
        sieve->limits[row] = sieve->slack * sqrtf(square);
    } else {
        words->factor /= sqrtf(square);
        sieve->limits[row] = sieve->slack;
    }
}

static void measure(vb_exact *exact, size_t query, const row_group *group, size_t row,
                    const void *ahead)
{
    float distance = vb_ruler_measure(&exact->rulers[query], group->vectors[row], ahead);
    vb_exact_offer(exact, query, (vb_neighbour){group->ids[row], distance});
}

static void sieve_group(vb_exact *exact, const row_group *group)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    pair_sieve *sieve = exact->sieve;
    for (size_t row = 0; row < group->count; row++)
        sieve_row(exact, row, group->vectors[row]);
    for (size_t first = 0; first < exact->query_count; first += SIEVE_QUERIES) {
        size_t count = VB_MIN(exact->query_count - first, SIEVE_QUERIES);
        size_t stride = vb_round_up(count, VB_PANEL);
        kernels->multiply(sieve->products, stride, sieve->rows.rows, group->count, &sieve->queries,
                          first / VB_PANEL, (first + stride) / VB_PANEL);
        for (size_t row = 0; row < group->count; row++) {
            size_t passed = kernels->not_above(sieve->passed, sieve->products + row * stride,
                                               sieve->limits[row], stride);
            for (size_t at = 0; at < passed && sieve->passed[at] < count; at++)
                measure(exact, first + sieve->passed[at], group, row, group->vectors[row]);
        }
    }
}

static void measure_group(vb_exact *exact, const row_group *group)
{
    size_t size = exact->dimension * sizeof(float);
    size_t lead = vb_divide_up(PREFETCH_BYTES, size);
    for (size_t row = 0; row < group->count; row++) {
        /* Past the group, the rows are likely to go on as they lie. */
        size_t later = VB_MIN(row + lead, group->count - 1);
        const void *ahead = vb_beyond(group->vectors[later], (row + lead - later) * size);
        for (size_t query = 0; query < exact->query_count; query++)
            measure(exact, query, group, row, ahead);
    }
}

static void measure_unless_far(vb_exact *exact, size_t query, const row_group *group,
                               const vb_sketch *sketch)
{
    for (size_t row = 0; row < group->count; row++) {
        if (exact->counts[query] == exact->k)
            row += vb_sketch_find_near(sketch, exact->sketch_queries[query], group->places + row,
                                       group->count - row, exact->heaps[query * exact->k].distance);
        if (row < group->count)
            measure(exact, query, group, row, group->vectors[row]);
    }
}

bool vb_exact_uses_sketches(const vb_exact *exact)
{
    return !exact->sieve;
}

void vb_exact_add(vb_exact *exact, const vb_exact_rows *rows)
{
    size_t offset = rows->mask_offset;
    for (size_t row = 0; row < rows->count;) {
        row_group group;
        for (group.count = 0; group.count < GROUP_ROWS && row < rows->count; row++) {
            if (rows->mask && !vb_bit_get(rows->mask, offset + row)) {
                row = vb_bits_next(rows->mask, offset + row, offset + rows->count) - offset - 1;
                continue;
            }
            group.vectors[group.count] =
                (const char *)rows->vectors + row * exact->dimension * sizeof(float);
            group.places[group.count] = (uint32_t)row;
            group.ids[group.count++] = rows->ids ? rows->ids[row] : rows->first_id + row;
        }
        if (exact->sieve) {
            sieve_group(exact, &group);
        } else if (rows->sketch) {
            for (size_t query = 0; query < exact->query_count; query++)
                measure_unless_far(exact, query, &group, rows->sketch);
        } else {
            measure_group(exact, &group);
        }
    }
}
