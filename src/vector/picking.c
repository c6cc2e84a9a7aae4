#include "vector/picking.h"

#include "vector/span_rows.h"

size_t vb_count_in_scope(const vb_view *view, const vb_scope *scope, vb_span_place place)
{
    const uint8_t *bits = scope->files[place.file].bits;
    vb_page_run extent = vb_file_span_extent(&view->files[place.file], place.span);
    return bits ? vb_bits_count(bits, (size_t)extent.first_row, extent.rows) : extent.rows;
}

vb_status vb_pick_vectors(vb_picked *out, vb_arena *scratch, const vb_view *view,
                          const vb_scope *scope, vb_span_place place, const vb_column_page *whole,
                          vb_error *error)
{
    const vb_cached_file *file = &view->files[place.file];
    const uint8_t *bits = scope->files[place.file].bits;
    vb_page_run extent = vb_file_span_extent(file, place.span);
    size_t count = vb_count_in_scope(view, scope, place);
    int64_t *rows = vb_arena_alloc(scratch, count, sizeof *rows);
    *out = (vb_picked){.vectors = vb_arena_alloc(scratch, count, sizeof(const float *)),
                       .ids = vb_arena_alloc(scratch, count, sizeof(uint64_t))};
    VB_TRY_ALLOC(rows && out->vectors && out->ids, error);
    size_t end = (size_t)extent.first_row + extent.rows;
    for (size_t i = 0, row = (size_t)extent.first_row; i < count; i++, row++) {
        row = bits ? vb_bits_next(bits, row, end) : row;
        rows[i] = (int64_t)row;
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
