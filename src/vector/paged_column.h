/* One column of one data file, cut into pages that can be read alone. Immutable once open. */
#ifndef VB_VECTOR_PAGED_COLUMN_H
#define VB_VECTOR_PAGED_COLUMN_H

#include "parquet/page_map.h"
#include "vector/file_list.h"

/* A data file as one snapshot has it. */
typedef struct vb_file_source {
    const vb_plan *plan;
    const vb_planned_file *planned;
    const vb_listed_file *listed; /* NULL, or its entry in a segment, for the page maps */
} vb_file_source;

/* It borrows nothing, so it serves every snapshot that has the file and the schema. */
typedef struct vb_paged_column {
    int64_t rows_in_a_page; /* if all but the last have so many, which spares the map; else 0 */
    const vb_page_map *map; /* NULL if the file does not hold the whole column */
    int64_t rows;
    size_t page_count;
    vb_field field;
} vb_paged_column;

typedef struct vb_page_run {
    int64_t first_row;
    size_t rows;
    size_t pages;
} vb_page_run;

/* `out` must stay where it is. */
vb_status vb_paged_column_open(vb_paged_column *out, vb_arena *arena, const vb_file_source *source,
                               const vb_field *field, vb_error *error);

static inline size_t vb_paged_column_page_of(const vb_paged_column *column, int64_t row)
{
    return column->rows_in_a_page ? (size_t)(row / column->rows_in_a_page)
                                  : vb_page_map_piece_of(column->map, row);
}

/* Up to `pages` from `first_page`. */
vb_page_run vb_paged_column_extent(const vb_paged_column *column, size_t first_page, size_t pages);

/* Adds what reading the page of `row` needs to `wave`. The file is opened into `out`, unless it is
 * there. */
vb_status vb_paged_column_plan(vb_file **out, vb_wave *wave, const vb_paged_column *column,
                               const vb_file_source *source, int64_t row, vb_error *error);

/* Reads into `arena`, through `opened` unless that is NULL. */
vb_status vb_paged_column_read(vb_column *out, vb_arena *arena, const vb_paged_column *column,
                               const vb_file_source *source, vb_file *opened, vb_page_run extent,
                               vb_error *error);

#endif
