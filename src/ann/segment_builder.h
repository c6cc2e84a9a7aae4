/* Collecting rows, by encoding or from other segments, and writing them as one segment. */
#ifndef VB_ANN_SEGMENT_BUILDER_H
#define VB_ANN_SEGMENT_BUILDER_H

#include <pthread.h>

#include "ann/encode.h"
#include "ann/shelf.h"

struct vb_ann_builder {
    vb_arena arena;
    const vb_ann_model *model;
    const vb_run *run;
    uint64_t memory; /* that it may hold */
    vb_storeroom storeroom;
    vb_shelf records; /* in order of ordinals */
    vb_shelf entries; /* in no order */
    VB_LIST(vb_ordinal_run) runs;
    uint32_t ordinal_end;
    uint32_t *list_sizes; /* these two have an item for each cell */
    float *reaches;
    double drift_sum;
    vb_encoder **encoders; /* for each worker, made on first use */
    vb_arena encoding_arena;
    pthread_mutex_t lock; /* of that arena */
};

/* Counts one row, whose record the caller adds. Ordinals must ascend. */
vb_status vb_ann_builder_note_ordinal(vb_ann_builder *builder, uint32_t ordinal, vb_error *error);
vb_status vb_ann_builder_add_entries(vb_ann_builder *builder, const void *entries, size_t count,
                                     vb_error *error);

/* For steps that report their progress as a whole. */
static inline vb_run vb_ann_builder_quiet_run(const vb_ann_builder *builder)
{
    return (vb_run){.threads = (int)vb_run_threads(builder->run)};
}

/* These are the members of vb_ann_algorithm. */
vb_status vb_ann_builder_new(vb_ann_builder **out, vb_arena *arena, const vb_ann_model *model,
                             vb_ann_spill spill, const vb_run *run, vb_error *error);
vb_status vb_ann_builder_encode(vb_ann_batch **out, vb_arena *arena, vb_ann_builder *builder,
                                size_t worker, const float *vectors, size_t count, vb_error *error);
vb_status vb_ann_builder_add(vb_ann_builder *builder, vb_ann_batch *batch, const uint32_t *ordinals,
                             vb_error *error);
vb_status vb_ann_builder_merge(vb_ann_builder *builder, const vb_ann_merge_input *inputs,
                               size_t count, vb_error *error);
vb_status vb_ann_builder_finish(vb_ann_segment_info *out, vb_ann_builder *builder, vb_ann_sink sink,
                                vb_error *error);

#endif
