/* Seeded vectors, and indexes of them in memory. */
#ifndef TESTS_ANN_SUPPORT_H
#define TESTS_ANN_SUPPORT_H

#include <math.h>

#include "ann/algorithm.h"
#include "ann/exact.h"
#include "base/bits.h"
#include "base/random.h"
#include "support/test.h"

#define ANN (vb_ann_default())

static const vb_metric METRICS[] = {VB_METRIC_L2, VB_METRIC_COSINE, VB_METRIC_DOT};

typedef struct vectors {
    vb_metric metric;
    size_t dimension;
    size_t count;
    float *values;
} vectors;

typedef struct stored {
    vb_buffer *bytes;
    size_t reads;
    const vb_ann_segment *segment;
    vb_ann_segment_info info;
} stored;

static inline float normal(vb_random *random)
{
    double sum = 0;
    for (int term = 0; term < 3; term++)
        sum += 2 * vb_random_unit(random) - 1;
    return (float)sum;
}

static inline float *row_of(vectors set, size_t row)
{
    return set.values + row * set.dimension;
}

static inline vectors slice(vectors set, size_t first, size_t count)
{
    return (vectors){set.metric, set.dimension, count, row_of(set, first)};
}

/* Overlapping clusters with a decaying spectrum. Every seed has the same centres. */
static inline vectors clustered(vb_metric metric, size_t dimension, size_t count, uint64_t seed)
{
    vectors set = {metric, dimension, count, VB_NEW_ARRAY(&test_arena, float, (count * dimension))};
    vb_random random = {seed << 32};
    for (size_t row = 0; row < count; row++) {
        vb_random centre = {vb_random_below(&random, 40)};
        for (size_t at = 0; at < dimension; at++)
            row_of(set, row)[at] = (normal(&centre) + normal(&random)) / sqrtf((float)at + 4);
    }
    return set;
}

static inline vb_status write_stored(void *context, vb_bytes bytes, vb_error *error)
{
    vb_buffer_append_bytes(((stored *)context)->bytes, bytes);
    return vb_buffer_check(((stored *)context)->bytes, error);
}

static inline vb_status read_stored(void *context, void *out, uint64_t offset, size_t size,
                                    vb_error *error)
{
    (void)error;
    stored *file = context;
    assert_true(offset + size <= file->bytes->size);
    if (size)
        memcpy(out, file->bytes->data + offset, size);
    __atomic_fetch_add(&file->reads, 1, __ATOMIC_RELAXED);
    return VB_OK;
}

static inline void erase_stored(void *context, uint64_t offset, size_t size)
{
    memset(((stored *)context)->bytes->data + offset, 0, size);
}

static inline stored *new_stored(void)
{
    stored *file = VB_NEW(&test_arena, stored);
    file->bytes = vb_buffer_new(&test_arena);
    return file;
}

static inline vb_ann_source source_of(stored *file, _Atomic int64_t *budget)
{
    return (vb_ann_source){read_stored, file, file->bytes->size, budget, NULL};
}

static inline vb_bytes train_bytes(vectors set, const vb_run *run)
{
    vb_buffer *bytes = vb_buffer_new(&test_arena);
    size_t count = ANN->sample_size(set.count, set.dimension, 1 << 30);
    vb_ann_sample *sample = ANN->new_sample(&test_arena, set.metric, set.dimension, count);
    const float **rows = VB_NEW_ARRAY(&test_arena, const float *, set.count);
    for (size_t row = 0; row < set.count; row++)
        rows[row] = row_of(set, row);
    assert_true(ANN->add_to_sample(sample, rows, set.count));
    ASSERT_OK(ANN->train(bytes, sample, set.count, run, &test_error));
    return vb_buffer_view(bytes);
}

static inline const vb_ann_model *train(vectors set)
{
    const vb_ann_model *model;
    ASSERT_OK(ANN->open_model(&model, &test_arena, train_bytes(set, NULL), &test_error));
    return model;
}

static inline vb_ann_builder *new_builder(const vb_ann_model *model, stored *spill,
                                          const vb_run *run)
{
    vb_ann_builder *builder;
    vb_ann_spill file = {spill ? write_stored : NULL, spill ? read_stored : NULL, spill,
                         erase_stored};
    ASSERT_OK(ANN->new_builder(&builder, &test_arena, model, file, run, &test_error));
    return builder;
}

static inline vb_ann_batch *encoded(vb_ann_builder *builder, vectors set)
{
    vb_ann_batch *batch;
    ASSERT_OK(ANN->encode(&batch, &test_arena, builder, 0, set.values, set.count, &test_error));
    return batch;
}

/* Row i gets the ordinal i * `gap`. */
static inline void add_rows(vb_ann_builder *builder, vectors set, uint32_t gap)
{
    uint32_t *ordinals = VB_NEW_ARRAY(&test_arena, uint32_t, set.count);
    for (uint32_t row = 0; row < set.count; row++)
        ordinals[row] = row * gap;
    ASSERT_OK(ANN->add(builder, encoded(builder, set), ordinals, &test_error));
}

static inline stored *finish(vb_ann_builder *builder, const vb_ann_model *model)
{
    stored *file = new_stored();
    ASSERT_OK(ANN->finish(&file->info, builder, (vb_ann_sink){write_stored, file}, &test_error));
    assert_int_equal(file->info.size, file->bytes->size);
    ASSERT_OK(
        ANN->open_segment(&file->segment, &test_arena, model, source_of(file, NULL), &test_error));
    return file;
}

static inline stored *build(const vb_ann_model *model, vectors set)
{
    vb_ann_builder *builder = new_builder(model, NULL, NULL);
    add_rows(builder, set, 1);
    return finish(builder, model);
}

typedef struct outcome {
    double recall; /* counting a row as near as the k-th as found */
    double proposed;
    double scanned;
} outcome;

/* The rows of the parts, in order, are those of `set`, and `mask` joins their masks. Half of the
 * queries go as a batch, and the rest one by one. */
static inline outcome measure(const vb_ann_query *query, vectors set, const uint8_t *mask,
                              vectors queries)
{
    vb_exact *exact = vb_exact_new(&test_arena, set.metric, set.dimension, queries.values,
                                   queries.count, query->k);
    vb_exact_add(exact, &(vb_exact_rows){.vectors = set.values, .count = set.count, .mask = mask});
    vb_ann_scratch *scratch = ANN->new_scratch(&test_arena);
    size_t *last_seen = VB_NEW_ARRAY(&test_arena, size_t, set.count);
    vb_ann_result *results = VB_NEW_ARRAY(&test_arena, vb_ann_result, queries.count);
    size_t together = queries.count / 2;
    ASSERT_OK(ANN->search_batch(results, scratch, query, queries.values, together, &test_error));
    outcome mean = {0};
    for (size_t at = 0; at < queries.count; at++) {
        const vb_neighbour *nearest;
        size_t wanted = vb_exact_finish(&nearest, exact, at);
        vb_ann_result result = results[at];
        if (at >= together)
            ASSERT_OK(ANN->search(&result, scratch, query, row_of(queries, at), &test_error));
        assert_true(result.count >= wanted);
        size_t found = 0;
        for (size_t index = 0; index < result.count; index++) {
            size_t row = result.candidates[index].ordinal;
            for (size_t part = 0; part < result.candidates[index].part; part++)
                row += ANN->segment_info(query->parts[part].segment).rows;
            assert_true(row < set.count && (!mask || vb_bit_get(mask, row)));
            assert_int_not_equal(last_seen[row], at + 1);
            last_seen[row] = at + 1;
            float distance;
            const void *vector = row_of(set, row);
            vb_distances(&distance, set.metric, row_of(queries, at), &vector, 1, set.dimension);
            found += distance <= nearest[wanted - 1].distance;
        }
        mean.recall += wanted ? (double)VB_MIN(found, wanted) / (double)wanted : 1;
        mean.proposed += (double)result.count;
        mean.scanned += (double)result.rows_scanned;
    }
    double count = (double)queries.count;
    return (outcome){mean.recall / count, mean.proposed / count, mean.scanned / count};
}

static inline outcome measure_one(const stored *file, vectors set, vectors queries, size_t k,
                                  double recall)
{
    vb_ann_query query = {&(vb_ann_part){.segment = file->segment}, 1, k, recall, false};
    return measure(&query, set, NULL, queries);
}

#define ASSERT_AT_LEAST(value, least)                                                              \
    do {                                                                                           \
        double found_value = (value);                                                              \
        if (!(found_value >= (least)))                                                             \
            fail_msg("%s is %g, below %g", #value, found_value, (double)(least));                  \
    } while (0)

#endif
