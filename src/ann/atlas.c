#include "ann/atlas.h"

/* Copies a stored point to `bytes` and to a rough column, and returns its handicap. */
static float take_point(vb_rough_panels *out, int8_t *bytes, const vb_panels *stored, size_t column,
                        size_t width)
{
    _Alignas(VB_CACHE_LINE) float point[VB_MAX_WIDTH];
    vb_panels_get_bytes(bytes, stored, column, width);
    vb_rough_get(point, (vb_rough){.values = bytes, .factor = stored->scales[column] / -2}, width);
    float handicap = stored->biases[column] - vb_square(point, width);
    vb_rough_panels_set_point(out, column, point, handicap);
    return handicap;
}

static bool fill(vb_atlas *atlas, const vb_ann_model *model)
{
    vb_arena *arena = &atlas->shared.arena;
    const vb_cells *stored = &model->cells;
    size_t padded = vb_padded(model->width);
    atlas->model = model;
    atlas->centroids = vb_arena_zeroed(arena, stored->count, padded);
    atlas->handicaps = vb_arena_alloc(arena, stored->count, sizeof(float));
    vb_rough_cells *cells = &atlas->cells;
    if (!atlas->centroids || !atlas->handicaps ||
        !vb_rough_cells_init(cells, arena, stored->count, stored->group_count, model->width))
        return false;
    cells->tried = stored->tried;
    memcpy(cells->group_ends, stored->group_ends, stored->group_count * sizeof(uint32_t));
    for (size_t cell = 0; cell < stored->count; cell++)
        atlas->handicaps[cell] = take_point(&cells->centroids, atlas->centroids + cell * padded,
                                            &stored->centroids, cell, model->width);
    int8_t bytes[VB_MAX_WIDTH];
    for (size_t group = 0; group < stored->group_count; group++)
        take_point(&cells->centres, bytes, &stored->centres, group, model->width);
    return true;
}

const vb_atlas *vb_atlas_of(const vb_ann_model *model)
{
    const void *first = atomic_load(model->atlas);
    if (first)
        return first;
    vb_atlas *atlas = VB_NEW_SHARED(vb_atlas);
    if (atlas && fill(atlas, model) && atomic_compare_exchange_strong(model->atlas, &first, atlas))
        return atlas;
    vb_shared_release(atlas);
    return first;
}
