#include "vector/file_cache.h"

#include <stdlib.h>

#include "ann/slab.h"
#include "base/shared.h"

enum {
    LARGEST_SPAN = (4 << 20) - (64 << 10), /* so that one fits in two huge pages */
    SMALLEST_SPAN = 128 << 10,
    MEMORY_FOR_A_SPAN = 64, /* times its size, as each thread decodes and copies several */
    PAGE_HEADER_SIZE = 64,
};

_Static_assert(offsetof(vb_column_page, vectors) + sizeof(vb_vectors) <= PAGE_HEADER_SIZE,
               "it fits");

typedef _Atomic(const vb_column_page *) page_slot;

/* A page with the memory that it was decoded into. */
typedef struct decoded_page {
    vb_column_page page;
    vb_arena arena;
    size_t charge; /* to the budget */
    struct decoded_page *next_kept;
} decoded_page;

typedef struct cached_column {
    page_slot *pages;
    vb_paged_column paged;
    /* The rest are only for the vectors. */
    size_t pages_per_span;
    page_slot *spans;
    atomic_bool *span_was_read;
    _Atomic(const vb_sketch *) *sketches; /* of the spans */
    vb_slab *slab;
    vb_arena arena;
} cached_column;

typedef struct column_slots {
    _Atomic(cached_column *) paged;
    _Atomic(const vb_filter_column *) whole;
    atomic_int times_filtered;
} column_slots;

struct vb_file_cache {
    vb_shared shared;
    size_t column_count;
    size_t searched;
    size_t dimension;
    size_t span_bytes;
    vb_cache_budget *budget;
    _Atomic(decoded_page *) kept;
    column_slots columns[]; /* the vectors, then the schema's */
};

static void free_page(void *resource)
{
    decoded_page *page = resource;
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
    for (decoded_page *page = cache->kept, *next; page; page = next) {
        next = page->next_kept;
        vb_cache_budget_return(cache->budget, page->charge);
        free_page(page);
    }
    for (size_t i = 0; i < cache->column_count; i++) {
        free_column(cache->columns[i].paged);
        vb_shared_release(cache->columns[i].whole);
    }
    vb_cache_budget_release(cache->budget);
}

size_t vb_span_bytes_within(uint64_t memory)
{
    return VB_CLAMP(memory / MEMORY_FOR_A_SPAN, SMALLEST_SPAN, LARGEST_SPAN);
}

vb_file_cache *vb_file_cache_new(const vb_schema *schema, const vb_vector_definition *definition,
                                 size_t span_bytes, vb_cache_budget *budget)
{
    size_t columns = schema->root.child_count + 1;
    vb_file_cache *cache = vb_shared_new(sizeof *cache + columns * sizeof cache->columns[0]);
    if (!cache)
        return NULL;
    cache->column_count = columns;
    cache->searched = (size_t)(definition->field - schema->root.children);
    cache->dimension = definition->dimension;
    cache->span_bytes = span_bytes;
    cache->budget = budget ? vb_cache_budget_retain(budget) : NULL;
    bool made = vb_arena_defer(&cache->shared.arena, empty_cache, cache);
    return vb_shared_if_ok(cache, made ? VB_OK : VB_NO_MEMORY);
}

static vb_status cut_into_spans(cached_column *column, vb_file_cache *cache, vb_error *error)
{
    const vb_paged_column *paged = &column->paged;
    size_t row_bytes = cache->dimension * sizeof(float);
    size_t page_rows = vb_divide_up((size_t)paged->rows, VB_MAX(paged->page_count, 1U));
    column->pages_per_span = VB_MAX(cache->span_bytes / row_bytes / VB_MAX(page_rows, 1U), 1U);
    size_t spans = vb_divide_up(paged->page_count, column->pages_per_span);
    column->spans = vb_arena_zeroed(&column->arena, spans, sizeof(page_slot));
    column->span_was_read = VB_NEW_ARRAY(&column->arena, atomic_bool, spans);
    column->sketches = vb_arena_zeroed(&column->arena, spans, sizeof *column->sketches);
    if (cache->budget)
        column->slab =
            vb_slab_new(&column->arena, &cache->budget->left, (uint64_t)paged->rows * row_bytes);
    VB_TRY_ALLOC(column->spans && column->span_was_read && column->sketches &&
                     (column->slab || !cache->budget),
                 error);
    return VB_OK;
}

static vb_status fill_column(cached_column *column, const vb_cached_file *file, size_t position,
                             vb_error *error)
{
    const vb_field *fields = file->source.plan->schema->root.children;
    VB_TRY(vb_paged_column_open(&column->paged, &column->arena, &file->source,
                                &fields[position == VB_VECTORS ? file->cache->searched : position],
                                error));
    /* Not from the arena, which would touch the slots that are never used. */
    column->pages = calloc(column->paged.page_count + 1, sizeof(page_slot));
    VB_TRY_ALLOC(column->pages, error);
    return position == VB_VECTORS ? cut_into_spans(column, file->cache, error) : VB_OK;
}

static _Atomic(cached_column *) *slot_of(const vb_cached_file *file, size_t position)
{
    return &file->cache->columns[position == VB_VECTORS ? 0 : position + 1].paged;
}

static cached_column *column_if_open(const vb_cached_file *file, size_t position)
{
    return atomic_load_explicit(slot_of(file, position), memory_order_acquire);
}

static vb_status open_column(cached_column **out, const vb_cached_file *file, size_t position,
                             vb_error *error)
{
    *out = column_if_open(file, position);
    if (*out)
        return VB_OK;
    cached_column *column = calloc(1, sizeof *column);
    VB_TRY_ALLOC(column, error);
    vb_status status = fill_column(column, file, position, error);
    if (status == VB_OK && atomic_compare_exchange_strong(slot_of(file, position), out, column))
        *out = column;
    else
        free_column(column);
    return status;
}

vb_status vb_file_column(const vb_paged_column **out, const vb_cached_file *file, size_t column,
                         vb_error *error)
{
    cached_column *cached;
    VB_TRY(open_column(&cached, file, column, error));
    *out = &cached->paged;
    return VB_OK;
}

vb_status vb_file_filter_column(const vb_filter_column **out, const vb_cached_file *file,
                                size_t column, vb_error *error)
{
    vb_file_cache *cache = file->cache;
    column_slots *slots = &cache->columns[column + 1];
    *out = atomic_load_explicit(&slots->whole, memory_order_acquire);
    if (*out || column == cache->searched || atomic_load(&slots->times_filtered) > 1 ||
        atomic_fetch_add(&slots->times_filtered, 1) != 1)
        return VB_OK;
    const vb_plan *plan = file->source.plan;
    vb_status status =
        vb_filter_column_read(out, plan, file->source.planned, &plan->schema->root.children[column],
                              cache->budget, error);
    if (status == VB_OK)
        atomic_store_explicit(&slots->whole, *out, memory_order_release);
    else
        atomic_store(&slots->times_filtered, 1);
    return status;
}

/* Searches touch vectors at random, so they are copied into huge pages, right after their header.
 */
static const vb_column_page *keep_vectors(const vb_file_cache *cache, vb_slab *slab,
                                          page_slot *slot, const vb_column_page *page)
{
    const vb_vectors *vectors = &page->vectors;
    size_t values_size = vectors->count * vectors->dimension * sizeof(float);
    size_t rows_size = vectors->rows ? vectors->count * sizeof(uint32_t) : 0;
    size_t size = VB_MAX(PAGE_HEADER_SIZE + values_size + rows_size, sizeof *page);
    uint8_t *memory = vb_cache_budget_allows(cache->budget, size) ? vb_slab_take(slab, size) : NULL;
    if (!memory)
        return NULL;
    vb_column_page *copy = (void *)memory;
    float *values = (void *)(memory + PAGE_HEADER_SIZE);
    uint32_t *rows = (void *)(memory + PAGE_HEADER_SIZE + values_size);
    copy->first_row = page->first_row;
    copy->end_row = page->end_row;
    copy->vectors = (vb_vectors){values, vectors->rows ? rows : NULL, vectors->count,
                                 vectors->dimension, vectors->skipped};
    if (values_size)
        memcpy(values, vectors->values, values_size);
    if (rows_size)
        memcpy(rows, vectors->rows, rows_size);
    atomic_store_explicit(slot, copy, memory_order_release);
    return copy;
}

static bool keep_decoded(vb_file_cache *cache, page_slot *slot, decoded_page *page)
{
    const vb_column_page *empty = NULL;
    page->charge = sizeof *page + page->arena.held + vb_column_byte_size(&page->page.column);
    if (!vb_cache_budget_allows(cache->budget, page->charge) ||
        !atomic_compare_exchange_strong(slot, &empty, &page->page))
        return false;
    vb_cache_budget_take(cache->budget, page->charge);
    page->next_kept = atomic_exchange(&cache->kept, page);
    return true;
}

static vb_status decode(decoded_page *out, const vb_cached_file *file, vb_file *opened,
                        const cached_column *column, vb_page_run extent, vb_error *error)
{
    vb_column rows;
    VB_TRY(vb_paged_column_read(&rows, &out->arena, &column->paged, &file->source, opened, extent,
                                error));
    out->page =
        (vb_column_page){extent.first_row, extent.first_row + (int64_t)extent.rows, .column = rows};
    return column->spans ? vb_vectors_of(&out->page.vectors, &out->arena, &rows,
                                         file->cache->dimension, error)
                         : VB_OK;
}

/* Reads rows into `slot` if there is one and the budget allows, and else into `scratch`. */
static vb_status load(const vb_column_page **out, vb_arena *scratch, const vb_cached_file *file,
                      vb_file *opened, const cached_column *column, vb_page_run extent,
                      page_slot *slot, vb_error *error)
{
    decoded_page *page = calloc(1, sizeof *page);
    VB_TRY_ALLOC(page, error);
    vb_status status = decode(page, file, opened, column, extent, error);
    bool may_keep = status == VB_OK && slot && file->cache->budget && !atomic_load(slot);
    *out = may_keep && column->slab ? keep_vectors(file->cache, column->slab, slot, &page->page)
                                    : NULL;
    if (status != VB_OK || *out) {
        free_page(page);
        return status;
    }
    bool is_kept = may_keep && !column->slab && keep_decoded(file->cache, slot, page);
    VB_TRY_ALLOC(is_kept || vb_arena_defer(scratch, free_page, page), error);
    *out = &page->page;
    return VB_OK;
}

const vb_column_page *vb_file_page_if_kept(const vb_cached_file *file, size_t column, int64_t row)
{
    const cached_column *cached = column_if_open(file, column);
    if (!cached)
        return NULL;
    size_t page = vb_paged_column_page_of(&cached->paged, row);
    const vb_column_page *kept = atomic_load_explicit(&cached->pages[page], memory_order_acquire);
    if (kept || !cached->spans)
        return kept;
    return atomic_load_explicit(&cached->spans[page / cached->pages_per_span],
                                memory_order_acquire);
}

vb_status vb_file_page(const vb_column_page **out, vb_arena *scratch, const vb_cached_file *file,
                       vb_file *opened, size_t column, int64_t row, vb_error *error)
{
    *out = vb_file_page_if_kept(file, column, row);
    if (*out)
        return VB_OK;
    cached_column *cached;
    VB_TRY(open_column(&cached, file, column, error));
    size_t page = vb_paged_column_page_of(&cached->paged, row);
    return load(out, scratch, file, opened, cached, vb_paged_column_extent(&cached->paged, page, 1),
                &cached->pages[page], error);
}

vb_status vb_file_span_count(size_t *out, const vb_cached_file *file, vb_error *error)
{
    cached_column *column;
    VB_TRY(open_column(&column, file, VB_VECTORS, error));
    *out = vb_divide_up(column->paged.page_count, column->pages_per_span);
    return VB_OK;
}

vb_page_run vb_file_span_extent(const vb_cached_file *file, size_t span)
{
    const cached_column *column = column_if_open(file, VB_VECTORS);
    return vb_paged_column_extent(&column->paged, span * column->pages_per_span,
                                  column->pages_per_span);
}

vb_status vb_file_span(const vb_column_page **out, vb_arena *scratch, const vb_cached_file *file,
                       size_t span, vb_error *error)
{
    cached_column *column = column_if_open(file, VB_VECTORS);
    *out = atomic_load_explicit(&column->spans[span], memory_order_acquire);
    if (*out)
        return VB_OK;
    page_slot *slot =
        atomic_exchange(&column->span_was_read[span], true) ? &column->spans[span] : NULL;
    return load(out, scratch, file, NULL, column, vb_file_span_extent(file, span), slot, error);
}

const vb_sketch *vb_file_span_sketch(const vb_cached_file *file, size_t span)
{
    cached_column *column = column_if_open(file, VB_VECTORS);
    const vb_sketch *sketch = atomic_load_explicit(&column->sketches[span], memory_order_acquire);
    const vb_column_page *page = atomic_load_explicit(&column->spans[span], memory_order_acquire);
    if (sketch || !page)
        return sketch;
    const vb_vectors *vectors = &page->vectors;
    size_t size = vb_sketch_size(vectors->count, vectors->dimension);
    void *memory =
        vb_cache_budget_allows(file->cache->budget, size) ? vb_slab_take(column->slab, size) : NULL;
    sketch =
        memory ? vb_sketch_draw(memory, vectors->values, vectors->count, vectors->dimension) : NULL;
    if (sketch)
        atomic_store_explicit(&column->sketches[span], sketch, memory_order_release);
    return sketch;
}
