#include "vector/span_rows.h"

static vb_status find_vectors(const float **out, vb_arena *scratch, vb_arena *reading,
                              const vb_cached_file *file, size_t span, const int64_t *rows,
                              size_t count, vb_error *error)
{
    size_t missing = 0;
    for (size_t i = 0; i < count; i++) {
        const vb_column_page *kept = vb_file_page_if_kept(file, VB_VECTORS, rows[i]);
        out[i] = kept ? vb_page_vector(kept, rows[i]) : NULL;
        missing += !kept;
    }
    if (missing == 0)
        return VB_OK;

    const vb_paged_column *paged;
    VB_TRY(vb_file_column(&paged, file, VB_VECTORS, error));
    const vb_column_page *page = NULL;
    vb_file *opened = NULL;
    if (2 * missing > vb_file_span_extent(file, span).pages) {
        VB_TRY(vb_file_span(&page, scratch, file, span, error));
    } else {
        vb_wave *wave = VB_NEW(reading, vb_wave);
        VB_TRY_ALLOC(wave, error);
        wave->arena = reading;
        for (size_t i = 0; i < count; i++) {
            if (!out[i])
                VB_TRY(vb_paged_column_plan(&opened, wave, paged, &file->source, rows[i], error));
        }
        VB_TRY(vb_wave_fetch(wave, error));
        if (opened)
            VB_TRY(vb_wave_view(&opened, wave, opened, error));
    }
    for (size_t i = 0; i < count; i++) {
        if (!page || rows[i] >= page->end_row)
            VB_TRY(vb_file_page(&page, scratch, file, opened, VB_VECTORS, rows[i], error));
        out[i] = vb_page_vector(page, rows[i]);
    }
    return VB_OK;
}

vb_status vb_file_span_vectors(const float **out, vb_arena *scratch, const vb_cached_file *file,
                               size_t span, const int64_t *rows, size_t count, vb_error *error)
{
    vb_arena reading = {0};
    vb_status status = find_vectors(out, scratch, &reading, file, span, rows, count, error);
    vb_arena_release(&reading);
    return status;
}
