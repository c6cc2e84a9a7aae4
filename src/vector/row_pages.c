#include "vector/row_pages.h"

/* The rows whose pages are missing. */
typedef struct misses {
    const vb_view *view;
    size_t column;
    size_t count;
    size_t places[VB_ROWS_AT_A_TIME]; /* among the caller's rows */
    size_t file_of[VB_ROWS_AT_A_TIME];
    size_t file_count;
    const vb_cached_file *files[VB_ROWS_AT_A_TIME];
    const vb_paged_column *columns[VB_ROWS_AT_A_TIME];
    vb_file *opened[VB_ROWS_AT_A_TIME];
} misses;

static void add_miss(misses *self, size_t place, const vb_cached_file *file)
{
    size_t found = 0;
    while (found < self->file_count && self->files[found] != file)
        found++;
    self->files[found] = file;
    self->file_count += found == self->file_count;
    self->places[self->count] = place;
    self->file_of[self->count++] = found;
}

static vb_status open_column(void *context, size_t file, size_t worker, vb_error *error)
{
    (void)worker;
    misses *self = context;
    return vb_file_column(&self->columns[file], self->files[file], self->column, error);
}

static vb_status fetch(misses *self, vb_wave *wave, const vb_neighbour *rows, vb_error *error)
{
    /* A column that no segment maps costs a footer, so the files are opened side by side. */
    const vb_run run = {.threads = self->view->is_remote ? VB_REMOTE_THREADS : 1};
    VB_TRY(vb_run_tasks(&run, "opening files", self->file_count, open_column, self, error));
    for (size_t i = 0; i < self->count; i++) {
        size_t file = self->file_of[i];
        VB_TRY(vb_paged_column_plan(&self->opened[file], wave, self->columns[file],
                                    &self->files[file]->source,
                                    vb_row_id_row(rows[self->places[i]].id), error));
    }
    VB_TRY(vb_wave_fetch(wave, error));
    for (size_t file = 0; file < self->file_count; file++) {
        if (self->opened[file])
            VB_TRY(vb_wave_view(&self->opened[file], wave, self->opened[file], error));
    }
    return VB_OK;
}

static vb_status decode(const vb_page **pages, vb_arena *scratch, const misses *self,
                        const vb_neighbour *rows, vb_error *error)
{
    for (size_t i = 0; i < self->count; i++) {
        size_t place = self->places[i];
        size_t file = self->file_of[i];
        int64_t row = vb_row_id_row(rows[place].id);
        for (size_t j = 0; j < i && !pages[place]; j++) {
            const vb_page *earlier = pages[self->places[j]];
            if (self->file_of[j] == file && row >= earlier->first_row && row < earlier->end_row)
                pages[place] = earlier;
        }
        if (!pages[place])
            VB_TRY(vb_file_page(&pages[place], scratch, self->files[file], self->opened[file],
                                self->column, row, error));
    }
    return VB_OK;
}

static vb_status read_missing(const vb_page **pages, vb_arena *scratch, const vb_view *view,
                              size_t column, const vb_neighbour *rows, size_t count,
                              vb_error *error)
{
    misses self = {.view = view, .column = column};
    for (size_t i = 0; i < count; i++) {
        if (!pages[i])
            add_miss(&self, i, &view->files[vb_row_id_file(rows[i].id)]);
    }
    vb_arena reading = {0};
    vb_wave wave = {.arena = &reading};
    vb_status status = fetch(&self, &wave, rows, error);
    if (status == VB_OK)
        status = decode(pages, scratch, &self, rows, error);
    vb_arena_release(&reading);
    return status;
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
