#include "vector/row_pages.h"

enum {
    VALUES_FOR_A_THREAD = 1 << 18, /* about one page of another engine's vectors */
};

/* The rows whose pages are missing. */
typedef struct misses {
    const vb_view *view;
    size_t column;
    const vb_neighbour *rows;
    size_t count;
    size_t places[VB_ROWS_AT_A_TIME]; /* among the caller's rows */
    size_t file_of[VB_ROWS_AT_A_TIME];
    size_t file_count;
    const vb_cached_file *files[VB_ROWS_AT_A_TIME];
    const vb_paged_column *columns[VB_ROWS_AT_A_TIME];
    vb_file *opened[VB_ROWS_AT_A_TIME];
    size_t page_of[VB_ROWS_AT_A_TIME];
    size_t page_count;
    size_t firsts[VB_ROWS_AT_A_TIME]; /* the first miss of each page */
    const vb_column_page *pages[VB_ROWS_AT_A_TIME];
    vb_arena scratches[VB_ROWS_AT_A_TIME]; /* one for each worker */
} misses;

static int64_t row_of(const misses *self, size_t miss)
{
    return vb_row_id_row(self->rows[self->places[miss]].id);
}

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

static vb_status fetch(misses *self, vb_wave *wave, vb_error *error)
{
    /* A column that no segment maps costs a footer, so the files are opened side by side. */
    const vb_run run = {.threads = self->view->is_remote ? VB_REMOTE_THREADS : 1};
    VB_TRY(vb_run_tasks(&run, "opening files", self->file_count, open_column, self, error));
    for (size_t i = 0; i < self->count; i++) {
        size_t file = self->file_of[i];
        VB_TRY(vb_paged_column_plan(&self->opened[file], wave, self->columns[file],
                                    &self->files[file]->source, row_of(self, i), error));
    }
    VB_TRY(vb_wave_fetch(wave, error));
    for (size_t file = 0; file < self->file_count; file++) {
        if (self->opened[file])
            VB_TRY(vb_wave_view(&self->opened[file], wave, self->opened[file], error));
    }
    return VB_OK;
}

/* Leaves one miss for each page in `firsts`. Returns the rows of those pages. */
static size_t list_pages(misses *self)
{
    size_t pages[VB_ROWS_AT_A_TIME] = {0};
    size_t rows = 0;
    for (size_t i = 0; i < self->count; i++) {
        const vb_paged_column *column = self->columns[self->file_of[i]];
        size_t page = vb_paged_column_page_of(column, row_of(self, i));
        size_t found = 0;
        while (found < self->page_count &&
               (pages[found] != page || self->file_of[self->firsts[found]] != self->file_of[i]))
            found++;
        self->page_of[i] = found;
        if (found < self->page_count)
            continue;
        pages[found] = page;
        self->firsts[self->page_count++] = i;
        rows += vb_paged_column_extent(column, page, 1).rows;
    }
    return rows;
}

static vb_status decode_page(void *context, size_t page, size_t worker, vb_error *error)
{
    misses *self = context;
    size_t file = self->file_of[self->firsts[page]];
    return vb_file_page(&self->pages[page], &self->scratches[worker], self->files[file],
                        self->opened[file], self->column, row_of(self, self->firsts[page]), error);
}

static vb_status decode(const vb_column_page **pages, vb_arena *scratch, misses *self,
                        size_t threads, vb_error *error)
{
    size_t values = list_pages(self) * self->view->definition.dimension;
    threads = VB_CLAMP(values / VALUES_FOR_A_THREAD, 1U, VB_MIN(threads, self->page_count));
    vb_status status = vb_run_tasks(&(vb_run){.threads = (int)threads}, "decoding pages",
                                    self->page_count, decode_page, self, error);
    for (size_t i = 0; i < threads; i++)
        vb_arena_absorb(scratch, &self->scratches[i]);
    for (size_t i = 0; i < self->count; i++)
        pages[self->places[i]] = self->pages[self->page_of[i]];
    return status;
}

static vb_status read_missing(const vb_column_page **pages, vb_arena *scratch, const vb_view *view,
                              size_t column, const vb_neighbour *rows, size_t count,
                              const vb_run *run, vb_error *error)
{
    misses self = {.view = view, .column = column, .rows = rows};
    for (size_t i = 0; i < count; i++) {
        if (!pages[i])
            add_miss(&self, i, &view->files[vb_row_id_file(rows[i].id)]);
    }
    vb_arena reading = {0};
    vb_wave wave = {.arena = &reading};
    vb_status status = fetch(&self, &wave, error);
    if (status == VB_OK)
        status = decode(pages, scratch, &self, run ? vb_run_threads(run) : 1, error);
    vb_arena_release(&reading);
    return status;
}

vb_status vb_row_pages(const vb_column_page **out, vb_arena *scratch, const vb_view *view,
                       size_t column, const vb_neighbour *rows, size_t count, const vb_run *run,
                       vb_error *error)
{
    bool has_all = true;
    for (size_t i = 0; i < count; i++) {
        out[i] = vb_file_page_if_kept(&view->files[vb_row_id_file(rows[i].id)], column,
                                      vb_row_id_row(rows[i].id));
        __builtin_prefetch(out[i]);
        has_all &= out[i] != NULL;
    }
    return has_all ? VB_OK : read_missing(out, scratch, view, column, rows, count, run, error);
}
