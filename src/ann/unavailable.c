/* Lets the library link, and search exactly, while it has no index algorithm. */
#include "ann/algorithm.h"

static size_t sample_size(uint64_t rows, size_t dimension, uint64_t memory_limit)
{
    (void)dimension, (void)memory_limit;
    return rows != 0;
}

static vb_status train(vb_buffer *out, const vb_ann_sample *sample, const vb_run *run,
                       vb_error *error)
{
    (void)out, (void)sample, (void)run;
    return VB_FAIL(error, VB_UNSUPPORTED, "this build has no index algorithm");
}

const vb_ann_algorithm *vb_ann_default(void)
{
    static const vb_ann_algorithm none = {.sample_size = sample_size, .train = train};
    return &none;
}

const vb_ann_algorithm *vb_ann_find(const char *blob_type)
{
    (void)blob_type;
    return NULL;
}
