#include "vector/paged_column.h"

#include "iceberg/scan/file_reader.h"

enum {
    UNMAPPED_PAGE_ROWS = 16384, /* where the file's reader has to fill in what it lacks */
};

static const vb_bytes *stored_map_of(const vb_listed_file *listed, int32_t field_id)
{
    for (size_t i = 0; listed && i < listed->page_maps.count; i++) {
        if (listed->page_maps.items[i].field_id == field_id)
            return &listed->page_maps.items[i].bytes;
    }
    return NULL;
}

static int64_t even_page_rows(const vb_page_map *map)
{
    size_t pages = vb_page_map_piece_count(map);
    int64_t rows = vb_page_map_first_row(map, 1);
    for (size_t page = 2; page < pages; page++) {
        if (vb_page_map_first_row(map, page) != (int64_t)page * rows)
            return 0;
    }
    return vb_page_map_row_count(map) <= (int64_t)pages * rows ? rows : 0;
}

static vb_status find_map(vb_paged_column *column, vb_arena *arena, vb_arena *scratch,
                          const vb_file_source *source, vb_error *error)
{
    vb_page_map *map = NULL;
    const vb_bytes *stored = stored_map_of(source->listed, column->field.id);
    if (!stored || vb_page_map_decode(&map, arena, *stored, &column->field, error) != VB_OK ||
        vb_page_map_row_count(map) != column->rows) {
        vb_file_reader reader;
        VB_TRY(vb_file_reader_open(&reader, scratch, source->plan, source->planned, error));
        map = NULL;
        if (vb_file_reader_stores(&reader, &column->field))
            VB_TRY(vb_page_map_build(&map, arena, reader.parquet, &column->field, error));
    }
    column->map = map;
    column->rows_in_a_page = map ? even_page_rows(map) : UNMAPPED_PAGE_ROWS;
    column->page_count =
        map ? vb_page_map_piece_count(map) : vb_divide_up((size_t)column->rows, UNMAPPED_PAGE_ROWS);
    return VB_OK;
}

vb_status vb_paged_column_open(vb_paged_column *out, vb_arena *arena, const vb_file_source *source,
                               const vb_field *field, vb_error *error)
{
    *out = (vb_paged_column){.rows = source->planned->data->record_count};
    VB_TRY(vb_field_copy(&out->field, arena, field, error));
    vb_arena scratch = {0};
    vb_status status = find_map(out, arena, &scratch, source, error);
    vb_arena_release(&scratch);
    return status;
}

static int64_t first_row_of(const vb_paged_column *column, size_t page)
{
    return column->map ? vb_page_map_first_row(column->map, page)
                       : VB_MIN((int64_t)page * UNMAPPED_PAGE_ROWS, column->rows);
}

vb_page_run vb_paged_column_extent(const vb_paged_column *column, size_t first_page, size_t pages)
{
    size_t end_page = VB_MIN(first_page + pages, column->page_count);
    int64_t first = first_row_of(column, first_page);
    return (vb_page_run){first, (size_t)(first_row_of(column, end_page) - first),
                         end_page - first_page};
}

vb_status vb_paged_column_plan(vb_file **out, vb_wave *wave, const vb_paged_column *column,
                               const vb_file_source *source, int64_t row, vb_error *error)
{
    if (!column->map)
        return VB_OK;
    vb_page_run extent = vb_paged_column_extent(column, vb_paged_column_page_of(column, row), 1);
    if (!*out)
        VB_TRY(vb_data_file_open(out, wave->arena, source->plan->io, source->planned->data, error));
    return vb_page_map_plan_rows(wave, column->map, *out, extent.first_row, extent.rows, error);
}

static vb_status read_unmapped(vb_column *out, vb_arena *arena, vb_arena *scratch,
                               const vb_paged_column *column, const vb_file_source *source,
                               vb_page_run extent, vb_error *error)
{
    const vb_field projection = vb_struct_of(&column->field, 1);
    vb_file_reader reader;
    vb_column rows;
    VB_TRY(vb_file_reader_open(&reader, scratch, source->plan, source->planned, error));
    VB_TRY(vb_file_reader_copy(&rows, arena, &reader, &projection, extent.first_row, extent.rows,
                               error));
    *out = rows.children[0];
    return VB_OK;
}

static vb_status read_mapped(vb_column *out, vb_arena *arena, vb_arena *scratch,
                             const vb_paged_column *column, const vb_file_source *source,
                             vb_file *opened, vb_page_run extent, vb_error *error)
{
    if (!opened)
        VB_TRY(vb_data_file_open(&opened, scratch, source->plan->io, source->planned->data, error));
    return vb_page_map_read_rows(out, arena, column->map, opened, extent.first_row, extent.rows,
                                 error);
}

vb_status vb_paged_column_read(vb_column *out, vb_arena *arena, const vb_paged_column *column,
                               const vb_file_source *source, vb_file *opened, vb_page_run extent,
                               vb_error *error)
{
    vb_arena scratch = {0};
    vb_status status =
        column->map ? read_mapped(out, arena, &scratch, column, source, opened, extent, error)
                    : read_unmapped(out, arena, &scratch, column, source, extent, error);
    vb_arena_release(&scratch);
    return status;
}
