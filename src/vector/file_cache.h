/* Decoded pages of one data file, kept between searches. A page is put in its slot once and stays
 * until the cache goes, so that finding it takes no lock. Pages that the budget cannot hold are
 * read again each time. No file stays open, as a table may have more than a process can hold. */
#ifndef VB_VECTOR_FILE_CACHE_H
#define VB_VECTOR_FILE_CACHE_H

#include "ann/sketch.h"
#include "vector/filter_column.h"
#include "vector/paged_column.h"
#include "vector/vectors.h"

/* Columns are named by their position in the schema. This one is the searched column as vectors. */
#define VB_VECTORS SIZE_MAX

/* Consecutive rows of one column. */
typedef struct vb_column_page {
    int64_t first_row;
    int64_t end_row;
    union {
        vb_vectors vectors;
        vb_column column;
    };
} vb_column_page;

static inline const float *vb_page_vector(const vb_column_page *page, int64_t row)
{
    return vb_vectors_find(&page->vectors, (size_t)(row - page->first_row));
}

/* A shared object (base/shared.h), for one schema and one searched column. Any number of threads
 * may use it at once. */
typedef struct vb_file_cache vb_file_cache;

/* The size of a span for a job or a cache that has `memory`. */
size_t vb_span_bytes_within(uint64_t memory);

/* Retains `budget`; if that is NULL, no page is kept. NULL if memory has run out. */
vb_file_cache *vb_file_cache_new(const vb_schema *schema, const vb_vector_definition *definition,
                                 size_t span_bytes, vb_cache_budget *budget);

typedef struct vb_cached_file {
    vb_file_cache *cache;
    vb_file_source source;
} vb_cached_file;

/* It lives as long as the cache. */
vb_status vb_file_column(const vb_paged_column **out, const vb_cached_file *file, size_t column,
                         vb_error *error);

/* The page that holds `row` if it is in memory, and else NULL. */
const vb_column_page *vb_file_page_if_kept(const vb_cached_file *file, size_t column, int64_t row);

/* The same, read if need be: through `opened`, unless that is NULL. This and the functions below
 * may put a page into `scratch`, which must then outlive its use. */
vb_status vb_file_page(const vb_column_page **out, vb_arena *scratch, const vb_cached_file *file,
                       vb_file *opened, size_t column, int64_t row, vb_error *error);

/* The whole column, or NULL if it is not kept. It is read when it is asked for a second time, so a
 * single search reads only the row groups that its filter needs. */
vb_status vb_file_filter_column(const vb_filter_column **out, const vb_cached_file *file,
                                size_t column, vb_error *error);

/* For scans, the vectors are also cut into spans: runs of pages that are read as one. */
vb_status vb_file_span_count(size_t *out, const vb_cached_file *file, vb_error *error);

/* After vb_file_span_count. */
vb_page_run vb_file_span_extent(const vb_cached_file *file, size_t span);

/* A span is kept only when it is asked for again, so that a single scan fills no memory. */
vb_status vb_file_span(const vb_column_page **out, vb_arena *scratch, const vb_cached_file *file,
                       size_t span, vb_error *error);

/* A sketch of a span's vectors, drawn when first asked for. NULL unless the span is kept, and the
 * budget has room for both. */
const vb_sketch *vb_file_span_sketch(const vb_cached_file *file, size_t span);

#endif
