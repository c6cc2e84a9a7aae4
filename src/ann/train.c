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
    vb_encoder *encoder;
    float *vector;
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

/* Fills a block for each VB_PANEL of the rows, and leaves the rows in the encoder. */
static void find_residuals(vb_residuals *out, const training *state, size_t first, size_t count)
{
    vb_encoder *encoder = state->encoder;
    encoder->projector.count = 0;
    for (size_t row = first; row < first + count; row++) {
        vb_sample_get(state->vector, state->sample, row);
        vb_projector_add(&encoder->projector, state->vector, NULL);
    }
    vb_encoder_assign(encoder);
    for (size_t row = 0; row < count; row += VB_PANEL)
        vb_encoder_subtract(out++, encoder, encoder->firsts + row, count - row);
}

static void measure_unseen(training *state, vb_residuals *blocks)
{
    vb_ann_model *model = &state->model;
    const vb_encoder *encoder = state->encoder;
    size_t count = state->unseen ? state->unseen : state->sample->count;
    find_residuals(blocks, state, state->sample->count - count, count);
    float losses[UNSEEN_ROWS];
    double distances = 0;
    for (size_t row = 0; row < UNSEEN_ROWS; row++)
        losses[row] = INFINITY;
    for (size_t row = 0; row < count; row++) {
        float length = blocks[row / VB_PANEL].lengths[row % VB_PANEL];
        uint32_t second;
        distances += hypotf(length, encoder->projector.tails[row]);
        losses[row] = vb_second_cell(&second, encoder, encoder->firsts[row], length, 4);
    }
    model->typical_distance = (float)VB_MAX(distances / (double)count, 0.01);
    model->second_loss = vb_value_at_rank(losses, count, (size_t)(SECOND_SHARE * (double)count));
    model->tail_affinity = model->metric == VB_METRIC_DOT ? 0 : TAIL_AFFINITY;
}

static vb_status train_codes(training *state, vb_error *error)
{
    vb_ann_model *model = &state->model;
    size_t count = VB_MIN(state->sample->count, CODEBOOK_ROWS);
    size_t block_count = vb_divide_up(count, VB_PANEL);
    size_t block_size = model->width * VB_PANEL;
    vb_residuals *blocks = vb_arena_alloc(&state->arena, block_count, sizeof *blocks);
    float *directions = vb_arena_alloc(&state->arena, block_count, block_size * sizeof(float));
    state->encoder = vb_encoder_new(&state->arena, model);
    state->vector = vb_arena_alloc(&state->arena, vb_padded(model->dimension), sizeof(float));
    VB_TRY_ALLOC(blocks && directions && state->encoder && state->vector &&
                     vb_model_init_codebook(model, &state->arena),
                 error);
    for (size_t block = 0; block < block_count; block++)
        blocks[block] = (vb_residuals){.directions = directions + block * block_size,
                                       .centroids = state->encoder->residuals.centroids};
    measure_unseen(state, blocks);
    for (size_t done = 0; done < count; done += VB_ASSIGN_ROWS)
        find_residuals(blocks + done / VB_PANEL, state, state->sample->count - count + done,
                       VB_MIN(count - done, VB_ASSIGN_ROWS));
    return vb_train_codebook(model, blocks, count, state->run, error);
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
