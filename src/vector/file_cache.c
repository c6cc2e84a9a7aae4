#include "vector/file_cache.h"

#include <stdlib.h>

#include "base/shared.h"
#include "iceberg/scan/file_reader.h"

enum {
    SPAN_BYTES = 4 << 20,
    UNMAPPED_PAGE_ROWS = 16384, /* where the reader has to fill in what the file lacks */
};

typedef struct loaded_page {
    vb_page page;
    vb_arena arena;
    size_t charge; /* to the budget */
    struct loaded_page *next_kept;
} loaded_page;

typedef _Atomic(loaded_page *) page_slot;

typedef struct cached_column {
    const vb_page_map *map; /* or NULL */
    page_slot *pages;
    page_slot *spans;
    size_t pages_per_span;
    size_t page_count;
    atomic_bool *span_was_read;
    int64_t rows;
    size_t dimension; /* 0 unless it is the searched column */
    vb_field field;
    vb_arena arena;
} cached_column;

struct vb_file_cache {
    vb_shared shared;
    _Atomic(cached_column *) *columns;
    size_t column_count;
    size_t searched;
    size_t dimension;
    vb_cache_budget *budget;
    _Atomic(loaded_page *) kept;
};

static void free_page(void *resource)
{
    loaded_page *page = resource;
    vb_arena_release(&page->arena);
    free(page);
}

static void free_column(cached_column *column)
{
    if (!column)
        return;
    free((void *)column->pages);
    vb_arena_release(&column->arena);
    free(column);
}

static void empty_cache(void *resource)
{
    vb_file_cache *cache = resource;
    for (loaded_page *page = cache->kept, *next; page; page = next) {
        next = page->next_kept;
        vb_cache_budget_return(cache->budget, page->charge);
        free_page(page);
    }
    for (size_t i = 0; i < cache->column_count; i++)
        free_column(cache->columns[i]);
    free((void *)cache->columns);
    vb_cache_budget_release(cache->budget);
}

vb_file_cache *vb_file_cache_new(const vb_schema *schema, const vb_vector_definition *definition,
                                 vb_cache_budget *budget)
{
    vb_file_cache *cache = VB_NEW_SHARED(vb_file_cache);
    if (!cache)
        return NULL;
    cache->columns = calloc(schema->root.child_count, sizeof *cache->columns);
    cache->column_count = cache->columns ? schema->root.child_count : 0;
    cache->searched = (size_t)(definition->field - schema->root.children);
    cache->dimension = definition->dimension;
    cache->budget = budget ? vb_cache_budget_retain(budget) : NULL;
    bool made = vb_arena_defer(&cache->shared.arena, empty_cache, cache) && cache->column_count;
    return vb_shared_if_ok(cache, made ? VB_OK : VB_NO_MEMORY);
}

static const vb_bytes *stored_map_of(const vb_listed_file *listed, int32_t field_id)
{
    for (size_t i = 0; listed && i < listed->page_maps.count; i++) {
        if (listed->page_maps.items[i].field_id == field_id)
            return &listed->page_maps.items[i].bytes;
    }
    return NULL;
}

static vb_status find_map(cached_column *column, vb_arena *scratch, const vb_cached_file *file,
                          vb_error *error)
{
    vb_page_map *map = NULL;
    const vb_bytes *stored = stored_map_of(file->listed, column->field.id);
    if (!stored ||
        vb_page_map_decode(&map, &column->arena, *stored, &column->field, error) != VB_OK ||
        vb_page_map_row_count(map) != column->rows) {
        vb_file_reader reader;
        VB_TRY(vb_file_reader_open(&reader, scratch, file->plan, file->planned, error));
        map = NULL;
        if (vb_file_reader_stores(&reader, &column->field))
            VB_TRY(vb_page_map_build(&map, &column->arena, reader.parquet, &column->field, error));
    }
    column->map = map;
    return VB_OK;
}

static vb_status fill_column(cached_column *column, vb_arena *scratch, const vb_cached_file *file,
                             size_t position, vb_error *error)
{
    const vb_field *field = &file->plan->schema->root.children[position];
    VB_TRY(vb_field_copy(&column->field, &column->arena, field, error));
    column->rows = file->planned->data->record_count;
    column->dimension = position == file->cache->searched ? file->cache->dimension : 0;
    VB_TRY(find_map(column, scratch, file, error));

    size_t rows = (size_t)column->rows;
    column->page_count =
        column->map ? vb_page_map_piece_count(column->map) : vb_divide_up(rows, UNMAPPED_PAGE_ROWS);
    size_t page_bytes = rows / VB_MAX(column->page_count, 1U) * column->dimension * sizeof(float);
    column->pages_per_span = VB_MAX(SPAN_BYTES / (page_bytes + 1), 1U);
    size_t spans = vb_divide_up(column->page_count, column->pages_per_span);
    /* Not from the arena, which would touch the slots that are never used. */
    column->pages = calloc(column->page_count + 1, sizeof(page_slot));
    column->spans = vb_arena_zeroed(&column->arena, spans, sizeof(page_slot));
    column->span_was_read = VB_NEW_ARRAY(&column->arena, atomic_bool, spans);
    VB_TRY_ALLOC(column->pages && column->spans && column->span_was_read, error);
    return VB_OK;
}

static cached_column *column_if_open(const vb_cached_file *file, size_t position)
{
    return atomic_load_explicit(&file->cache->columns[position], memory_order_acquire);
}

static vb_status open_column(cached_column **out, const vb_cached_file *file, size_t position,
                             vb_error *error)
{
    *out = column_if_open(file, position);
    if (*out)
        return VB_OK;
    cached_column *column = calloc(1, sizeof *column);
    VB_TRY_ALLOC(column, error);
    vb_arena scratch = {0};
    vb_status status = fill_column(column, &scratch, file, position, error);
    vb_arena_release(&scratch);
    if (status == VB_OK &&
        atomic_compare_exchange_strong(&file->cache->columns[position], out, column))
        *out = column;
    else
        free_column(column);
    return status;
}

static size_t page_of(const cached_column *column, int64_t row)
{
    return column->map ? vb_page_map_piece_of(column->map, row) : (size_t)row / UNMAPPED_PAGE_ROWS;
}

static vb_span_extent extent_of(const cached_column *column, size_t first_page, size_t pages)
{
    size_t end_page = VB_MIN(first_page + pages, column->page_count);
    int64_t first = column->map ? vb_page_map_first_row(column->map, first_page)
                                : (int64_t)first_page * UNMAPPED_PAGE_ROWS;
    int64_t end = column->map ? vb_page_map_first_row(column->map, end_page)
                              : VB_MIN((int64_t)end_page * UNMAPPED_PAGE_ROWS, column->rows);
    return (vb_span_extent){first, (size_t)(end - first), end_page - first_page};
}

static vb_status read_unmapped(loaded_page *out, vb_arena *scratch, const vb_cached_file *file,
                               cached_column *column, vb_span_extent extent, vb_error *error)
{
    int64_t *positions = vb_arena_alloc(scratch, extent.rows, sizeof *positions);
    VB_TRY_ALLOC(positions, error);
    for (size_t i = 0; i < extent.rows; i++)
        positions[i] = extent.first_row + (int64_t)i;
    const vb_field projection = {.name = "",
                                 .id = VB_NO_FIELD_ID,
                                 .required = true,
                                 .kind = VB_KIND_STRUCT,
                                 .children = &column->field,
                                 .child_count = 1};
    vb_file_reader reader;
    vb_column rows;
    VB_TRY(vb_file_reader_open(&reader, scratch, file->plan, file->planned, error));
    VB_TRY(vb_file_reader_take(&rows, &out->arena, &reader, &projection, positions, extent.rows,
                               error));
    out->page.column = rows.children[0];
    return VB_OK;
}

static vb_status read_page(loaded_page *out, vb_arena *scratch, const vb_cached_file *file,
                           cached_column *column, vb_span_extent extent, vb_error *error)
{
    vb_page *page = &out->page;
    page->first_row = extent.first_row;
    if (column->map) {
        vb_file *opened;
        VB_TRY(vb_data_file_open(&opened, scratch, file->plan->io, file->planned->data, error));
        VB_TRY(vb_page_map_read_rows(&page->column, &out->arena, column->map, opened,
                                     extent.first_row, extent.rows, error));
    } else {
        VB_TRY(read_unmapped(out, scratch, file, column, extent, error));
    }
    if (column->dimension)
        VB_TRY(vb_vectors_of(&page->vectors, &out->arena, &page->column, column->dimension, error));
    out->charge = sizeof *out + out->arena.held + vb_column_byte_size(&page->column);
    return VB_OK;
}

static bool keep(vb_file_cache *cache, page_slot *slot, loaded_page *page)
{
    if (!cache->budget || !vb_cache_budget_take(cache->budget, page->charge))
        return false;
    loaded_page *empty = NULL;
    if (!atomic_compare_exchange_strong(slot, &empty, page)) {
        vb_cache_budget_return(cache->budget, page->charge);
        return false;
    }
    page->next_kept = atomic_exchange(&cache->kept, page);
    return true;
}

/* Reads rows into `slot` if there is one and the budget allows, and else into `scratch`. */
static vb_status load(const vb_page **out, vb_arena *scratch, const vb_cached_file *file,
                      cached_column *column, vb_span_extent extent, page_slot *slot,
                      vb_error *error)
{
    loaded_page *page = calloc(1, sizeof *page);
    VB_TRY_ALLOC(page, error);
    vb_arena reading = {0};
    vb_status status = read_page(page, &reading, file, column, extent, error);
    vb_arena_release(&reading);
    if (status != VB_OK) {
        free_page(page);
        return status;
    }
    VB_TRY_ALLOC((slot && keep(file->cache, slot, page)) || vb_arena_defer(scratch, free_page, page),
                 error);
    *out = &page->page;
    return VB_OK;
}

static const vb_page *page_in(page_slot *slot)
{
    return (const vb_page *)atomic_load_explicit(slot, memory_order_acquire);
}

const vb_page *vb_file_page_if_kept(const vb_cached_file *file, size_t column, int64_t row)
{
    const cached_column *cached = column_if_open(file, column);
    if (!cached)
        return NULL;
    size_t page = page_of(cached, row);
    const vb_page *kept = page_in(&cached->pages[page]);
    return kept ? kept : page_in(&cached->spans[page / cached->pages_per_span]);
}

vb_status vb_file_page(const vb_page **out, vb_arena *scratch, const vb_cached_file *file,
                       size_t column, int64_t row, vb_error *error)
{
    *out = vb_file_page_if_kept(file, column, row);
    if (*out)
        return VB_OK;
    cached_column *cached;
    VB_TRY(open_column(&cached, file, column, error));
    size_t page = page_of(cached, row);
    return load(out, scratch, file, cached, extent_of(cached, page, 1), &cached->pages[page], error);
}

vb_status vb_file_span_count(size_t *out, const vb_cached_file *file, vb_error *error)
{
    cached_column *column;
    VB_TRY(open_column(&column, file, file->cache->searched, error));
    *out = vb_divide_up(column->page_count, column->pages_per_span);
    return VB_OK;
}

vb_span_extent vb_file_span_extent(const vb_cached_file *file, size_t span)
{
    const cached_column *column = column_if_open(file, file->cache->searched);
    return extent_of(column, span * column->pages_per_span, column->pages_per_span);
}

vb_status vb_file_span(const vb_page **out, vb_arena *scratch, const vb_cached_file *file,
                       size_t span, vb_error *error)
{
    cached_column *column = column_if_open(file, file->cache->searched);
    *out = page_in(&column->spans[span]);
    if (*out)
        return VB_OK;
    page_slot *slot =
        atomic_exchange(&column->span_was_read[span], true) ? &column->spans[span] : NULL;
    return load(out, scratch, file, column, vb_file_span_extent(file, span), slot, error);
}

vb_status vb_file_span_vectors(const float **out, vb_arena *scratch, const vb_cached_file *file,
                               size_t span, const int64_t *rows, size_t count, vb_error *error)
{
    const vb_page *page = NULL;
    if (2 * count > vb_file_span_extent(file, span).pages)
        VB_TRY(vb_file_span(&page, scratch, file, span, error));
    for (size_t i = 0; i < count; i++) {
        if (!page || rows[i] >= page->first_row + (int64_t)page->column.length)
            VB_TRY(vb_file_page(&page, scratch, file, file->cache->searched, rows[i], error));
        out[i] = vb_page_vector(page, rows[i]);
    }
    return VB_OK;
}

vb_status vb_file_page_map(const vb_page_map **out, const vb_cached_file *file, size_t column,
                           vb_error *error)
{
    cached_column *cached;
    VB_TRY(open_column(&cached, file, column, error));
    *out = cached->map;
    return VB_OK;
}
