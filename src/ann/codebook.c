/* Reverse water-filling gives each axis the bits that its variance deserves, and each code takes a
 * run of axes worth four bits: one strong axis, or many weak ones. */
#include "ann/codebook.h"

#include <math.h>

#include "ann/kmeans.h"

enum {
    CODE_BITS = 4,
    ROUNDS = 12,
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
    const float *residuals;
    size_t count;
    float *sums; /* as the codebook's values */
} lesson;

static void move_codewords(const lesson *job, const vb_codebook *part)
{
    size_t width = job->model->width;
    uint32_t sizes[VB_CODE_GROUP][VB_CODEWORDS] = {{0}};
    for (size_t row = 0; row < job->count; row++) {
        const float *residual = job->residuals + row * width;
        uint8_t codes[VB_CODE_GROUP];
        vb_kernels_in_use()->encode(codes, part, residual, residual);
        for (size_t code = 0; code < VB_CODE_GROUP; code++) {
            vb_span span = part->spans[code];
            sizes[code][codes[code]]++;
            for (size_t axis = span.first; axis < (size_t)span.first + span.count; axis++)
                job->sums[axis * VB_CODEWORDS + codes[code]] += residual[axis];
        }
    }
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
    part.half_squares += group * VB_CODE_GROUP * VB_CODEWORDS;
    for (size_t round = 0; round < ROUNDS; round++) {
        vb_codebook_measure(&part);
        move_codewords(job, &part);
    }
    vb_codebook_measure(&part);
    return VB_OK;
}

vb_status vb_train_codebook(vb_ann_model *model, const float *residuals, size_t count,
                            const vb_run *run, vb_error *error)
{
    size_t width = model->width;
    for (size_t row = 0; row < count; row++)
        for (size_t axis = 0; axis < width; axis++)
            model->variances[axis] +=
                residuals[row * width + axis] * residuals[row * width + axis] / (float)count;
    choose_spans(model);
    for (size_t axis = 0; axis < width; axis++)
        for (size_t word = 0; word < VB_CODEWORDS; word++)
            model->codebook.values[axis * VB_CODEWORDS + word] =
                residuals[word * count / VB_CODEWORDS * width + axis];

    vb_arena work = {0};
    lesson job = {model, residuals, count, VB_NEW_ARRAY(&work, float, (width * VB_CODEWORDS))};
    VB_TRY_ALLOC(job.sums, error);
    vb_status status = vb_run_tasks(run, VB_TRAINING_STAGE, model->codebook.codes / VB_CODE_GROUP,
                                    train_group, &job, error);
    vb_arena_release(&work);
    return status;
}
