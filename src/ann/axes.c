/* The axes are principal components, by orthogonal iteration on the rows themselves, so that no
 * matrix is dimension by dimension. Medians and unit rows keep outliers from steering anything. */
#include "ann/axes.h"

#include <math.h>

#include "ann/distance.h"
#include "ann/pool.h"
#include "base/random.h"

#define CODES_PER_FREEDOM 0.44 /* under two bits for each degree of freedom that residuals have */
#define AXES_PER_CODE 2.5

enum {
    MEDIAN_ROWS = 256,
    PILOT_CLUSTERS = 128,
    PILOT_ROWS = 128,
    SAMPLE_ROWS = 4096,
    ITERATIONS = 3,
    TASK_ROWS = 96,
};

static float median(float *values, size_t count)
{
    for (size_t at = count; at % VB_PANEL; at++)
        values[at] = INFINITY;
    return vb_value_at_rank(values, count, count / 2);
}

static void choose_frame(vb_ann_model *model, const float *const *vectors, size_t count)
{
    double factors[MEDIAN_ROWS];
    float values[MEDIAN_ROWS];
    for (size_t row = 0; row < count; row++)
        factors[row] =
            model->metric == VB_METRIC_COSINE ? 1 / vb_length(vectors[row], model->dimension) : 1;
    for (size_t at = 0; at < model->dimension; at++) {
        for (size_t row = 0; row < count; row++)
            values[row] = (float)(vectors[row][at] * factors[row]);
        model->origin[at] = median(values, count);
    }
    size_t distinct = 0;
    for (size_t row = 0; row < count; row++) {
        double square = 0;
        for (size_t at = 0; at < model->dimension; at++) {
            double offset = vectors[row][at] * factors[row] - model->origin[at];
            square += offset * offset;
        }
        if (square > 0)
            values[distinct++] = (float)VB_CLAMP(sqrt(square), 1e-37, 1e37);
    }
    model->scale = distinct ? 1 / median(values, distinct) : 1;
}

static bool place_rows(vb_points *out, vb_arena *work, const vb_ann_model *model,
                       const float *const *vectors, size_t count)
{
    size_t padded = vb_padded(model->dimension);
    float *placed = vb_arena_alloc(work, padded, sizeof(float));
    vb_matrix matrix;
    if (!placed || !vb_matrix_init(&matrix, work, count, padded))
        return false;
    for (size_t row = 0; row < count; row++) {
        vb_place_row(placed, model, vectors[row]);
        vb_matrix_set(&matrix, row, placed);
    }
    *out = (vb_points){matrix.rows, count, padded};
    return true;
}

/* Returns the length that it had. */
static float make_unit(float *vector, size_t count)
{
    float length = sqrtf(vb_square(vector, count));
    float factor = length > 1e-17F ? 1 / length : 0;
    for (size_t at = 0; at < count; at++)
        vector[at] *= factor;
    return length;
}

/* Random directions in n dimensions have a mean squared cosine of 1 / n. */
static vb_status measure_freedom(double *out, vb_arena *work, vb_points points, const vb_run *run,
                                 vb_error *error)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t count = VB_MIN(points.count, PILOT_ROWS);
    size_t width = points.width;
    vb_clusters pilot;
    VB_TRY(vb_cluster(&pilot, work, points, VB_CLAMP(points.count / 32, 1, PILOT_CLUSTERS), 2, run,
                      error));
    float *residuals = VB_NEW_ARRAY(work, float, (count * width));
    VB_TRY_ALLOC(residuals, error);
    double sum = 0;
    double pairs = 0;
    for (size_t row = 0; row < count; row++) {
        size_t point = points.count - 1 - row;
        float *residual = residuals + row * width;
        kernels->add_words(residual, points.rows[point], width);
        kernels->add_scaled(residual, pilot.centroids + pilot.members[point] * width, -1, width);
        make_unit(residual, width);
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

typedef struct product {
    float *out;
    const vb_words *rows;
    size_t count;
    const vb_panels *panels;
} product;

static vb_status multiply_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const product *job = context;
    size_t first = task * TASK_ROWS;
    size_t stride = job->panels->count * VB_PANEL;
    vb_multiply(job->out + first * stride, stride, job->rows + first,
                VB_MIN(job->count - first, TASK_ROWS), job->panels);
    return VB_OK;
}

static vb_status multiply_all(product job, const vb_run *run, vb_error *error)
{
    return vb_run_tasks(run, VB_TRAINING_STAGE, vb_divide_up(job.count, TASK_ROWS), multiply_task,
                        &job, error);
}

/* `out` gets `columns` rows that are `stride` apart. */
static void transpose(float *out, size_t stride, const float *in, size_t rows, size_t columns)
{
    for (size_t first = 0; first < rows; first += VB_PANEL)
        for (size_t column = 0; column < columns; column++)
            for (size_t row = first; row < VB_MIN(first + VB_PANEL, rows); row++)
                out[column * stride + row] = in[row * columns + column];
}

typedef struct iteration {
    size_t dimension;
    size_t width;
    vb_points rows;
    vb_matrix columns; /* the rows, transposed */
    float *axes;       /* each as long as a row */
    float *products;
    float *scores; /* the rows' coordinates, an axis at a time */
    vb_panels axis_panels;
    vb_panels score_panels;
    vb_random random;
} iteration;

/* Gram-Schmidt. An axis that the rows do not fill gets a random direction. */
static void orthonormalise(iteration *state)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t length = state->rows.width;
    for (size_t at = 0; at < VB_MIN(state->width, state->dimension); at++) {
        float *axis = state->axes + at * length;
        float kept = make_unit(axis, length);
        /* What is left after much has cancelled is inexact, so it goes round again. */
        for (size_t pass = 0; pass == 0 || (kept < 0.5F && pass < 4); pass++) {
            bool spent = kept < (pass ? 1e-5F : 1e-17F);
            for (size_t place = 0; spent && place < state->dimension; place++)
                axis[place] = (float)vb_random_unit(&state->random) - 0.5F;
            for (const float *other = state->axes; other < axis; other += length)
                kernels->add_scaled(axis, other, -kernels->dot(axis, other, length, other), length);
            kept = make_unit(axis, length);
        }
    }
}

static bool iteration_init(iteration *state, vb_arena *work, const vb_ann_model *model,
                           vb_points rows)
{
    size_t depth = vb_padded(rows.count);
    size_t width = model->width;
    *state = (iteration){
        .dimension = model->dimension,
        .width = width,
        .rows = rows,
        .axes = VB_NEW_ARRAY(work, float, (width * rows.width)),
        .products = vb_arena_alloc(work, VB_MAX(depth, rows.width), width * sizeof(float)),
        .scores = VB_NEW_ARRAY(work, float, (width * depth)),
    };
    if (!state->axes || !state->products || !state->scores ||
        !vb_matrix_init(&state->columns, work, rows.width, depth) ||
        !vb_panels_init(&state->axis_panels, work, width, rows.width, sizeof(int16_t)) ||
        !vb_panels_init(&state->score_panels, work, width, depth, sizeof(int16_t)))
        return false;
    for (size_t first = 0; first < model->dimension; first += VB_PANEL) {
        for (size_t row = 0; row < rows.count; row++)
            for (size_t at = 0; at < VB_PANEL; at++)
                state->scores[at * depth + row] = rows.rows[row].values[first + at];
        for (size_t at = 0; at < VB_PANEL; at++)
            vb_matrix_set(&state->columns, first + at, state->scores + at * depth);
    }
    return true;
}

static vb_status iterate(iteration *state, const vb_run *run, vb_error *error)
{
    size_t length = state->rows.width;
    size_t depth = state->columns.width;
    for (size_t axis = 0; axis < state->width; axis++)
        vb_panels_set_words(&state->axis_panels, axis, state->axes + axis * length, length);
    VB_TRY(multiply_all(
        (product){state->products, state->rows.rows, state->rows.count, &state->axis_panels}, run,
        error));
    transpose(state->scores, depth, state->products, state->rows.count, state->width);
    for (size_t axis = 0; axis < state->width; axis++)
        vb_panels_set_words(&state->score_panels, axis, state->scores + axis * depth, depth);
    VB_TRY(multiply_all(
        (product){state->products, state->columns.rows, state->dimension, &state->score_panels},
        run, error));
    transpose(state->axes, length, state->products, state->dimension, state->width);
    orthonormalise(state);
    return VB_OK;
}

static vb_status train(vb_ann_model *model, vb_arena *arena, vb_arena *work,
                       const float *const *vectors, size_t count, const vb_run *run,
                       vb_error *error)
{
    vb_points rows;
    choose_frame(model, vectors, VB_MIN(count, MEDIAN_ROWS));
    VB_TRY_ALLOC(place_rows(&rows, work, model, vectors, VB_MIN(count, SAMPLE_ROWS)), error);
    double freedom;
    VB_TRY(measure_freedom(&freedom, work, rows, run, error));
    choose_sizes(model, freedom);

    for (size_t row = 0; row < rows.count; row++)
        rows.rows[row].factor = 1.0F / VB_WORD_LENGTH;
    iteration state;
    VB_TRY_ALLOC(iteration_init(&state, work, model, rows) && vb_model_init_axes(model, arena),
                 error);
    orthonormalise(&state);
    for (size_t round = 0; round < ITERATIONS; round++)
        VB_TRY(iterate(&state, run, error));
    for (size_t axis = 0; axis < model->width; axis++)
        vb_panels_set_bytes(&model->axes, axis, state.axes + axis * rows.width, model->dimension);
    return VB_OK;
}

vb_status vb_train_axes(vb_ann_model *model, vb_arena *arena, const float *const *vectors,
                        size_t count, const vb_run *run, vb_error *error)
{
    vb_arena work = {0};
    vb_status status = train(model, arena, &work, vectors, count, run, error);
    vb_arena_release(&work);
    return status;
}
