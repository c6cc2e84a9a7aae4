#include "ann/algorithm.h"

#include "ann/sample.h"
#include "ann/search.h"
#include "ann/segment.h"
#include "ann/segment_builder.h"
#include "ann/train.h"

static vb_ann_model_info model_info(const vb_ann_model *model)
{
    return (vb_ann_model_info){model->metric, model->dimension, model->trained_rows,
                               model->cells.count};
}

static vb_ann_segment_info segment_info(const vb_ann_segment *segment)
{
    return vb_footer_info(&segment->footer, segment->model);
}

static const vb_ann_algorithm INVERTED_LISTS = {
    .model_blob_type = "vecberg-ivf-model-v1",
    .segment_blob_type = "vecberg-ivf-segment-v1",
    .model_version = VB_MODEL_VERSION,
    .segment_version = VB_SEGMENT_VERSION,
    .sample_size = vb_sample_size,
    .new_sample = vb_sample_new,
    .add_to_sample = vb_sample_add,
    .train = vb_train,
    .open_model = vb_ann_model_open,
    .model_info = model_info,
    .new_builder = vb_ann_builder_new,
    .encode = vb_ann_builder_encode,
    .add = vb_ann_builder_add,
    .merge = vb_ann_builder_merge,
    .finish = vb_ann_builder_finish,
    .open_segment = vb_ann_segment_open,
    .segment_info = segment_info,
    .verify = vb_ann_segment_verify,
    .new_scratch = vb_ann_scratch_new,
    .search = vb_ann_search_one,
    .search_batch = vb_ann_search_batch,
    .cost = vb_ann_search_cost,
};

const vb_ann_algorithm *vb_ann_default(void)
{
    return &INVERTED_LISTS;
}

const vb_ann_algorithm *vb_ann_find(const char *blob_type)
{
    bool known = strcmp(blob_type, INVERTED_LISTS.model_blob_type) == 0 ||
                 strcmp(blob_type, INVERTED_LISTS.segment_blob_type) == 0;
    return known ? &INVERTED_LISTS : NULL;
}
