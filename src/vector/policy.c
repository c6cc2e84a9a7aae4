#include "vector/policy.h"

#include <stdlib.h>

#include "vector/segment_writer.h"

enum {
    /* Retraining at each tripling costs one and a half builds in all, and lists stay near their
     * best length. */
    GROWTH = 3,
    ROWS_TO_SHOW_DRIFT = 1000,
    STALE_SHARE = 20, /* scanning a twentieth of the rows outweighs the rest of a search */
    DEAD_SHARE = 5,   /* a segment is rewritten once a fifth of it is dead */
    MAX_SEGMENTS = 4, /* that a partition has before a write merges its deltas */
    TIER = 4,         /* a segment joins a merge unless it is this much larger than the rest */
    THOROUGH_TIER = 16,
    MERGES_FOR_AN_ENCODING = 8, /* in the time that one row is encoded */
    ALLOWANCE_FOR_A_ROW = 16,
    VALUES_ALWAYS_ALLOWED = 1 << 28, /* a few seconds, and seldom needed */
};

static const double DRIFT_LIMIT = 1.3;

int64_t vb_upkeep_allowance(int64_t written_rows, size_t dimension)
{
    return VB_MAX(written_rows * ALLOWANCE_FOR_A_ROW, VALUES_ALWAYS_ALLOWED / (int64_t)dimension);
}

static const char *why_retrain(const vb_index_entry *index, int64_t unserved_rows,
                               int64_t allowance)
{
    int64_t rows = unserved_rows;
    int64_t stale_rows = 0;
    double vectors = 0;
    double drift = 0;
    for (size_t i = 0; i < index->segments.count; i++) {
        const vb_segment_entry *segment = &index->segments.items[i];
        double served = (double)segment->vectors * (double)segment->served_rows /
                        (double)VB_MAX(segment->rows, 1);
        rows += segment->served_rows;
        stale_rows += segment->stale ? segment->served_rows : 0;
        vectors += served;
        drift += served * segment->drift;
    }
    if (rows == 0 || rows > allowance)
        return NULL;
    if (!index->model.type)
        return "it has no model";
    if (stale_rows > (allowance == VB_ANY_EFFORT ? 0 : rows / STALE_SHARE))
        return "it is stale";
    /* Unserved rows count in full only if the served ones have vectors too. */
    double all_vectors = rows > unserved_rows
                             ? vectors * (double)rows / (double)(rows - unserved_rows)
                             : (double)rows;
    if (all_vectors >= GROWTH * (double)index->model.trained_rows)
        return "the table has grown";
    if (vectors >= ROWS_TO_SHOW_DRIFT && drift > DRIFT_LIMIT * vectors)
        return "the vectors have drifted";
    return NULL;
}

static int compare_partitions(const vb_segment_entry *a, const vb_segment_entry *b)
{
    return strcmp(a->partition ? a->partition : "", b->partition ? b->partition : "");
}

static int by_partition_then_smallest(const void *left, const void *right)
{
    const vb_segment_entry *a = *(const vb_segment_entry *const *)left;
    const vb_segment_entry *b = *(const vb_segment_entry *const *)right;
    int order = compare_partitions(a, b);
    return order ? order : (a->served_rows > b->served_rows) - (a->served_rows < b->served_rows);
}

/* How many of a partition's smallest segments to merge. */
static size_t count_to_merge(const vb_segment_entry *const *smallest_first, size_t count,
                             int64_t most_rows, bool is_thorough)
{
    if (!is_thorough && count <= MAX_SEGMENTS)
        return 0;
    size_t merged = 0;
    int64_t rows = smallest_first[0]->served_rows;
    for (size_t i = 1; i < count && rows + smallest_first[i]->served_rows <= most_rows; i++) {
        bool is_near =
            smallest_first[i]->served_rows <= rows * (is_thorough ? THOROUGH_TIER : TIER);
        if (is_near || count - i >= MAX_SEGMENTS)
            merged = i + 1;
        rows += smallest_first[i]->served_rows;
    }
    return merged;
}

static void plan_merges(vb_due *due, const vb_index_entry *index,
                        const vb_segment_entry **mergeable, size_t count, int64_t allowance)
{
    int64_t most_rows =
        VB_MIN(allowance, VB_FULL_SEGMENT_ROWS / MERGES_FOR_AN_ENCODING) * MERGES_FOR_AN_ENCODING;
    qsort((void *)mergeable, count, sizeof(const vb_segment_entry *), by_partition_then_smallest);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_partitions(mergeable[first], mergeable[end]) == 0)
            end++;
        size_t merged =
            count_to_merge(mergeable + first, end - first, most_rows, allowance == VB_ANY_EFFORT);
        for (size_t i = first; i < first + merged; i++)
            due->fates[mergeable[i] - index->segments.items] = due->fate_end;
        due->fate_end += merged != 0;
        for (size_t i = first + merged; i < end; i++) {
            const vb_segment_entry *segment = mergeable[i];
            if ((segment->rows - segment->served_rows) * DEAD_SHARE >= VB_MAX(segment->rows, 1) &&
                segment->served_rows / MERGES_FOR_AN_ENCODING <= allowance)
                due->fates[segment - index->segments.items] = due->fate_end++;
        }
    }
}

vb_status vb_index_due(vb_due *out, vb_arena *arena, const vb_index_entry *index,
                       int64_t unserved_rows, int64_t allowance, vb_error *error)
{
    size_t count = index->segments.count;
    const vb_segment_entry **mergeable = VB_NEW_ARRAY(arena, const vb_segment_entry *, count);
    *out = (vb_due){.retrain = why_retrain(index, unserved_rows, allowance),
                    .fates = VB_NEW_ARRAY(arena, size_t, count),
                    .fate_end = VB_FIRST_MERGE};
    VB_TRY_ALLOC(mergeable && out->fates, error);
    out->is_any = out->retrain != NULL;
    if (out->retrain || !index->model.type)
        return VB_OK;

    out->encodes = unserved_rows > 0 && unserved_rows <= allowance;
    size_t mergeable_count = 0;
    for (size_t i = 0; i < count; i++) {
        const vb_segment_entry *segment = &index->segments.items[i];
        if (segment->stale)
            continue;
        if (vb_model_is(&segment->model, &index->model)) {
            mergeable[mergeable_count++] = segment;
        } else if (segment->served_rows <= allowance) {
            out->fates[i] = VB_SEGMENT_IS_ENCODED_AGAIN;
            out->is_any = true;
        }
    }
    plan_merges(out, index, mergeable, mergeable_count, allowance);
    out->is_any |= out->encodes || out->fate_end > VB_FIRST_MERGE;
    return VB_OK;
}
