#include "ann/assign.h"

#include <math.h>

enum {
    CHOOSING_ROWS = 32, /* whose keys for all groups stay in the first cache */
};

bool vb_rough_cells_init(vb_rough_cells *cells, vb_arena *arena, size_t count, size_t groups,
                         size_t width)
{
    *cells = (vb_rough_cells){.group_count = groups,
                              .group_ends = VB_NEW_ARRAY(arena, uint32_t, groups),
                              .tried = groups};
    if (!cells->group_ends || !vb_rough_panels_init(&cells->centroids, arena, count, width) ||
        !vb_rough_panels_init(&cells->centres, arena, groups, width))
        return false;
    cells->group_ends[groups - 1] = (uint32_t)cells->centroids.count;
    for (size_t cell = count; cell % VB_PANEL; cell++)
        cells->centroids.biases[cell] = INFINITY;
    for (size_t group = 0; group < cells->centres.count * VB_PANEL; group++)
        cells->centres.biases[group] = INFINITY;
    return true;
}

bool vb_assigner_init(vb_assigner *assigner, vb_arena *arena, const vb_rough_cells *cells)
{
    *assigner = (vb_assigner){
        .cells = cells,
        .least = vb_arena_alloc(arena, VB_ASSIGN_ROWS, sizeof(vb_least)),
        .group_keys =
            vb_arena_zeroed(arena, cells->centres.count * VB_PANEL, CHOOSING_ROWS * sizeof(float)),
        .choices = vb_arena_alloc(arena, cells->tried, VB_ASSIGN_ROWS * sizeof(uint32_t)),
        .picks = vb_arena_alloc(arena, cells->tried, VB_ASSIGN_ROWS * sizeof(uint32_t)),
        .ends = vb_arena_alloc(arena, cells->group_count, sizeof(uint32_t)),
    };
    return assigner->least && assigner->group_keys && assigner->choices && assigner->picks &&
           assigner->ends;
}

static void choose_groups(vb_assigner *assigner, uint32_t *out, const vb_rough *rows, size_t count)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_rough_cells *cells = assigner->cells;
    size_t stride = cells->centres.count * VB_PANEL;
    if (cells->tried == cells->group_count) {
        for (size_t row = 0; row < count; row++)
            for (uint32_t group = 0; group < cells->tried; group++)
                *out++ = group;
        return;
    }
    kernels->multiply_rough(assigner->group_keys, stride, rows, count, &cells->centres);
    kernels->least_few(out, assigner->group_keys, stride, count, cells->tried);
    for (size_t at = 0; at < count * cells->tried; at++)
        out[at] = VB_MIN(out[at], (uint32_t)cells->group_count - 1);
}

void vb_sort_by_bucket(uint32_t *order, uint32_t *ends, size_t bucket_count,
                       const uint32_t *buckets, size_t count)
{
    memset(ends, 0, bucket_count * sizeof *ends);
    for (size_t at = 0; at < count; at++)
        ends[buckets[at]]++;
    for (uint32_t bucket = 0, start = 0; bucket < bucket_count; bucket++) {
        uint32_t size = ends[bucket];
        ends[bucket] = start;
        start += size;
    }
    for (size_t at = 0; at < count; at++)
        order[ends[buckets[at]]++] = (uint32_t)at;
}

const vb_least *vb_assign(vb_assigner *assigner, const vb_rough *rows, size_t count)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_rough_cells *cells = assigner->cells;
    for (size_t row = 0; row < count; row += CHOOSING_ROWS)
        choose_groups(assigner, assigner->choices + row * cells->tried, rows + row,
                      VB_MIN(count - row, CHOOSING_ROWS));
    vb_sort_by_bucket(assigner->picks, assigner->ends, cells->group_count, assigner->choices,
                      count * cells->tried);
    /* This divides exactly, as the positions are few. */
    double per_choice = 1 / (double)cells->tried;
    for (size_t at = 0; at < count * cells->tried; at++)
        assigner->picks[at] =
            (uint32_t)(int32_t)(((int32_t)assigner->picks[at] + 0.5) * per_choice);
    vb_least none = {0};
    for (size_t place = 0; place < VB_PANEL; place++)
        none.keys[place] = INFINITY;
    for (size_t row = 0; row < count; row++)
        assigner->least[row] = none;
    for (size_t group = 0, start = 0; group < cells->group_count; start = assigner->ends[group++])
        kernels->lower(assigner->least, rows, assigner->picks + start,
                       assigner->ends[group] - start, &cells->centroids,
                       group ? cells->group_ends[group - 1] : 0, cells->group_ends[group]);
    return assigner->least;
}
