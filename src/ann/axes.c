/* The axes are principal components, by orthogonal iteration on the rows themselves, so that no
 * matrix is dimension by dimension. The rows are made unit, so that outliers steer nothing. */
#include "ann/axes.h"

#include "base/random.h"

enum {
    ITERATIONS = 3,
    TASK_AXES = 16,
};

/* For one thread at a time. */
typedef struct workshop {
    float *floats;          /* TASK_AXES by the greater of the rows' number and their length */
    vb_rough_matrix axes;   /* TASK_AXES of them */
    vb_rough_matrix scores; /* the rows' coordinates on each of those */
} workshop;

typedef struct iteration {
    vb_points rows;
    size_t dimension;
    size_t count; /* of axes; any more that the model has stay zero */
    float *axes;  /* each as long as a row */
    vb_rough_panels by_row;
    vb_rough_panels by_dimension;
    float *weights; /* that make each row's bytes unit */
    workshop *workshops;
    vb_random random;
} iteration;

static bool iteration_init(iteration *state, vb_arena *work, size_t workers)
{
    size_t length = state->rows.width;
    size_t depth = vb_round_up(state->rows.count, VB_PANEL);
    state->axes = VB_NEW_ARRAY(work, float, (state->count * length));
    state->weights = vb_arena_alloc(work, depth, sizeof(float));
    state->workshops = VB_NEW_ARRAY(work, workshop, workers);
    bool made = state->axes && state->weights && state->workshops &&
                vb_rough_panels_init(&state->by_row, work, depth, length) &&
                vb_rough_panels_init(&state->by_dimension, work, length, depth);
    for (workshop *own = state->workshops; made && own < state->workshops + workers; own++) {
        own->floats = vb_arena_alloc(work, VB_MAX(depth, length), TASK_AXES * sizeof(float));
        made = own->floats && vb_rough_matrix_init(&own->axes, work, TASK_AXES, length) &&
               vb_rough_matrix_init(&own->scores, work, TASK_AXES, depth);
    }
    return made;
}

static vb_status lay_out_rows(void *context, size_t panel, size_t worker, vb_error *error)
{
    (void)error;
    iteration *state = context;
    float *vector = state->workshops[worker].floats;
    size_t end = VB_MIN((panel + 1) * VB_PANEL, state->rows.count);
    for (size_t row = panel * VB_PANEL; row < end; row++) {
        vb_rough_get(vector, state->rows.rows[row], state->rows.width);
        float length = sqrtf(vb_rough_panels_set(&state->by_row, row, vector));
        state->by_row.scales[row] *= vb_factor_for(length, 1);
        state->weights[row] = vb_factor_for(length, state->rows.rows[row].factor);
    }
    return VB_OK;
}

static vb_status lay_out_dimensions(void *context, size_t panel, size_t worker, vb_error *error)
{
    (void)error;
    iteration *state = context;
    size_t depth = state->by_row.count * VB_PANEL;
    size_t count = state->rows.count;
    float *column = state->workshops[worker].floats;
    memset(column + count, 0, (depth - count) * sizeof *column);
    int8_t strip[VB_PANEL][VB_AXES_ROWS + VB_CACHE_LINE];
    for (size_t row = 0; row < count; row++) {
        const int8_t *values = state->rows.rows[row].values + panel * VB_PANEL;
        for (size_t at = 0; at < VB_PANEL; at++)
            strip[at][row] = values[at];
    }
    for (size_t at = 0; at < VB_PANEL; at++) {
        for (size_t row = 0; row < count; row++)
            column[row] = (float)strip[at][row] * state->weights[row];
        vb_rough_panels_set(&state->by_dimension, panel * VB_PANEL + at, column);
    }
    return VB_OK;
}

/* Multiplies some axes by the rows' covariance. */
static vb_status stretch_axes(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    const vb_kernels *kernels = vb_kernels_in_use();
    const iteration *state = context;
    workshop *own = &state->workshops[worker];
    size_t length = state->rows.width;
    size_t depth = own->scores.width;
    size_t count = VB_MIN(state->count - task * TASK_AXES, TASK_AXES);
    float *axes = state->axes + task * TASK_AXES * length;
    for (size_t axis = 0; axis < count; axis++)
        vb_rough_matrix_set(&own->axes, axis, axes + axis * length);
    kernels->multiply_rough(own->floats, depth, own->axes.rows, count, &state->by_row);
    for (size_t axis = 0; axis < count; axis++)
        vb_rough_matrix_set(&own->scores, axis, own->floats + axis * depth);
    kernels->multiply_rough(axes, length, own->scores.rows, count, &state->by_dimension);
    return VB_OK;
}

static void randomise(float *axis, iteration *state)
{
    for (size_t place = 0; place < state->dimension; place++)
        axis[place] = (float)vb_random_unit(&state->random) - 0.5F;
}

/* The products are taken a few at a time, so that they need not wait for one another. */
static void remove_earlier_axes(float *axis, const iteration *state)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    size_t length = state->rows.width;
    for (const float *first = state->axes; first < axis; first += TASK_AXES * length) {
        size_t count = VB_MIN((size_t)(axis - first) / length, TASK_AXES);
        float products[TASK_AXES];
        for (size_t at = 0; at < count; at++)
            products[at] = kernels->dot(axis, first + at * length, length, axis);
        for (size_t at = 0; at < count; at++)
            kernels->add_scaled(axis, first + at * length, -products[at], length);
    }
}

/* Gram-Schmidt. An axis that the rows do not fill gets a random direction. */
static void orthonormalise(iteration *state)
{
    size_t length = state->rows.width;
    for (float *axis = state->axes; axis < state->axes + state->count * length; axis += length) {
        float kept = vb_make_unit(axis, length);
        /* What is left after much has cancelled is inexact, so it goes round again. */
        for (size_t pass = 0; pass == 0 || (kept < 0.05F && pass < 4); pass++) {
            if (kept < (pass ? 1e-5F : VB_SHORTEST))
                randomise(axis, state);
            remove_earlier_axes(axis, state);
            kept = vb_make_unit(axis, length);
        }
    }
}

vb_status vb_train_axes(vb_ann_model *model, vb_arena *work, vb_points rows, const vb_run *run,
                        vb_error *error)
{
    iteration state = {.rows = rows,
                       .dimension = model->dimension,
                       .count = VB_MIN(model->width, model->dimension)};
    VB_TRY_ALLOC(iteration_init(&state, work, vb_run_threads(run)), error);
    VB_TRY(vb_run_tasks(run, VB_TRAINING_STAGE, state.by_row.count, lay_out_rows, &state, error));
    VB_TRY(vb_run_tasks(run, VB_TRAINING_STAGE, state.by_dimension.count, lay_out_dimensions,
                        &state, error));
    for (size_t axis = 0; axis < state.count; axis++)
        randomise(state.axes + axis * rows.width, &state);
    for (size_t round = 0; round < ITERATIONS; round++) {
        VB_TRY(vb_run_tasks(run, VB_TRAINING_STAGE, vb_divide_up(state.count, TASK_AXES),
                            stretch_axes, &state, error));
        orthonormalise(&state);
    }
    for (size_t axis = 0; axis < state.count; axis++)
        vb_panels_set_bytes(&model->axes, axis, state.axes + axis * rows.width, model->dimension);
    return VB_OK;
}
