/* Medians and unit residuals keep outliers from steering anything. */
#include "ann/frame.h"

#include "ann/axes.h"
#include "ann/distance.h"

#define CODES_PER_FREEDOM 0.44 /* under two bits for each degree of freedom that residuals have */
#define AXES_PER_CODE 2.5

enum {
    TASK_ROWS = 256,
    PILOT_CLUSTERS = 128,
    PILOT_ROUNDS = 2,
    PILOT_ROWS = 128,
};

static float typical_offset(const vb_ann_model *model, const float *const *vectors, size_t count)
{
    float offsets[VB_MEDIAN_ROWS];
    size_t distinct = 0;
    for (size_t row = 0; row < count; row++) {
        double factor =
            model->metric == VB_METRIC_COSINE ? 1 / vb_length(vectors[row], model->dimension) : 1;
        double square = 0;
        for (size_t at = 0; at < model->dimension; at++) {
            double offset = vectors[row][at] * factor - model->origin[at];
            square += offset * offset;
        }
        if (square > 0)
            offsets[distinct++] = (float)VB_CLAMP(sqrt(square), 1e-37, 1e37);
    }
    return distinct ? vb_median(offsets, distinct) : 1;
}

static bool choose_origin(vb_ann_model *model, vb_arena *work, const vb_ann_sample *sample)
{
    size_t padded = vb_padded(model->dimension);
    size_t count = VB_MIN(sample->count, VB_MEDIAN_ROWS);
    float *values = vb_arena_alloc(work, count, padded * sizeof(float));
    if (!values)
        return false;
    const float *vectors[VB_MEDIAN_ROWS] = {0};
    for (size_t row = 0; row < count; row++) {
        vb_sample_get(values + row * padded, sample, count - 1 - row);
        vectors[row] = values + row * padded;
    }
    vb_median_point(model->origin, model->metric, model->dimension, vectors, count);
    model->scale = 1 / typical_offset(model, vectors, count);
    return true;
}

typedef struct placing {
    const vb_ann_model *model;
    const vb_ann_sample *sample;
    size_t count;
    vb_rough_matrix matrix;
    float *vectors; /* two for each worker */
} placing;

static vb_status place_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    placing *job = context;
    float *vector = job->vectors + 2 * worker * job->matrix.width;
    float *placed = vector + job->matrix.width;
    for (size_t row = VB_MIN((task + 1) * TASK_ROWS, job->count); row-- > task * TASK_ROWS;) {
        vb_sample_get(vector, job->sample, row);
        vb_place_row(placed, job->model, vector);
        vb_rough_matrix_set(&job->matrix, row, placed);
    }
    return VB_OK;
}

static vb_status place_rows(vb_points *out, vb_arena *work, const vb_ann_model *model,
                            const vb_ann_sample *sample, const vb_run *run, vb_error *error)
{
    size_t padded = vb_padded(model->dimension);
    placing job = {model, sample, VB_MIN(sample->count, VB_AXES_ROWS),
                   .vectors =
                       vb_arena_alloc(work, 2 * vb_run_threads(run), padded * sizeof(float))};
    VB_TRY_ALLOC(job.vectors && vb_rough_matrix_init(&job.matrix, work, job.count, padded), error);
    *out = (vb_points){job.matrix.rows, job.count, padded};
    return vb_run_tasks(run, VB_TRAINING_STAGE, vb_divide_up(job.count, TASK_ROWS), place_task,
                        &job, error);
}

/* Random directions in n dimensions have a mean squared cosine of 1 / n. */
static vb_status measure_freedom(double *out, vb_arena *work, vb_points points, const vb_run *run,
                                 vb_error *error)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t count = VB_MIN(points.count, PILOT_ROWS);
    size_t width = points.width;
    vb_clusters pilot;
    VB_TRY(vb_cluster(&pilot, work, points, VB_CLAMP(points.count / 32, 1, PILOT_CLUSTERS),
                      PILOT_ROUNDS, run, error));
    float *residuals = vb_arena_alloc(work, count, width * sizeof(float));
    VB_TRY_ALLOC(residuals, error);
    double sum = 0;
    double pairs = 0;
    for (size_t row = 0; row < count; row++) {
        size_t point = points.count - 1 - row;
        float *residual = residuals + row * width;
        vb_rough_get(residual, points.rows[point], width);
        kernels->add_scaled(residual, pilot.centroids + pilot.members[point] * width, -1, width);
        vb_make_unit(residual, width);
        for (const float *other = residuals; other < residual; other += width) {
            double cosine = kernels->dot(residual, other, width, other);
            sum += cosine * cosine;
            pairs++;
        }
    }
    *out = sum > 0 ? pairs / sum : INFINITY;
    return VB_OK;
}

static void choose_sizes(vb_ann_model *model, double freedom)
{
    size_t dimension = model->dimension;
    size_t wanted = (size_t)(CODES_PER_FREEDOM * VB_MIN(freedom, (double)dimension));
    /* Codes cost little beside an entry's other terms, until they are longer than those. */
    wanted = VB_CLAMP(wanted, VB_MIN(dimension, 3 * VB_CODE_GROUP), VB_MAX_CODES);
    model->codebook.codes = vb_round_up(wanted, VB_CODE_GROUP);
    size_t axes = (size_t)(AXES_PER_CODE * (double)model->codebook.codes);
    model->width = vb_round_up(axes * 5 >= dimension * 4 ? dimension : axes, VB_PANEL);
}

vb_status vb_train_frame(vb_points *out, vb_arena *work, vb_ann_model *model,
                         const vb_ann_sample *sample, const vb_run *run, vb_error *error)
{
    VB_TRY_ALLOC(choose_origin(model, work, sample), error);
    VB_TRY(place_rows(out, work, model, sample, run, error));
    double freedom;
    VB_TRY(measure_freedom(&freedom, work, *out, run, error));
    choose_sizes(model, freedom);
    return VB_OK;
}
