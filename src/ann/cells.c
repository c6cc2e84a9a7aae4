#include "ann/cells.h"

#include <math.h>

#define FOUND_SHARE 0.95 /* of rows whose nearest cell is in a group that they try */

enum {
    GROUP_ROUNDS = 6,
    POINTS_PER_GROUP = 128,
    LOCAL_ROUNDS = 4,
    JOINT_ROUNDS = 2,
    UNSEEN_ROWS = 480,
};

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
    panels->scales[column] = -2 * step;
    panels->biases[column] = (float)square * step * step;
}

typedef struct hierarchy {
    vb_lloyd groups;
    vb_lloyd all;
    vb_rough *grouped_rows;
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
            size_t size = tree->groups.ends[group] - vb_lloyd_start(&tree->groups, group);
            double crowding = (double)size / (panels[group] + 0.5);
            best = crowding > most ? group : best;
            most = VB_MAX(most, crowding);
        }
        panels[best]++;
    }
    for (size_t group = 1; group < groups; group++)
        panels[group] += panels[group - 1];
}

static size_t first_cell(const vb_rough_cells *cells, size_t group)
{
    return group ? (size_t)cells->group_ends[group - 1] * VB_PANEL : 0;
}

static vb_status split_group(void *context, size_t group, size_t worker, vb_error *error)
{
    (void)worker;
    hierarchy *tree = context;
    vb_lloyd *all = &tree->all;
    size_t start = vb_lloyd_start(&tree->groups, group);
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
        memcpy(vb_lloyd_centroid(all, first + cell), local.centroids + cell * points.width,
               points.width * sizeof(float));
        all->clusters.handicaps[first + cell] = local.handicaps[cell];
        vb_lloyd_publish(all, first + cell);
    }
    vb_arena_release(&arena);
    return status;
}

static void centre_groups(hierarchy *tree)
{
    vb_lloyd *all = &tree->all;
    size_t width = all->points.width;
    for (size_t group = 0; group < all->cells.group_count; group++) {
        size_t first = first_cell(&all->cells, group);
        size_t end = first_cell(&all->cells, group + 1);
        float *centre = vb_lloyd_centroid(&tree->groups, group);
        memset(centre, 0, width * sizeof(float));
        for (size_t cell = first; cell < end; cell++)
            vb_kernels_in_use()->add_scaled(centre, vb_lloyd_centroid(all, cell),
                                            1 / (float)(end - first), width);
        vb_rough_panels_set_point(&all->cells.centres, group, centre, 0);
    }
}

/* Measures, on points that have moved no centroid, how many groups a row must try. */
static bool choose_tried(vb_rough_cells *cells, vb_arena *arena, vb_points unseen)
{
    size_t stride = cells->centres.count * VB_PANEL;
    float *keys = vb_arena_alloc(arena, unseen.count, stride * sizeof(float));
    size_t *found = VB_NEW_ARRAY(arena, size_t, stride + 1);
    vb_assigner assigner;
    cells->tried = cells->group_count;
    if (!keys || !found || !vb_assigner_init(&assigner, arena, cells))
        return false;
    const vb_least *least = vb_assign(&assigner, unseen.rows, unseen.count);
    vb_kernels_in_use()->multiply_rough(keys, stride, unseen.rows, unseen.count, &cells->centres);
    for (size_t row = 0; row < unseen.count; row++, keys += stride) {
        size_t cell = vb_nearest_cell(&least[row]);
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
    seen.count -= VB_MIN(points.count / 16, UNSEEN_ROWS);
    vb_points unseen = {points.rows + seen.count, points.count - seen.count, points.width};

    VB_TRY(vb_lloyd_run(&tree->groups, arena, seen, groups * POINTS_PER_GROUP, groups, GROUP_ROUNDS,
                        run, error));
    VB_TRY(vb_lloyd_assign(&tree->groups, run, error));
    tree->grouped_rows = vb_arena_alloc(arena, seen.count, sizeof(vb_rough));
    VB_TRY_ALLOC(tree->grouped_rows, error);
    for (size_t at = 0; at < seen.count; at++)
        tree->grouped_rows[at] = seen.rows[tree->groups.order[at]];

    VB_TRY_ALLOC(vb_lloyd_init(&tree->all, arena, seen, panels * VB_PANEL, groups), error);
    share_panels(tree);
    VB_TRY(vb_run_tasks(run, VB_TRAINING_STAGE, groups, split_group, tree, error));
    centre_groups(tree);

    VB_TRY_ALLOC(choose_tried(&tree->all.cells, arena, unseen) &&
                     vb_lloyd_hire(&tree->all, arena, run),
                 error);
    for (size_t round = 1; round <= JOINT_ROUNDS; round++) {
        VB_TRY(vb_lloyd_round(&tree->all, round == JOINT_ROUNDS, run, error));
        centre_groups(tree);
    }
    VB_TRY_ALLOC(choose_tried(&tree->all.cells, arena, unseen), error);
    return VB_OK;
}

static bool round_cells(vb_cells *out, vb_arena *arena, const hierarchy *tree)
{
    size_t width = tree->all.points.width;
    *out = (vb_cells){.count = tree->all.clusters.count,
                      .group_count = tree->all.cells.group_count,
                      .tried = tree->all.cells.tried};
    if (!vb_cells_init(out, arena, width))
        return false;
    memcpy(out->group_ends, tree->all.cells.group_ends, out->group_count * sizeof(uint32_t));
    for (size_t cell = 0; cell < out->count; cell++) {
        set_byte_column(&out->centroids, cell, vb_lloyd_centroid(&tree->all, cell), width);
        out->centroids.biases[cell] += tree->all.clusters.handicaps[cell];
    }
    for (size_t group = 0; group < out->group_count; group++)
        set_byte_column(&out->centres, group, vb_lloyd_centroid(&tree->groups, group), width);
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
