/* A row's projection is its anchor's plus that of its offset, whose bytes are multiplied as they
 * are kept. */
#include "ann/sample_projection.h"

#define LONGEST_STEP 1e9 /* placed, so that no product of an outlier overflows */

enum {
    TASK_ROWS = 480,
    ROWS_AT_ONCE = 24,
};

typedef struct projection {
    const vb_ann_model *model;
    const vb_ann_sample *sample;
    vb_rough_panels axes;
    float *anchors;  /* projected, end to end */
    float *products; /* for each thread */
    vb_rough_matrix out;
} projection;

static bool round_axes(projection *job, vb_arena *arena)
{
    const vb_ann_model *model = job->model;
    size_t padded = vb_padded(model->dimension);
    int8_t *bytes = VB_NEW_ARRAY(arena, int8_t, padded);
    float *axis = vb_arena_alloc(arena, padded, sizeof(float));
    if (!bytes || !axis || !vb_rough_panels_init(&job->axes, arena, model->width, model->dimension))
        return false;
    for (size_t at = 0; at < model->width; at++) {
        vb_panels_get_bytes(bytes, &model->axes, at, 2 * model->axes.pairs);
        vb_rough_get(axis, (vb_rough){.values = bytes, .factor = model->axes.scales[at]}, padded);
        vb_rough_panels_set(&job->axes, at, axis);
    }
    return true;
}

/* Under cosine an anchor lies inside the sphere, and must stay there. */
static bool project_anchors(projection *job, vb_arena *arena)
{
    vb_ann_model frame = *job->model;
    frame.metric = VB_METRIC_L2;
    size_t padded = vb_padded(frame.dimension);
    float *placed = vb_arena_alloc(arena, padded, sizeof(float));
    int16_t *values = vb_arena_alloc(arena, padded, sizeof(int16_t));
    job->anchors = vb_arena_alloc(arena, job->sample->anchors.count, frame.width * sizeof(float));
    if (!placed || !values || !job->anchors)
        return false;
    for (size_t at = 0; at < job->sample->anchors.count; at++) {
        vb_extent extent = vb_place_row(placed, &frame, job->sample->anchors.items[at]);
        vb_words words = vb_words_from(values, placed, padded, extent.square);
        vb_multiply(job->anchors + at * frame.width, frame.width, &words, 1, &frame.axes);
    }
    return true;
}

static void project_rows(projection *job, float *products, size_t first, size_t count)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_sampled *sampled = job->sample->rows + first;
    size_t width = job->model->width;
    vb_rough rows[ROWS_AT_ONCE];
    for (size_t row = 0; row < count; row++) {
        double step = (double)sampled[row].step * job->model->scale;
        rows[row] = (vb_rough){sampled[row].bytes, (float)VB_MIN(step, LONGEST_STEP),
                               .sum = kernels->sum_bytes(sampled[row].bytes, job->axes.quads)};
    }
    kernels->multiply_rough(products, width, rows, count, &job->axes);
    for (size_t row = 0; row < count; row++, products += width) {
        vb_sample_prefetch(job->sample, first + count + row);
        kernels->add_scaled(products, job->anchors + sampled[row].anchor * width, 1, width);
        vb_rough_matrix_set(&job->out, first + row, products);
    }
}

static vb_status project_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    projection *job = context;
    float *products = job->products + worker * ROWS_AT_ONCE * job->model->width;
    size_t end = VB_MIN((task + 1) * TASK_ROWS, job->sample->count);
    for (size_t first = task * TASK_ROWS; first < end; first += ROWS_AT_ONCE)
        project_rows(job, products, first, VB_MIN(end - first, ROWS_AT_ONCE));
    return VB_OK;
}

vb_status vb_project_sample(vb_points *out, vb_arena *arena, const vb_ann_model *model,
                            const vb_ann_sample *sample, const vb_run *run, vb_error *error)
{
    projection job = {.model = model,
                      .sample = sample,
                      .products = vb_arena_alloc(arena, vb_run_threads(run) * ROWS_AT_ONCE,
                                                 model->width * sizeof(float))};
    VB_TRY_ALLOC(job.products && round_axes(&job, arena) && project_anchors(&job, arena) &&
                     vb_rough_matrix_init(&job.out, arena, sample->count, model->width),
                 error);
    *out = (vb_points){job.out.rows, sample->count, model->width};
    return vb_run_tasks(run, VB_TRAINING_STAGE, vb_divide_up(sample->count, TASK_ROWS),
                        project_task, &job, error);
}
