/* Reverse water-filling gives each axis the bits that its variance deserves, and each code takes a
 * run of axes worth four bits: one strong axis, or many weak ones. */
#include "ann/codebook.h"

#include <math.h>

#include "ann/kmeans.h"

enum {
    CODE_BITS = 4,
    ROUNDS = 12,
    EARLY_ROUNDS = 8, /* in which codewords move far, so that a few rows tell where */
    EARLY_ROWS = 1024,
};

/* Weak axes count for a little, so that they are spread over several codes. */
static double bits_for(float variance, double level)
{
    double ratio = variance / level;
    return VB_MIN(VB_MAX(log2(ratio) / 2, VB_MIN(ratio, 1) / 4), CODE_BITS);
}

static double total_bits(const vb_ann_model *model, double level)
{
    double total = 0;
    for (size_t axis = 0; axis < model->width; axis++)
        total += bits_for(model->variances[axis], level);
    return total;
}

static void choose_spans(vb_ann_model *model)
{
    size_t codes = model->codebook.codes;
    size_t axes = VB_MIN(model->width, model->dimension);
    double level = 1;
    while (level > 1e-12 && total_bits(model, level) < (double)(CODE_BITS * codes))
        level /= 1.1;
    double left = total_bits(model, level);
    for (size_t code = 0, axis = 0; code < codes; code++) {
        size_t first = axis;
        size_t later = codes - code - 1;
        double room = left / (double)(later + 1);
        for (; axis < axes; axis++) {
            double bits = bits_for(model->variances[axis], level);
            if (axis > first && later && (bits > 2 * room || axes - axis <= later))
                break;
            room -= bits;
            left -= bits;
        }
        model->codebook.spans[code] = (vb_span){(uint16_t)first, (uint16_t)(axis - first)};
    }
}

typedef struct lesson {
    vb_ann_model *model;
    const vb_residuals *blocks;
    size_t count;
    float *sums; /* as the codebook's values */
} lesson;

static float value_of(const lesson *job, size_t row, size_t axis)
{
    return job->blocks[row / VB_PANEL].directions[axis * VB_PANEL + row % VB_PANEL];
}

static void add_block(uint32_t (*sizes)[VB_CODEWORDS], const lesson *job, const vb_codebook *part,
                      size_t first)
{
    const vb_residuals *block = &job->blocks[first / VB_PANEL];
    size_t count = VB_MIN(job->count - first, VB_PANEL);
    vb_coded coded;
    vb_kernels_in_use()->encode(&coded, part, block);
    for (size_t code = 0; code < VB_CODE_GROUP; code++) {
        uint8_t words[VB_PANEL];
        for (size_t row = 0; row < count; row++) {
            words[row] = coded.codes[0][row] >> code * CODE_BITS & (VB_CODEWORDS - 1);
            sizes[code][words[row]]++;
        }
        vb_span span = part->spans[code];
        for (size_t axis = span.first; axis < (size_t)span.first + span.count; axis++)
            for (size_t row = 0; row < count; row++)
                job->sums[axis * VB_CODEWORDS + words[row]] +=
                    block->directions[axis * VB_PANEL + row];
    }
}

static void move_codewords(const lesson *job, const vb_codebook *part, size_t count)
{
    uint32_t sizes[VB_CODE_GROUP][VB_CODEWORDS] = {{0}};
    for (size_t first = 0; first < count; first += VB_PANEL)
        add_block(sizes, job, part, first);
    for (size_t code = 0; code < VB_CODE_GROUP; code++) {
        size_t first = (size_t)part->spans[code].first * VB_CODEWORDS;
        for (size_t at = first; at < first + (size_t)part->spans[code].count * VB_CODEWORDS; at++) {
            uint32_t size = sizes[code][at % VB_CODEWORDS];
            part->values[at] = size ? job->sums[at] / (float)size : part->values[at];
            job->sums[at] = 0;
        }
    }
}

static vb_status train_group(void *context, size_t group, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const lesson *job = context;
    vb_codebook part = job->model->codebook;
    part.codes = VB_CODE_GROUP;
    part.spans += group * VB_CODE_GROUP;
    part.base_losses += group * VB_CODE_GROUP * VB_CODEWORDS;
    for (size_t round = 0; round < ROUNDS; round++) {
        vb_codebook_measure(&part);
        move_codewords(job, &part,
                       round < EARLY_ROUNDS ? VB_MIN(job->count, EARLY_ROWS) : job->count);
    }
    vb_codebook_measure(&part);
    return VB_OK;
}

static void measure_variances(const lesson *job)
{
    for (size_t first = 0; first < job->count; first += VB_PANEL) {
        for (size_t axis = 0; axis < job->model->width; axis++) {
            const float *values = job->blocks[first / VB_PANEL].directions + axis * VB_PANEL;
            float square = vb_square(values, VB_MIN(job->count - first, VB_PANEL));
            job->model->variances[axis] += square / (float)job->count;
        }
    }
}

vb_status vb_train_codebook(vb_ann_model *model, const vb_residuals *blocks, size_t count,
                            const vb_run *run, vb_error *error)
{
    size_t width = model->width;
    lesson job = {.model = model, .blocks = blocks, .count = count};
    measure_variances(&job);
    choose_spans(model);
    for (size_t axis = 0; axis < width; axis++)
        for (size_t word = 0; word < VB_CODEWORDS; word++)
            model->codebook.values[axis * VB_CODEWORDS + word] =
                value_of(&job, word * count / VB_CODEWORDS, axis);

    vb_arena work = {0};
    job.sums = VB_NEW_ARRAY(&work, float, (width * VB_CODEWORDS));
    VB_TRY_ALLOC(job.sums, error);
    vb_status status = vb_run_tasks(run, VB_TRAINING_STAGE, model->codebook.codes / VB_CODE_GROUP,
                                    train_group, &job, error);
    vb_arena_release(&work);
    return status;
}
