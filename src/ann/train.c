/* Training: axes, then cells, then the codes of residuals. Each size comes from the sample. */
#include "ann/train.h"

#include "ann/axes.h"
#include "ann/cells.h"
#include "ann/codebook.h"
#include "ann/encode.h"
#include "ann/frame.h"
#include "ann/pool.h"
#include "ann/sample_projection.h"

#define CELLS_PER_ROOT 4.0  /* of the number of rows */
#define SECOND_SHARE 0.5    /* of rows that join a second list */
#define TAIL_AFFINITY 0.25F /* neighbours agree a little in what the axes leave out */

enum {
    ROWS_PER_CELL = 64, /* in the sample */
    FEWEST_ROWS_PER_CELL = 12,
    FEWEST_ROWS = 256,
    UNSEEN_ROWS = 480,
    CODEBOOK_ROWS = 8 * UNSEEN_ROWS,
};

typedef struct training {
    vb_arena arena;
    const vb_ann_sample *sample;
    const vb_run *run;
    vb_ann_model model;
    size_t unseen; /* the last rows, which move no centroid */
    vb_residuals *residuals;
    size_t residual_count;
    vb_encoder **encoders; /* these two have an item for each worker */
    float *vectors;
} training;

static size_t cells_for(uint64_t rows)
{
    double cells = VB_MIN(CELLS_PER_ROOT * sqrt((double)rows), (double)rows / 64);
    return (size_t)VB_CLAMP(cells, VB_PANEL, VB_MAX_CELLS);
}

size_t vb_sample_size(uint64_t rows, size_t dimension, uint64_t memory_limit)
{
    uint64_t row_size = vb_padded(dimension) + VB_MIN(vb_padded(dimension), 1024) + 128;
    uint64_t wanted = VB_MAX(ROWS_PER_CELL * cells_for(rows), CODEBOOK_ROWS);
    uint64_t fitting = VB_MAX(memory_limit / 2 / row_size, FEWEST_ROWS);
    return (size_t)VB_MIN(rows, VB_MIN(wanted, fitting));
}

static vb_status train_axes(training *state, vb_arena *work, vb_error *error)
{
    vb_ann_model *model = &state->model;
    VB_TRY_ALLOC(vb_model_init_frame(model, &state->arena), error);
    vb_points placed;
    VB_TRY(vb_train_frame(&placed, work, model, state->sample, state->run, error));
    VB_TRY_ALLOC(vb_model_init_axes(model, &state->arena), error);
    return vb_train_axes(model, work, placed, state->run, error);
}

static vb_status train_cells(training *state, vb_error *error)
{
    vb_ann_model *model = &state->model;
    vb_points points;
    VB_TRY(vb_project_sample(&points, &state->arena, model, state->sample, state->run, error));
    points.count -= state->unseen;
    size_t count =
        VB_MIN(cells_for(model->trained_rows), vb_divide_up(points.count, FEWEST_ROWS_PER_CELL));
    return vb_cluster_cells(&model->cells, &state->arena, points, count, state->run, error);
}

static void measure_unseen(training *state, const vb_encoder *encoder, size_t count)
{
    vb_ann_model *model = &state->model;
    float losses[UNSEEN_ROWS];
    double distances = 0;
    for (size_t row = 0; row < UNSEEN_ROWS; row++)
        losses[row] = INFINITY;
    for (size_t row = 0; row < count; row++) {
        float length = state->residuals[row / VB_PANEL].lengths[row % VB_PANEL];
        uint32_t second;
        distances += hypotf(length, encoder->projector.tails[row]);
        losses[row] = vb_second_cell(&second, encoder, encoder->firsts[row], length, 4);
    }
    model->typical_distance = (float)VB_MAX(distances / (double)count, 0.01);
    model->second_loss = vb_value_at_rank(losses, count, (size_t)(SECOND_SHARE * (double)count));
    model->tail_affinity = model->metric == VB_METRIC_DOT ? 0 : TAIL_AFFINITY;
}

/* Residuals are counted from the end of the sample, so the first task has the unseen rows. */
static vb_status find_residuals(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    training *state = context;
    vb_encoder *encoder = state->encoders[worker];
    float *vector = state->vectors + worker * vb_padded(state->model.dimension);
    size_t first = task * UNSEEN_ROWS;
    size_t count = VB_MIN(state->residual_count - first, UNSEEN_ROWS);
    encoder->projector.count = 0;
    for (size_t row = first; row < first + count; row++) {
        vb_sample_get(vector, state->sample, state->sample->count - 1 - row);
        vb_projector_add(&encoder->projector, vector, NULL);
    }
    vb_encoder_assign(encoder);
    for (size_t row = 0; row < count; row += VB_PANEL) {
        vb_residuals *block = &state->residuals[(first + row) / VB_PANEL];
        block->centroids = encoder->residuals.centroids;
        vb_encoder_subtract(block, encoder, encoder->firsts + row, count - row);
    }
    if (task == 0)
        measure_unseen(state, encoder, state->unseen ? state->unseen : count);
    return VB_OK;
}

static bool make_room_for_residuals(training *state, size_t workers)
{
    vb_arena *arena = &state->arena;
    size_t blocks = vb_divide_up(state->residual_count, VB_PANEL);
    size_t block_size = state->model.width * VB_PANEL;
    float *directions = vb_arena_alloc(arena, blocks, block_size * sizeof(float));
    state->residuals = vb_arena_alloc(arena, blocks, sizeof(vb_residuals));
    state->encoders = VB_NEW_ARRAY(arena, vb_encoder *, workers);
    state->vectors =
        vb_arena_alloc(arena, workers, vb_padded(state->model.dimension) * sizeof(float));
    bool made = directions && state->residuals && state->encoders && state->vectors;
    for (size_t block = 0; made && block < blocks; block++)
        state->residuals[block].directions = directions + block * block_size;
    for (size_t worker = 0; made && worker < workers; worker++) {
        state->encoders[worker] = vb_encoder_new(arena, &state->model);
        made = state->encoders[worker] != NULL;
    }
    return made;
}

static vb_status train_codes(training *state, vb_error *error)
{
    state->residual_count = VB_MIN(state->sample->count, CODEBOOK_ROWS);
    size_t tasks = vb_divide_up(state->residual_count, UNSEEN_ROWS);
    VB_TRY_ALLOC(make_room_for_residuals(state, VB_MIN(vb_run_threads(state->run), tasks)) &&
                     vb_model_init_codebook(&state->model, &state->arena),
                 error);
    VB_TRY(vb_run_tasks(state->run, VB_TRAINING_STAGE, tasks, find_residuals, state, error));
    return vb_train_codebook(&state->model, state->residuals, state->residual_count, state->run,
                             error);
}

static vb_status train(vb_buffer *out, training *state, vb_error *error)
{
    vb_arena work = {0};
    vb_status status = train_axes(state, &work, error);
    vb_arena_release(&work);
    VB_TRY(status);
    VB_TRY(train_cells(state, error));
    VB_TRY(train_codes(state, error));
    return vb_model_write(out, &state->model, error);
}

vb_status vb_train(vb_buffer *out, const vb_ann_sample *sample, uint64_t rows, const vb_run *run,
                   vb_error *error)
{
    if (!sample->count || !sample->dimension || sample->dimension > VB_MAX_DIMENSION)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "an index needs at least one vector, of 1 to %d dimensions, to train on",
                       VB_MAX_DIMENSION);
    training state = {
        .sample = sample,
        .run = run,
        .model = {.metric = sample->metric, .dimension = sample->dimension, .trained_rows = rows},
        .unseen = VB_MIN(sample->count / 16, UNSEEN_ROWS),
    };
    vb_status status = train(out, &state, error);
    vb_arena_release(&state.arena);
    return status;
}
