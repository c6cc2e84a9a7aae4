/* A centroid is handicapped by half of its cluster's variance. Otherwise diffuse clusters, whose
 * means lie near everything, grow large and are probed by every query. On unit vectors this is, to
 * first order, spherical k-means. */
#include "ann/kmeans.h"

#include <math.h>

#include "ann/assign.h"
#include "base/random.h"

#define STAGE "training the index"
#define FOUND_SHARE 0.95 /* of rows whose nearest cell is in a group that they try */

#define HANDICAP 0.5F
enum {
    GROUP_ROUNDS = 6,
    POINTS_PER_GROUP = 128,
    LOCAL_ROUNDS = 4,
    JOINT_ROUNDS = 2,
    UPDATE_CLUSTERS = 32, /* in one task */
};

typedef struct lloyd {
    vb_points points;
    vb_clusters clusters;
    vb_cells cells; /* of words */
    vb_assigner *assigners;
    uint32_t *order; /* the points, cluster by cluster */
    uint32_t *ends;  /* of each cluster in `order` */
} lloyd;

static float square_of(const float *vector, size_t width)
{
    return vb_kernels_in_use()->dot(vector, vector, width, vector);
}

static float *centroid_of(const lloyd *state, size_t cluster)
{
    return state->clusters.centroids + cluster * state->points.width;
}

static void set_word_column(vb_panels *panels, size_t column, const float *vector, size_t width)
{
    vb_panels_set_words(panels, column, vector, width);
    vb_panels_measure_distance(panels, column, square_of(vector, width));
}

static void publish_centroid(lloyd *state, size_t cluster)
{
    set_word_column(&state->cells.centroids, cluster, centroid_of(state, cluster),
                    state->points.width);
    state->cells.centroids.biases[cluster] += state->clusters.handicaps[cluster];
}

/* The square is that of the rounded vector, which is the one that residuals start from. */
static void set_byte_column(vb_panels *panels, size_t column, const float *vector, size_t width)
{
    int8_t bytes[VB_MAX_WIDTH];
    vb_panels_set_bytes(panels, column, vector, width);
    vb_panels_get_bytes(bytes, panels, column, width);
    int32_t square = 0;
    for (size_t at = 0; at < width; at++)
        square += bytes[at] * bytes[at];
    float step = panels->scales[column];
    vb_panels_measure_distance(panels, column, (float)square * step * step);
}

static bool lloyd_init(lloyd *state, vb_arena *arena, vb_points points, size_t count, size_t groups)
{
    *state = (lloyd){
        .points = points,
        .clusters = {count, VB_NEW_ARRAY(arena, float, count *points.width),
                     VB_NEW_ARRAY(arena, float, count),
                     VB_NEW_ARRAY(arena, uint32_t, points.count)},
        .cells = {.count = vb_round_up(count, VB_PANEL), .group_count = groups, .tried = groups},

        .order = vb_arena_alloc(arena, points.count, sizeof(uint32_t)),
        .ends = vb_arena_alloc(arena, count, sizeof(uint32_t)),
    };
    if (!state->clusters.centroids || !state->clusters.members || !state->clusters.handicaps ||
        !state->order || !state->ends ||
        !vb_cells_init(&state->cells, arena, points.width, sizeof(int16_t)))
        return false;
    for (size_t unused = count; unused < state->cells.count; unused++)
        state->cells.centroids.biases[unused] = INFINITY;
    state->cells.group_ends[groups - 1] = (uint32_t)state->cells.centroids.count;
    return true;
}

static bool hire_assigners(lloyd *state, vb_arena *arena, const vb_run *run)
{
    size_t workers = vb_run_threads(run);
    state->assigners = VB_NEW_ARRAY(arena, vb_assigner, workers);
    for (size_t worker = 0; state->assigners && worker < workers; worker++)
        if (!vb_assigner_init(&state->assigners[worker], arena, &state->cells))
            return false;
    return state->assigners != NULL;
}

static vb_status assign_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)error;
    lloyd *state = context;
    size_t first = task * VB_ASSIGN_ROWS;
    size_t count = VB_MIN(state->points.count - first, VB_ASSIGN_ROWS);
    const vb_least *least = vb_assign(&state->assigners[worker], state->points.rows + first, count);
    for (size_t row = 0; row < count; row++)
        state->clusters.members[first + row] = least[row].columns[vb_least_place(&least[row])];
    return VB_OK;
}

static size_t start_of(const lloyd *state, size_t cluster)
{
    return cluster ? state->ends[cluster - 1] : 0;
}

static vb_status assign_points(lloyd *state, const vb_run *run, vb_error *error)
{
    size_t count = state->points.count;
    VB_TRY(
        vb_run_tasks(run, STAGE, vb_divide_up(count, VB_ASSIGN_ROWS), assign_task, state, error));
    vb_sort_by_bucket(state->order, state->ends, state->clusters.count, state->clusters.members,
                      count);
    return VB_OK;
}

/* A cluster that is left with one point or none starts again from a random one. */
static void move_centroid(lloyd *state, size_t cluster, bool restart)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_points *points = &state->points;
    float *centroid = centroid_of(state, cluster);
    size_t start = start_of(state, cluster);
    size_t size = state->ends[cluster] - start;
    memset(centroid, 0, points->width * sizeof(float));
    if (size == 0 || (size == 1 && restart)) {
        vb_random random = {start * state->clusters.count + cluster};
        size_t point = state->order[vb_random_below(&random, points->count)];
        kernels->add_words(centroid, points->rows[point], points->width);
        return;
    }
    float mean_square = 0;
    for (size_t at = start; at < start + size; at++) {
        vb_words row = points->rows[state->order[at]];
        float length = row.factor * VB_WORD_LENGTH;
        mean_square += length * length / (float)size;
        row.factor /= (float)size;
        kernels->add_words(centroid, row, points->width);
    }
    state->clusters.handicaps[cluster] =
        HANDICAP * VB_MAX(mean_square - square_of(centroid, points->width), 0);
}

typedef struct update {
    lloyd *state;
    bool restart;
} update;

static vb_status update_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker, (void)error;
    const update *job = context;
    lloyd *state = job->state;
    size_t end = VB_MIN((task + 1) * UPDATE_CLUSTERS, state->clusters.count);
    for (size_t cluster = task * UPDATE_CLUSTERS; cluster < end; cluster++) {
        move_centroid(state, cluster, job->restart);
        publish_centroid(state, cluster);
    }
    return VB_OK;
}

static vb_status run_round(lloyd *state, bool last, const vb_run *run, vb_error *error)
{
    VB_TRY(assign_points(state, run, error));
    update job = {state, !last};
    return vb_run_tasks(run, STAGE, vb_divide_up(state->clusters.count, UPDATE_CLUSTERS),
                        update_task, &job, error);
}

/* Starts from the first points, and runs the rounds on the first `used`. */
static vb_status cluster_flat(lloyd *state, vb_arena *arena, vb_points points, size_t used,
                              size_t count, size_t rounds, const vb_run *run, vb_error *error)
{
    VB_TRY_ALLOC(lloyd_init(state, arena, points, count, 1) && hire_assigners(state, arena, run),
                 error);
    for (size_t cluster = 0; cluster < count; cluster++) {
        vb_kernels_in_use()->add_words(centroid_of(state, cluster),
                                       points.rows[cluster % points.count], points.width);
        publish_centroid(state, cluster);
    }
    state->points.count = VB_MIN(used, points.count);
    for (size_t round = 1; round <= rounds; round++)
        VB_TRY(run_round(state, round == rounds, run, error));
    state->points.count = points.count;
    return VB_OK;
}

vb_status vb_cluster(vb_clusters *out, vb_arena *arena, vb_points points, size_t count,
                     size_t rounds, const vb_run *run, vb_error *error)
{
    lloyd state;
    VB_TRY(cluster_flat(&state, arena, points, points.count, count, rounds, run, error));
    *out = state.clusters;
    return VB_OK;
}

typedef struct hierarchy {
    lloyd groups;
    lloyd all;
    vb_words *grouped_rows;
} hierarchy;

/* Each group gets one panel, and the rest go one by one to the most crowded. */
static void share_panels(hierarchy *tree)
{
    size_t groups = tree->groups.clusters.count;
    uint32_t *panels = tree->all.cells.group_ends;
    for (size_t group = 0; group < groups; group++)
        panels[group] = 1;
    for (size_t given = groups; given < tree->all.cells.centroids.count; given++) {
        size_t best = 0;
        double most = 0;
        for (size_t group = 0; group < groups; group++) {
            size_t size = tree->groups.ends[group] - start_of(&tree->groups, group);
            double crowding = (double)size / (panels[group] + 0.5);
            best = crowding > most ? group : best;
            most = VB_MAX(most, crowding);
        }
        panels[best]++;
    }
    for (size_t group = 1; group < groups; group++)
        panels[group] += panels[group - 1];
}

static size_t first_cell(const vb_cells *cells, size_t group)
{
    return group ? (size_t)cells->group_ends[group - 1] * VB_PANEL : 0;
}

static vb_status split_group(void *context, size_t group, size_t worker, vb_error *error)
{
    (void)worker;
    hierarchy *tree = context;
    lloyd *all = &tree->all;
    size_t start = start_of(&tree->groups, group);
    vb_points points = {tree->grouped_rows + start, tree->groups.ends[group] - start,
                        all->points.width};
    if (points.count == 0)
        points = (vb_points){all->points.rows, 1, points.width};
    size_t first = first_cell(&all->cells, group);
    size_t count = first_cell(&all->cells, group + 1) - first;
    vb_arena arena = {0};
    vb_clusters local;
    vb_status status =
        vb_cluster(&local, &arena, points, count, LOCAL_ROUNDS, &(vb_run){.threads = 1}, error);
    for (size_t cell = 0; status == VB_OK && cell < count; cell++) {
        memcpy(centroid_of(all, first + cell), local.centroids + cell * points.width,
               points.width * sizeof(float));
        all->clusters.handicaps[first + cell] = local.handicaps[cell];
        publish_centroid(all, first + cell);
    }
    vb_arena_release(&arena);
    return status;
}

static void centre_groups(hierarchy *tree)
{
    lloyd *all = &tree->all;
    size_t width = all->points.width;
    for (size_t group = 0; group < all->cells.group_count; group++) {
        size_t first = first_cell(&all->cells, group);
        size_t end = first_cell(&all->cells, group + 1);
        float *centre = centroid_of(&tree->groups, group);
        memset(centre, 0, width * sizeof(float));
        for (size_t cell = first; cell < end; cell++)
            vb_kernels_in_use()->add_scaled(centre, centroid_of(all, cell),
                                            1 / (float)(end - first), width);
        set_word_column(&all->cells.centres, group, centre, width);
    }
}

/* Measures, on points that have moved no centroid, how many groups a row must try. */
static bool choose_tried(vb_cells *cells, vb_arena *arena, vb_points unseen)
{
    size_t stride = cells->centres.count * VB_PANEL;
    float *keys = vb_arena_alloc(arena, unseen.count, stride * sizeof(float));
    size_t *found = VB_NEW_ARRAY(arena, size_t, stride + 1);
    vb_assigner assigner;
    cells->tried = cells->group_count;
    if (!keys || !found || !vb_assigner_init(&assigner, arena, cells))
        return false;
    const vb_least *least = vb_assign(&assigner, unseen.rows, unseen.count);
    vb_multiply(keys, stride, unseen.rows, unseen.count, &cells->centres);
    for (size_t row = 0; row < unseen.count; row++, keys += stride) {
        size_t cell = least[row].columns[vb_least_place(&least[row])];
        size_t home = 0;
        while (first_cell(cells, home + 1) <= cell)
            home++;
        size_t nearer = 0;
        for (size_t group = 0; group < cells->group_count; group++)
            nearer += keys[group] < keys[home];
        found[nearer]++;
    }
    size_t tried = 0;
    for (size_t sum = 0; (double)sum < FOUND_SHARE * (double)unseen.count;)
        sum += found[tried++];
    cells->tried = VB_MIN(tried + 1, cells->group_count);
    return true;
}

static vb_status grow_hierarchy(hierarchy *tree, vb_arena *arena, vb_points points, size_t count,
                                const vb_run *run, vb_error *error)
{
    size_t panels = vb_divide_up(count, VB_PANEL);
    size_t groups = VB_CLAMP((size_t)(2 * sqrt((double)count)), 1, vb_divide_up(panels, 2));
    vb_points seen = points;
    seen.count -= VB_MIN(points.count / 16, VB_ASSIGN_ROWS);
    vb_points unseen = {points.rows + seen.count, points.count - seen.count, points.width};

    VB_TRY(cluster_flat(&tree->groups, arena, seen, groups * POINTS_PER_GROUP, groups, GROUP_ROUNDS,
                        run, error));
    VB_TRY(assign_points(&tree->groups, run, error));
    tree->grouped_rows = vb_arena_alloc(arena, seen.count, sizeof(vb_words));
    VB_TRY_ALLOC(tree->grouped_rows, error);
    for (size_t at = 0; at < seen.count; at++)
        tree->grouped_rows[at] = seen.rows[tree->groups.order[at]];

    VB_TRY_ALLOC(lloyd_init(&tree->all, arena, seen, panels * VB_PANEL, groups), error);
    share_panels(tree);
    VB_TRY(vb_run_tasks(run, STAGE, groups, split_group, tree, error));
    centre_groups(tree);

    VB_TRY_ALLOC(choose_tried(&tree->all.cells, arena, unseen) &&
                     hire_assigners(&tree->all, arena, run),
                 error);
    for (size_t round = 1; round <= JOINT_ROUNDS; round++) {
        VB_TRY(run_round(&tree->all, round == JOINT_ROUNDS, run, error));
        centre_groups(tree);
    }
    VB_TRY_ALLOC(choose_tried(&tree->all.cells, arena, unseen), error);
    return VB_OK;
}

static bool round_cells(vb_cells *out, vb_arena *arena, const hierarchy *tree)
{
    size_t width = tree->all.points.width;
    *out = tree->all.cells;
    if (!vb_cells_init(out, arena, width, sizeof(int8_t)))
        return false;
    memcpy(out->group_ends, tree->all.cells.group_ends, out->group_count * sizeof(uint32_t));
    for (size_t cell = 0; cell < out->count; cell++) {
        set_byte_column(&out->centroids, cell, centroid_of(&tree->all, cell), width);
        out->centroids.biases[cell] += tree->all.clusters.handicaps[cell];
    }
    for (size_t group = 0; group < out->group_count; group++)
        set_byte_column(&out->centres, group, centroid_of(&tree->groups, group), width);
    return true;
}

vb_status vb_cluster_cells(vb_cells *out, vb_arena *arena, vb_points points, size_t count,
                           const vb_run *run, vb_error *error)
{
    vb_arena work = {0};
    hierarchy tree;
    vb_status status = grow_hierarchy(&tree, &work, points, count, run, error);
    if (status == VB_OK && !round_cells(out, arena, &tree))
        status = VB_FAIL_MEMORY(error);
    vb_arena_release(&work);
    return status;
}
