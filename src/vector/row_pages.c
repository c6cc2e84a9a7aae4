#include "vector/row_pages.h"

static bool holds(const vb_page *page, int64_t row)
{
    return row >= page->first_row && row < page->first_row + (int64_t)page->column.length;
}

static vb_status read_missing(const vb_page **pages, vb_arena *scratch, const vb_view *view,
                              size_t column, const vb_neighbour *rows, size_t count,
                              vb_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (pages[i])
            continue;
        size_t file = vb_row_id_file(rows[i].id);
        VB_TRY(vb_file_page(&pages[i], scratch, &view->files[file], column,
                            vb_row_id_row(rows[i].id), error));
        for (size_t j = i + 1; j < count; j++) {
            if (vb_row_id_file(rows[j].id) == file && holds(pages[i], vb_row_id_row(rows[j].id)))
                pages[j] = pages[i];
        }
    }
    return VB_OK;
}

vb_status vb_row_pages(const vb_page **out, vb_arena *scratch, const vb_view *view, size_t column,
                       const vb_neighbour *rows, size_t count, vb_error *error)
{
    bool has_all = true;
    for (size_t i = 0; i < count; i++) {
        out[i] = vb_file_page_if_kept(&view->files[vb_row_id_file(rows[i].id)], column,
                                      vb_row_id_row(rows[i].id));
        __builtin_prefetch(out[i]);
        has_all &= out[i] != NULL;
    }
    return has_all ? VB_OK : read_missing(out, scratch, view, column, rows, count, error);
}
