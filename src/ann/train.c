/* Training: axes, then cells, then the codes of residuals. Each size comes from the sample. */
#include "ann/train.h"

#include <math.h>

#include "ann/axes.h"
#include "ann/cells.h"
#include "ann/codebook.h"
#include "ann/encode.h"
#include "ann/pool.h"
#include "base/random.h"

#define CELLS_PER_ROOT 4.0  /* of the number of rows */
#define SECOND_SHARE 0.5    /* of rows that join a second list */
#define TAIL_AFFINITY 0.25F /* neighbours agree a little in what the axes leave out */

enum {
    ROWS_PER_CELL = 64, /* in the sample */
    FEWEST_ROWS_PER_CELL = 12,
    FEWEST_ROWS = 256,
    UNSEEN_ROWS = VB_ASSIGN_ROWS,
    CODEBOOK_ROWS = 8 * VB_ASSIGN_ROWS,
};

typedef struct training {
    vb_arena arena;
    const vb_run *run;
    vb_ann_model model;
    const float **vectors; /* shuffled */
    size_t count;
    size_t unseen; /* the last rows, which move no centroid */
    vb_projector *projectors;
    vb_matrix projected;
    float *tails;
    vb_atlas atlas;
    vb_assigner assigner;
} training;

static size_t cells_for(uint64_t rows)
{
    double cells = VB_MIN(CELLS_PER_ROOT * sqrt((double)rows), (double)rows / 64);
    return (size_t)VB_CLAMP(cells, VB_PANEL, VB_MAX_CELLS);
}

size_t vb_sample_size(uint64_t rows, size_t dimension, uint64_t memory_limit)
{
    uint64_t row_size = dimension * sizeof(float) + VB_MIN(dimension, 1024) * sizeof(int16_t) + 96;
    uint64_t wanted = VB_MAX(ROWS_PER_CELL * cells_for(rows), CODEBOOK_ROWS);
    uint64_t fitting = VB_MAX(memory_limit / 2 / row_size, FEWEST_ROWS);
    return (size_t)VB_MIN(rows, VB_MIN(wanted, fitting));
}

static bool start(training *state, const vb_ann_sample *sample)
{
    size_t padded = vb_padded(sample->dimension);
    state->model = (vb_ann_model){
        .metric = sample->metric,
        .dimension = sample->dimension,
        .trained_rows = sample->total_rows,
        .origin = VB_NEW_ARRAY(&state->arena, float, padded),
        .zeros = VB_NEW_ARRAY(&state->arena, float, padded),
    };
    state->count = sample->count;
    state->unseen = VB_MIN(sample->count / 16, UNSEEN_ROWS);
    state->vectors = VB_NEW_ARRAY(&state->arena, const float *, sample->count);
    if (!state->model.origin || !state->model.zeros || !state->vectors)
        return false;
    vb_random random = {0};
    for (size_t row = 0; row < sample->count; row++) {
        size_t other = vb_random_below(&random, row + 1);
        state->vectors[row] = state->vectors[other];
        state->vectors[other] = sample->vectors + row * sample->dimension;
    }
    return true;
}

static vb_status project_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    training *state = context;
    size_t first = task * VB_ASSIGN_ROWS;
    vb_project(&state->projectors[worker], &state->projected, first, state->tails + first, NULL,
               state->vectors + first, VB_MIN(state->count - first, VB_ASSIGN_ROWS));
    return VB_OK;
}

static vb_status project_sample(training *state, vb_error *error)
{
    vb_arena *arena = &state->arena;
    size_t workers = vb_run_threads(state->run);

    state->projectors = VB_NEW_ARRAY(arena, vb_projector, workers);
    state->tails = vb_arena_alloc(arena, state->count, sizeof(float));
    VB_TRY_ALLOC(state->projectors && state->tails &&

                     vb_matrix_init(&state->projected, arena, state->count, state->model.width),
                 error);
    for (size_t worker = 0; worker < workers; worker++)
        VB_TRY_ALLOC(vb_projector_init(&state->projectors[worker], arena, &state->model), error);
    return vb_run_tasks(state->run, VB_TRAINING_STAGE, vb_divide_up(state->count, VB_ASSIGN_ROWS),
                        project_task, state, error);
}

static vb_status train_cells(training *state, vb_error *error)
{
    vb_ann_model *model = &state->model;
    vb_points points = {state->projected.rows, state->count - state->unseen, model->width};
    size_t count =
        VB_MIN(cells_for(model->trained_rows), vb_divide_up(points.count, FEWEST_ROWS_PER_CELL));
    VB_TRY(vb_cluster_cells(&model->cells, &state->arena, points, count, state->run, error));
    VB_TRY_ALLOC(vb_atlas_init(&state->atlas, &state->arena, model) &&
                     vb_assigner_init(&state->assigner, &state->arena, &model->cells),
                 error);
    return VB_OK;
}

static void find_residual(vb_residual *out, const training *state, size_t row,
                          const vb_least *least)
{
    vb_residual_from(out, &state->atlas, state->projected.rows[row],
                     least->columns[vb_least_place(least)]);
}

static vb_status train_codes(training *state, vb_error *error)
{
    vb_ann_model *model = &state->model;
    size_t count = VB_MIN(state->count, CODEBOOK_ROWS);
    float *residuals = vb_arena_alloc(&state->arena, count, model->width * sizeof(float));
    VB_TRY_ALLOC(residuals && vb_model_init_codebook(model, &state->arena), error);
    for (size_t done = 0; done < count; done += VB_ASSIGN_ROWS) {
        size_t first = state->count - count + done;
        size_t batch = VB_MIN(count - done, VB_ASSIGN_ROWS);
        const vb_least *least = vb_assign(&state->assigner, state->projected.rows + first, batch);
        for (size_t row = 0; row < batch; row++) {
            vb_residual residual;
            find_residual(&residual, state, first + row, &least[row]);
            memcpy(residuals + (done + row) * model->width, residual.direction,
                   model->width * sizeof(float));
        }
    }
    return vb_train_codebook(model, residuals, count, state->run, error);
}

static void measure_unseen(training *state)
{
    vb_ann_model *model = &state->model;
    size_t count = state->unseen ? state->unseen : state->count;
    size_t first = state->count - count;
    const vb_least *least = vb_assign(&state->assigner, state->projected.rows + first, count);
    float losses[UNSEEN_ROWS];
    double distances = 0;
    for (size_t row = 0; row < UNSEEN_ROWS; row++)
        losses[row] = INFINITY;
    for (size_t row = 0; row < count; row++) {
        vb_residual residual;
        uint32_t second;
        find_residual(&residual, state, first + row, &least[row]);
        distances += hypotf(residual.length, state->tails[first + row]);
        losses[row] = vb_second_cell(&second, &state->atlas, &least[row], &residual, 4);
    }
    model->typical_distance = (float)VB_MAX(distances / (double)count, 0.01);
    model->second_loss = vb_value_at_rank(losses, count, (size_t)(SECOND_SHARE * (double)count));
    model->tail_affinity = model->metric == VB_METRIC_DOT ? 0 : TAIL_AFFINITY;
}

static vb_status train(vb_buffer *out, training *state, const vb_ann_sample *sample,
                       vb_error *error)
{
    VB_TRY_ALLOC(start(state, sample), error);
    VB_TRY(vb_train_axes(&state->model, &state->arena, state->vectors, state->count, state->run,
                         error));
    VB_TRY(project_sample(state, error));
    VB_TRY(train_cells(state, error));
    VB_TRY(train_codes(state, error));
    measure_unseen(state);
    return vb_model_write(out, &state->model, error);
}

vb_status vb_train(vb_buffer *out, const vb_ann_sample *sample, const vb_run *run, vb_error *error)
{
    if (!sample->count || !sample->dimension || sample->dimension > VB_MAX_DIMENSION)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "an index needs at least one vector, of 1 to %d dimensions, to train on",
                       VB_MAX_DIMENSION);
    training state = {.run = run};
    vb_status status = train(out, &state, sample, error);
    vb_arena_release(&state.arena);
    return status;
}
