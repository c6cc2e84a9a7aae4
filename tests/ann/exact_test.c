#include <stdlib.h>

#include "ann/support.h"

static double reference(vb_metric metric, const float *a, const float *b, size_t dimension)
{
    double product = 0;
    double squares[3] = {0};
    for (size_t at = 0; at < dimension; at++) {
        product += (double)a[at] * b[at];
        squares[0] += (double)a[at] * a[at];
        squares[1] += (double)b[at] * b[at];
        squares[2] += ((double)a[at] - b[at]) * ((double)a[at] - b[at]);
    }
    if (metric == VB_METRIC_COSINE)
        return 1 - product / sqrt(squares[0] * squares[1]);
    return metric == VB_METRIC_L2 ? sqrt(squares[2]) : -product;
}

static float distance(vectors set, const float *query, size_t row)
{
    float found;
    const void *vector = row_of(set, row);
    vb_distances(&found, set.metric, query, &vector, 1, set.dimension);
    return found;
}

static void distances_match_doubles_at_any_size_and_scale(void **state)
{
    (void)state;
    static const float scales[] = {1, 1e-25F, 1e25F};
    for (size_t kind = 0; kind < 9; kind++) {
        for (size_t dimension = 1; dimension < 140; dimension++) {
            vectors set = clustered(METRICS[kind % 3], dimension, 2, dimension);
            float scale = set.metric == VB_METRIC_DOT ? 1 : scales[kind / 3];
            for (size_t at = 0; at < 2 * dimension; at++)
                set.values[at] *= scale;
            double error = distance(set, set.values, 1) -
                           reference(set.metric, set.values, row_of(set, 1), dimension);
            assert_true(fabs(error) < 1e-5 * (set.metric == VB_METRIC_L2 ? scale : 1));
            assert_true(set.metric == VB_METRIC_DOT || distance(set, set.values, 0) == 0);
        }
    }
}

static int compare(const void *a, const void *b)
{
    const vb_neighbour *x = a;
    const vb_neighbour *y = b;
    if (x->distance != y->distance)
        return x->distance < y->distance ? -1 : 1;
    return x->id < y->id ? -1 : 1;
}

static void assert_order(vectors set, vectors queries, const uint8_t *mask, size_t k,
                         bool is_sketched)
{
    vb_exact *exact =
        vb_exact_new(&test_arena, set.metric, set.dimension, queries.values, queries.count, k);
    void *memory = vb_arena_alloc(&test_arena, 1, vb_sketch_size(set.count, set.dimension));
    vb_exact_rows rows = {.vectors = set.values, .count = set.count, .mask = mask};
    rows.sketch = is_sketched ? vb_sketch_draw(memory, set.values, set.count, set.dimension) : NULL;
    vb_exact_add(exact, &rows);
    vb_neighbour *all = VB_NEW_ARRAY(&test_arena, vb_neighbour, set.count);
    for (size_t query = 0; query < queries.count; query++) {
        size_t count = 0;
        for (size_t row = 0; row < set.count; row++) {
            all[count] = (vb_neighbour){row, distance(set, row_of(queries, query), row)};
            count += !isnan(all[count].distance) && (!mask || vb_bit_get(mask, row));
        }
        qsort(all, count, sizeof *all, compare);
        const vb_neighbour *found;
        assert_int_equal(vb_exact_finish(&found, exact, query), VB_MIN(k, count));
        for (size_t at = 0; at < VB_MIN(k, count); at++)
            assert_true(found[at].id == all[at].id && found[at].distance == all[at].distance);
    }
}

static void assert_sorted_order(vectors set, vectors queries, const uint8_t *mask, size_t k)
{
    assert_order(set, queries, mask, k, false);
    assert_order(set, queries, mask, k, true);
}

static void a_sketch_never_hides_a_neighbour(void **state)
{
    (void)state;
    static const float scales[] = {1, 1e-9F, 1e-14F, 1e13F, 1e17F};
    for (size_t kind = 0; kind < 3 * VB_COUNT(scales); kind++) {
        for (size_t dimension = 1; dimension < 200; dimension = 2 * dimension + 1) {
            vectors set = clustered(METRICS[kind % 3], dimension, 300, kind);
            /* Near twins, of which rounding to bytes leaves no difference. */
            for (size_t at = 100 * dimension; at < 300 * dimension; at++)
                set.values[at] = set.values[at % (2 * dimension)] + 1e-4F * set.values[at];
            for (size_t at = 0; at < 300 * dimension; at++)
                set.values[at] *= scales[kind / 3];
            assert_order(set, slice(set, 0, 5), NULL, 3, true);
        }
    }
}

static void one_query_or_many_give_the_sorted_order(void **state)
{
    (void)state;
    for (size_t kind = 0; kind < 6; kind++) {
        vectors set = clustered(METRICS[kind % 3], 37, 700, 1);
        for (size_t at = 0; at < set.count * 37; at++)
            set.values[at] += kind < 3 ? 0 : 1e4F;
        memcpy(row_of(set, 600), set.values, sizeof(float[20][37]));
        memset(row_of(set, 50), 0, sizeof(float[37]));
        row_of(set, 51)[36] = NAN;
        row_of(set, 52)[0] = INFINITY;
        row_of(set, 53)[5] = 1e30F;
        row_of(set, 3)[5] = -1e20F;
        uint8_t *mask = vb_bits_new(&test_arena, set.count, true);
        vb_bits_fill(mask, 2, 300, false);
        assert_sorted_order(set, slice(set, 0, 1), NULL, 10);
        assert_sorted_order(set, slice(set, 1, 4), mask, 10);
        assert_sorted_order(set, slice(set, 0, 45), NULL, 10);
        assert_sorted_order(set, slice(set, 0, 19), mask, 1);
        assert_sorted_order(set, slice(set, 0, 7), mask, 500);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(distances_match_doubles_at_any_size_and_scale),
        TEST(a_sketch_never_hides_a_neighbour),
        TEST(one_query_or_many_give_the_sorted_order),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
