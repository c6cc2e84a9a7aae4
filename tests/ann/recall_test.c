#include "ann/support.h"

enum {
    ROWS = 12000,
    QUERIES = 200,
    DIMENSION = 40,
};

static outcome index_and_measure(vectors set, vectors queries, size_t k)
{
    return measure_one(build(train(set), set), set, queries, k, 0.95);
}

static void each_metric_reaches_each_recall_for_each_k(void **state)
{
    (void)state;
    static const size_t ks[] = {1, 10, 60, 400};
    static const size_t counts[] = {1000, QUERIES, 60, 60}; /* one neighbour each tells little */
    static const double recalls[] = {0.8, 0.95, 0.99, 1};
    for (size_t metric = 0; metric < VB_COUNT(METRICS); metric++) {
        vectors set = clustered(METRICS[metric], DIMENSION, ROWS, 1);
        stored *file = build(train(set), set);
        for (size_t k = 0; k < VB_COUNT(ks); k++) {
            vectors queries = clustered(set.metric, DIMENSION, counts[k], 2);
            for (size_t at = 0; at < VB_COUNT(recalls); at++)
                ASSERT_AT_LEAST(measure_one(file, set, queries, ks[k], recalls[at]).recall,
                                recalls[at]);
        }
        outcome usual = measure_one(file, set, clustered(set.metric, DIMENSION, 50, 2), 10, 0.95);
        assert_true(usual.scanned > 0 && usual.scanned < ROWS / 3.0 && usual.proposed < 13);
    }
}

static void queries_between_the_clusters_get_more_effort(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, ROWS, 1);
    vectors queries = clustered(VB_METRIC_L2, DIMENSION, QUERIES + 1, 2);
    stored *file = build(train(set), set);
    outcome alike = measure_one(file, set, queries, 10, 0.95);
    for (size_t at = 0; at < QUERIES * DIMENSION; at++)
        queries.values[at] = (queries.values[at] + queries.values[at + DIMENSION]) / 2;
    outcome unlike = measure_one(file, set, slice(queries, 0, QUERIES), 10, 0.95);
    ASSERT_AT_LEAST(unlike.scanned, 1.2 * alike.scanned);
    ASSERT_AT_LEAST(unlike.recall, 0.9);
}

static uint8_t *mask_of(vectors set, double share, bool correlated)
{
    uint8_t *mask = vb_bits_new(&test_arena, set.count, false);
    size_t count = (size_t)(share * (double)set.count);
    vb_exact *ball = vb_exact_new(&test_arena, VB_METRIC_L2, set.dimension, set.values, 1, count);
    vb_exact_add(ball, &(vb_exact_rows){.vectors = set.values, .count = set.count});
    const vb_neighbour *nearest;
    vb_exact_finish(&nearest, ball, 0);
    for (size_t at = 0; at < count; at++)
        vb_bit_set(mask, correlated ? nearest[at].id : at * set.count / count);
    return mask;
}

static void masks_keep_the_recall_even_if_far_from_the_query(void **state)
{
    (void)state;
    static const double shares[] = {0.5, 0.05, 0.005, 0.0005};
    for (size_t metric = 0; metric < VB_COUNT(METRICS); metric++) {
        vectors set = clustered(METRICS[metric], DIMENSION, ROWS, 1);
        vectors queries = clustered(set.metric, DIMENSION, 100, 2);
        vb_ann_part part = {.segment = build(train(set), set)->segment};
        for (size_t kind = 0; kind < 4 * VB_COUNT(shares); kind++) {
            part.allowed = mask_of(set, shares[kind / 4], kind & 1);
            part.allowed_count = vb_bits_count(part.allowed, 0, ROWS);
            vb_ann_query query = {&part, 1, 10, 0.95, kind & 2};
            ASSERT_AT_LEAST(measure(&query, set, part.allowed, queries).recall, 0.95);
        }
    }
}

static void deleting_the_nearest_rows_gives_the_next(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, ROWS, 1);
    uint8_t *live = mask_of(set, 1000.0 / ROWS, true);
    for (size_t at = 0; at < ROWS / 8; at++)
        live[at] = (uint8_t)~live[at];
    vb_ann_part part = {build(train(set), set)->segment, live, ROWS - 1000};
    vb_ann_query query = {&part, 1, 50, 0.95, false};
    ASSERT_AT_LEAST(measure(&query, set, live, slice(set, 0, 1)).recall, 0.95);
}

static void dot_copes_with_lengths_from_1_to_1000(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_DOT, DIMENSION, ROWS + QUERIES, 1);
    vb_random random = {3};
    for (size_t row = 0; row < set.count; row++) {
        float length = powf(1000, (float)vb_random_unit(&random));
        for (size_t at = 0; at < DIMENSION; at++)
            row_of(set, row)[at] *= length;
    }
    outcome found = index_and_measure(slice(set, 0, ROWS), slice(set, ROWS, QUERIES), 10);
    ASSERT_AT_LEAST(found.recall, 0.95);
    assert_true(found.scanned > 0 && found.scanned < ROWS / 3.0);
}

static void any_offset_and_scale_keep_the_recall(void **state)
{
    (void)state;
    static const float changes[][2] = {{1, 1e4F}, {1e-30F, 0}, {1e30F, 0}};
    for (size_t change = 0; change < VB_COUNT(changes); change++) {
        vectors set = clustered(VB_METRIC_L2, DIMENSION, 5000 + QUERIES, 1);
        for (size_t at = 0; at < set.count * DIMENSION; at++)
            set.values[at] = set.values[at] * changes[change][0] + changes[change][1];
        outcome found = index_and_measure(slice(set, 0, 5000), slice(set, 5000, QUERIES), 10);
        ASSERT_AT_LEAST(found.recall, 0.95);
        assert_true(found.proposed < 13);
    }
}

static void huge_and_zero_rows_harm_no_others(void **state)
{
    (void)state;
    for (size_t metric = 0; metric < VB_COUNT(METRICS); metric++) {
        vectors set = clustered(METRICS[metric], DIMENSION, 5000, 1);
        for (size_t at = 0; at < DIMENSION; at++) {
            row_of(set, 7)[at] *= 1e37F;
            row_of(set, 8)[at] *= set.metric == VB_METRIC_COSINE ? 1e-40F : 0;
        }
        outcome found = index_and_measure(set, clustered(set.metric, DIMENSION, QUERIES, 2), 10);
        ASSERT_AT_LEAST(found.recall, 0.95);
        assert_true(found.proposed < 15);
        assert_true(index_and_measure(set, slice(set, 7, 2), 10).proposed >= 10);
    }
}

/* The sample keeps bytes, which must not be measured from zero or from the first rows alone. */
static void placeholders_before_distant_rows_do_not_spoil_the_model(void **state)
{
    (void)state;
    vectors set = clustered(VB_METRIC_L2, DIMENSION, ROWS + QUERIES, 1);
    for (size_t at = 0; at < set.count * DIMENSION; at++)
        set.values[at] = at < 500 * DIMENSION ? 0 : set.values[at] + 100 * (float)(at % DIMENSION);
    outcome found = index_and_measure(slice(set, 0, ROWS), slice(set, ROWS, QUERIES), 10);
    ASSERT_AT_LEAST(found.recall, 0.95);
    assert_true(found.scanned > 0 && found.scanned < ROWS / 3.0);
}

static void identical_vectors_fill_k(void **state)
{
    (void)state;
    for (size_t metric = 0; metric < VB_COUNT(METRICS); metric++) {
        vectors set = clustered(METRICS[metric], DIMENSION, 5000, 1);
        for (size_t row = 1; row < set.count; row++)
            memcpy(row_of(set, row), set.values, DIMENSION * sizeof(float));
        ASSERT_AT_LEAST(index_and_measure(set, slice(set, 0, 3), 10).recall, 1);
    }
}

static void clusters_tighter_than_the_codes_keep_the_recall(void **state)
{
    (void)state;
    static const float spreads[] = {0.1F, 0.01F, 0.001F, 0.0001F};
    vectors centres = clustered(VB_METRIC_L2, DIMENSION, 12, 3);
    for (size_t spread = 0; spread < VB_COUNT(spreads); spread++) {
        vectors set = clustered(VB_METRIC_L2, DIMENSION, 6100, 1);
        for (size_t at = 0; at < set.count * DIMENSION; at++)
            set.values[at] =
                set.values[at] * spreads[spread] + centres.values[at % (12 * DIMENSION)];
        ASSERT_AT_LEAST(index_and_measure(slice(set, 0, 6000), slice(set, 6000, 100), 10).recall,
                        0.95);
    }
}

static void odd_sizes_work(void **state)
{
    (void)state;
    static const size_t sizes[][2] = {{1, 3000}, {3, 3000}, {4097, 300},
                                      {17, 1},   {17, 9},   {17, 256}};
    for (size_t size = 0; size < VB_COUNT(sizes); size++) {
        for (size_t metric = 0; metric < VB_COUNT(METRICS); metric++) {
            vectors set = clustered(METRICS[metric], sizes[size][0], sizes[size][1], 1);
            vectors queries = clustered(set.metric, set.dimension, 40, 2);
            ASSERT_AT_LEAST(index_and_measure(set, queries, 10).recall, set.count < 10 ? 1 : 0.95);
        }
    }
}

static void segments_are_searched_as_one(void **state)
{
    (void)state;
    static const size_t ends[] = {1, 1, 7000, 7009, 7300, 11000, ROWS};
    for (size_t metric = 0; metric < VB_COUNT(METRICS); metric++) {
        vectors set = clustered(METRICS[metric], DIMENSION, ROWS, 1);
        const vb_ann_model *model = train(set);
        vb_ann_part parts[VB_COUNT(ends)] = {0};
        for (size_t at = 0, first = 0; at < VB_COUNT(ends); first = ends[at++])
            parts[at].segment = build(model, slice(set, first, ends[at] - first))->segment;
        vb_ann_query query = {parts, VB_COUNT(parts), 10, 0.95, false};
        outcome found = measure(&query, set, NULL, clustered(set.metric, DIMENSION, QUERIES, 2));
        ASSERT_AT_LEAST(found.recall, 0.95);
        assert_true(found.scanned > 0 && found.scanned < ROWS / 3.0);
    }
}

static void drifted_rows_are_reported_and_still_found(void **state)
{
    (void)state;
    static const float shifts[] = {0.3F, 3, 300};
    for (size_t shift = 0; shift < VB_COUNT(shifts); shift++) {
        vectors set = clustered(VB_METRIC_L2, DIMENSION, 8100, 1);
        for (size_t at = 5000 * DIMENSION; at < set.count * DIMENSION; at++)
            set.values[at] += shifts[shift];
        const vb_ann_model *model = train(slice(set, 0, 5000));
        stored *old = build(model, slice(set, 0, 5000));
        stored *moved = build(model, slice(set, 5000, 3000));
        assert_true(fabs(old->info.drift - 1) < 0.15 && moved->info.drift > 1.3);
        vb_ann_part parts[] = {{.segment = old->segment}, {.segment = moved->segment}};
        vb_ann_query query = {parts, 2, 10, 0.95, false};
        ASSERT_AT_LEAST(measure(&query, slice(set, 0, 8000), NULL, slice(set, 8000, 100)).recall,
                        0.95);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(each_metric_reaches_each_recall_for_each_k),
        TEST(queries_between_the_clusters_get_more_effort),
        TEST(masks_keep_the_recall_even_if_far_from_the_query),
        TEST(deleting_the_nearest_rows_gives_the_next),
        TEST(dot_copes_with_lengths_from_1_to_1000),
        TEST(any_offset_and_scale_keep_the_recall),
        TEST(huge_and_zero_rows_harm_no_others),
        TEST(placeholders_before_distant_rows_do_not_spoil_the_model),
        TEST(identical_vectors_fill_k),
        TEST(clusters_tighter_than_the_codes_keep_the_recall),
        TEST(odd_sizes_work),
        TEST(segments_are_searched_as_one),
        TEST(drifted_rows_are_reported_and_still_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
