#include "ann/sample.h"

#include "ann/distance.h"
#include "ann/pool.h"
#include "base/huge.h"

#define LARGEST 1e37 /* of a value that is kept, so that no sum of a few overflows */

enum {
    ANCHOR_ROWS = 15,
    ROWS_PER_ANCHOR = 8192,
    LOOK_AHEAD = 4,
};

float vb_median(float *values, size_t count)
{
    for (size_t at = count; at % VB_PANEL; at++)
        values[at] = INFINITY;
    return vb_value_at_rank(values, count, count / 2);
}

void vb_median_point(float *out, vb_metric metric, size_t dimension, const float *const *vectors,
                     size_t count)
{
    double factors[VB_MEDIAN_ROWS];
    float values[VB_MEDIAN_ROWS];
    for (size_t row = 0; row < count; row++)
        factors[row] = metric == VB_METRIC_COSINE ? 1 / vb_length(vectors[row], dimension) : 1;
    for (size_t at = 0; at < dimension; at++) {
        for (size_t row = 0; row < count; row++)
            values[row] = (float)VB_CLAMP(vectors[row][at] * factors[row], -LARGEST, LARGEST);
        out[at] = vb_median(values, count);
    }
}

vb_ann_sample *vb_sample_new(vb_arena *arena, vb_metric metric, size_t dimension, size_t capacity)
{
    vb_ann_sample *sample = VB_NEW(arena, vb_ann_sample);
    if (!sample)
        return NULL;
    *sample = (vb_ann_sample){
        .arena = arena,
        .metric = metric,
        .dimension = dimension,
        .capacity = capacity,
        .rows = vb_arena_alloc(arena, capacity, sizeof(vb_sampled)),
        .bytes = vb_huge_alloc(arena, capacity, vb_padded(dimension)),
        .offset = vb_arena_alloc(arena, vb_padded(dimension), sizeof(float)),
    };
    return sample->rows && sample->bytes && sample->offset ? sample : NULL;
}

/* An anchor of few rows may be an outlier, so it serves few. */
static bool move_anchor(vb_ann_sample *sample, const float *const *vectors, size_t count)
{
    float *anchor = VB_NEW_ARRAY(sample->arena, float, vb_padded(sample->dimension));
    if (!anchor || !VB_PUSH(sample->arena, &sample->anchors, anchor))
        return false;
    const float *spread[ANCHOR_ROWS];
    size_t used = VB_MIN(count, ANCHOR_ROWS);
    for (size_t at = 0; at < used; at++)
        spread[at] = vectors[at * count / used];
    vb_median_point(anchor, sample->metric, sample->dimension, spread, used);
    sample->anchor_end = sample->seen + used * ROWS_PER_ANCHOR / ANCHOR_ROWS;
    return true;
}

/* Leaves the vector's offset from the anchor in the sample, and returns its peak. */
static float take_offset(vb_ann_sample *sample, const float *vector)
{
    size_t dimension = sample->dimension;
    double length = vb_length(vector, dimension);
    double factor = sample->metric == VB_METRIC_COSINE ? 1 / length : 1;
    if (length > LARGEST || factor > LARGEST) {
        for (size_t at = 0; at < dimension; at++)
            sample->offset[at] = (float)VB_CLAMP(vector[at] * factor, -LARGEST, LARGEST);
        vector = sample->offset;
        factor = 1;
    }
    return vb_kernels_in_use()
        ->centre(sample->offset, vector, (float)factor,
                 sample->anchors.items[sample->anchors.count - 1], 1, dimension)
        .peak;
}

/* Shuffles the rows as they come, and once the sample is full, keeps each with the same chance. */
static vb_sampled *next_place(vb_ann_sample *sample)
{
    uint64_t place = vb_random_below(&sample->random, ++sample->seen);
    if (sample->count == sample->capacity)
        return place < sample->capacity ? &sample->rows[place] : NULL;
    if (place < sample->count)
        sample->rows[sample->count] = sample->rows[place];
    sample->rows[place].bytes = sample->bytes + sample->count++ * vb_padded(sample->dimension);
    return &sample->rows[place];
}

bool vb_sample_add(vb_ann_sample *sample, const float *const *vectors, size_t count)
{
    for (size_t at = 0; at < count; at++) {
        if (sample->seen == sample->anchor_end && !move_anchor(sample, vectors, count))
            return false;
        vb_sampled *row = next_place(sample);
        if (!row)
            continue;
        float peak = take_offset(sample, vectors[at]);
        vb_kernels_in_use()->round_to_bytes(row->bytes, sample->offset,
                                            peak > VB_BYTE_PEAK / LARGEST ? VB_BYTE_PEAK / peak : 0,
                                            vb_padded(sample->dimension));
        row->anchor = (uint32_t)sample->anchors.count - 1;
        row->step = peak / VB_BYTE_PEAK;
    }
    return true;
}

void vb_sample_get(float *out, const vb_ann_sample *sample, size_t row)
{
    size_t padded = vb_padded(sample->dimension);
    vb_sample_prefetch(sample, row - LOOK_AHEAD);
    memcpy(out, sample->anchors.items[sample->rows[row].anchor], padded * sizeof *out);
    vb_kernels_in_use()->add_bytes(out, sample->rows[row].bytes, sample->rows[row].step, padded);
}
