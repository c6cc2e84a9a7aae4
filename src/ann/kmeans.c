/* A centroid is handicapped by half of its cluster's variance. Otherwise diffuse clusters, whose
 * means lie near everything, grow large and are probed by every query. On unit vectors this is, to
 * first order, spherical k-means. */
#include "ann/kmeans.h"

#include <math.h>

#include "base/random.h"

#define HANDICAP 0.5F
enum {
    UPDATE_CLUSTERS = 8, /* in one task */
    LOOK_AHEAD = 8,
};

void vb_lloyd_publish(vb_lloyd *state, size_t cluster)
{
    vb_rough_panels_set_point(&state->cells.centroids, cluster, vb_lloyd_centroid(state, cluster),
                              state->clusters.handicaps[cluster]);
}

bool vb_lloyd_init(vb_lloyd *state, vb_arena *arena, vb_points points, size_t count, size_t groups)
{
    *state = (vb_lloyd){
        .points = points,
        .clusters = {count, VB_NEW_ARRAY(arena, float, (count * points.width)),
                     VB_NEW_ARRAY(arena, float, count),
                     VB_NEW_ARRAY(arena, uint32_t, points.count)},
        .order = vb_arena_alloc(arena, points.count, sizeof(uint32_t)),
        .ends = vb_arena_alloc(arena, count, sizeof(uint32_t)),
    };
    return state->clusters.centroids && state->clusters.members && state->clusters.handicaps &&
           state->order && state->ends &&
           vb_rough_cells_init(&state->cells, arena, count, groups, points.width);
}

bool vb_lloyd_hire(vb_lloyd *state, vb_arena *arena, const vb_run *run)
{
    size_t workers = vb_run_threads(run);
    state->assigners = VB_NEW_ARRAY(arena, vb_assigner, workers);
    for (size_t worker = 0; state->assigners && worker < workers; worker++)
        if (!vb_assigner_init(&state->assigners[worker], arena, &state->cells))
            return false;
    return state->assigners != NULL;
}

/* Groups share a task's rows out, so they need many. Otherwise small tasks keep threads level. */
static size_t task_rows(const vb_lloyd *state)
{
    return state->cells.group_count > 1 ? VB_ASSIGN_ROWS : VB_ASSIGN_ROWS / 4;
}

static vb_status assign_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    vb_lloyd *state = context;
    size_t first = task * task_rows(state);
    size_t count = VB_MIN(state->points.count - first, task_rows(state));
    const vb_least *least = vb_assign(&state->assigners[worker], state->points.rows + first, count);
    for (size_t row = 0; row < count; row++)
        state->clusters.members[first + row] = vb_nearest_cell(&least[row]);
    return VB_OK;
}

vb_status vb_lloyd_assign(vb_lloyd *state, const vb_run *run, vb_error *error)
{
    size_t count = state->points.count;
    VB_TRY(vb_run_tasks(run, VB_TRAINING_STAGE, vb_divide_up(count, task_rows(state)), assign_task,
                        state, error));
    vb_sort_by_bucket(state->order, state->ends, state->clusters.count, state->clusters.members,
                      count);
    return VB_OK;
}

/* A cluster that is left with one point or none starts again from a random one. */
static void move_centroid(vb_lloyd *state, size_t cluster, bool restart)
{
    const vb_points *points = &state->points;
    float *centroid = vb_lloyd_centroid(state, cluster);
    size_t start = vb_lloyd_start(state, cluster);
    size_t size = state->ends[cluster] - start;
    if (size == 0 || (size == 1 && restart)) {
        vb_random random = {start * state->clusters.count + cluster};
        size_t point = state->order[vb_random_below(&random, points->count)];
        vb_rough_get(centroid, points->rows[point], points->width);
        return;
    }
    memset(centroid, 0, points->width * sizeof(float));
    float weight = 1 / (float)size;
    float mean_square = 0;
    for (size_t at = start; at < start + size; at++) {
        __builtin_prefetch(
            &points->rows[state->order[VB_MIN(at + 2 * LOOK_AHEAD, points->count - 1)]]);
        vb_rough_prefetch(points->rows[state->order[VB_MIN(at + LOOK_AHEAD, points->count - 1)]],
                          points->width);
        vb_rough row = points->rows[state->order[at]];
        mean_square += row.square * weight;
        vb_rough_add(centroid, row, weight, points->width);
    }
    state->clusters.handicaps[cluster] =
        HANDICAP * VB_MAX(mean_square - vb_square(centroid, points->width), 0);
}

typedef struct update {
    vb_lloyd *state;
    bool restart;
} update;

static vb_status update_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const update *job = context;
    vb_lloyd *state = job->state;
    size_t end = VB_MIN((task + 1) * UPDATE_CLUSTERS, state->clusters.count);
    for (size_t cluster = task * UPDATE_CLUSTERS; cluster < end; cluster++) {
        move_centroid(state, cluster, job->restart);
        vb_lloyd_publish(state, cluster);
    }
    return VB_OK;
}

vb_status vb_lloyd_round(vb_lloyd *state, bool last, const vb_run *run, vb_error *error)
{
    VB_TRY(vb_lloyd_assign(state, run, error));
    update job = {state, !last};
    return vb_run_tasks(run, VB_TRAINING_STAGE,
                        vb_divide_up(state->clusters.count, UPDATE_CLUSTERS), update_task, &job,
                        error);
}

vb_status vb_lloyd_run(vb_lloyd *state, vb_arena *arena, vb_points points, size_t used,
                       size_t count, size_t rounds, const vb_run *run, vb_error *error)
{
    VB_TRY_ALLOC(vb_lloyd_init(state, arena, points, count, 1) && vb_lloyd_hire(state, arena, run),
                 error);
    for (size_t cluster = 0; cluster < count; cluster++) {
        vb_rough_get(vb_lloyd_centroid(state, cluster), points.rows[cluster % points.count],
                     points.width);
        vb_lloyd_publish(state, cluster);
    }
    state->points.count = VB_MIN(used, points.count);
    for (size_t round = 1; round <= rounds; round++)
        VB_TRY(vb_lloyd_round(state, round == rounds, run, error));
    state->points.count = points.count;
    return VB_OK;
}

vb_status vb_cluster(vb_clusters *out, vb_arena *arena, vb_points points, size_t count,
                     size_t rounds, const vb_run *run, vb_error *error)
{
    vb_lloyd state;
    VB_TRY(vb_lloyd_run(&state, arena, points, points.count, count, rounds, run, error));
    *out = state.clusters;
    return VB_OK;
}
