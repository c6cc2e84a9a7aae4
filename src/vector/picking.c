#include "vector/picking.h"

#include "vector/span_rows.h"

vb_status vb_pick_vectors(vb_picked *out, vb_arena *scratch, const vb_view *view,
                          const vb_scope *scope, vb_span_place place, const vb_column_page *whole,
                          vb_error *error)
{
    const vb_cached_file *file = &view->files[place.file];
    const uint8_t *bits = scope->files[place.file].bits;
    vb_page_run extent = vb_file_span_extent(file, place.span);
    uint32_t *places = vb_arena_alloc(scratch, bits ? extent.rows : 0, sizeof *places);
    VB_TRY_ALLOC(places, error);
    size_t count =
        bits ? vb_bits_list(places, bits, (size_t)extent.first_row, extent.rows) : extent.rows;
    int64_t *rows = vb_arena_alloc(scratch, count, sizeof *rows);
    *out = (vb_picked){.vectors = vb_arena_alloc(scratch, count, sizeof(const float *)),
                       .ids = vb_arena_alloc(scratch, count, sizeof(uint64_t))};
    VB_TRY_ALLOC(rows && out->vectors && out->ids, error);
    for (size_t i = 0; i < count; i++) {
        rows[i] = extent.first_row + (int64_t)(bits ? places[i] : i);
        out->vectors[i] = whole ? vb_page_vector(whole, rows[i]) : NULL;
    }
    if (!whole)
        VB_TRY(vb_file_span_vectors(out->vectors, scratch, file, place.span, rows, count, error));
    for (size_t i = 0; i < count; i++) {
        out->ids[out->count] = vb_row_id(place.file, rows[i]);
        out->vectors[out->count] = out->vectors[i];
        out->count += out->vectors[i] != NULL;
    }
    return VB_OK;
}
