/* The size of rows cannot be told from a footer, so a batch grows in steps, each sized by the rows
 * that came before. */
#include <stdlib.h>

#include "io/wave.h"
#include "parquet/pieces.h"
#include "parquet/projection.h"

enum {
    BATCH_BYTES = 1 << 20, /* so that a batch is still in cache when it is used */
    BATCH_ROWS = 64 << 10,
    STEP_GROWTH = 16,
    MAX_STEP_ROWS = 8 << 10,
    SKIP_BYTES = 128 << 10,         /* a shorter stretch costs less to read than to seek past */
    SELECTIVE_READ_AHEAD = 1 << 20, /* a selection may skip most of what lies ahead */
};

struct vb_parquet_scan {
    vb_arena arena;
    const vb_parquet *parquet;
    size_t group;
    vb_row_group rows;
    const uint8_t *selection;
    bool picks; /* batches hold only the selected rows */
    vb_projection projection;
    vb_pieces *pieces;   /* for each reader, once it has had to seek */
    size_t *value_sizes; /* for each reader, the bytes of values in an average row */
    size_t next_row;     /* a position in the file */
    size_t end_row;
    size_t shortest_skip;
    size_t rows_read;   /* into batches */
    size_t rows_wanted; /* by them in all; 0 if that is not known */
    size_t row_size;    /* in the latest batch */
};

static const vb_parquet_chunk *chunk_of(const vb_parquet_scan *scan, const vb_leaf_reader *reader)
{
    return &scan->parquet->groups.items[scan->group].chunks[reader->node->first_leaf];
}

/* The first read of each chunk would otherwise cost a round trip of its own. */
static vb_status fetch_first_windows(vb_parquet_scan *scan, vb_error *error)
{
    vb_wave *wave = VB_NEW(&scan->arena, vb_wave);
    VB_TRY_ALLOC(wave, error);
    wave->arena = &scan->arena;
    vb_file *view;
    VB_TRY(vb_wave_view(&view, wave, scan->parquet->file, error));
    for (size_t i = 0; i < scan->projection.readers.count; i++) {
        vb_page_reader *pages = &scan->projection.readers.items[i]->pages;
        uint64_t size = pages->end - pages->next;
        if (!scan->selection || size <= SELECTIVE_READ_AHEAD)
            VB_TRY(vb_wave_add(wave, pages->file, pages->next, VB_MIN(size, pages->read_ahead),
                               error));
        pages->file = view;
    }
    return vb_wave_fetch(wave, error);
}

static vb_status start(vb_parquet_scan *scan, const vb_field *projection, vb_error *error)
{
    const vb_parquet *parquet = scan->parquet;
    VB_TRY(vb_projection_plan(&scan->projection, &scan->arena, &parquet->tree, &parquet->tree.root,
                              projection, parquet->file, error));
    size_t count = scan->projection.readers.count;
    VB_TRY_ALLOC(scan->pieces = VB_NEW_ARRAY(&scan->arena, vb_pieces, count), error);
    VB_TRY_ALLOC(scan->value_sizes = VB_NEW_ARRAY(&scan->arena, size_t, count), error);
    uint64_t stored_size = 0;
    for (size_t i = 0; i < count; i++) {
        vb_leaf_reader *reader = scan->projection.readers.items[i];
        const vb_parquet_chunk *chunk = chunk_of(scan, reader);
        reader->pages.read_ahead = VB_MIN(vb_parquet_read_ahead(parquet->file, count),
                                          scan->selection ? SELECTIVE_READ_AHEAD : SIZE_MAX);
        vb_leaf_reader_seek(
            reader, &(vb_page_span){.pages = chunk->pages, .compression = chunk->compression});
        stored_size += chunk->pages.size;
    }
    uint64_t stored_row_size = stored_size / (uint64_t)VB_MAX(scan->rows.row_count, 1);
    scan->shortest_skip = 1 + SKIP_BYTES / (stored_row_size + sizeof(int64_t));
    return parquet->file->is_remote && count > 1 ? fetch_first_windows(scan, error) : VB_OK;
}

vb_status vb_parquet_scan_open(vb_parquet_scan **out, const vb_parquet *parquet, size_t group,
                               const vb_field *projection, const uint8_t *selection,
                               vb_error *error)
{
    vb_parquet_scan *scan = malloc(sizeof *scan);
    VB_TRY_ALLOC(scan, error);
    vb_row_group rows = vb_parquet_group(parquet, group);
    *scan = (vb_parquet_scan){.parquet = parquet,
                              .group = group,
                              .rows = rows,
                              .selection = selection,
                              .rows_wanted = selection ? 0 : (size_t)rows.row_count,
                              .next_row = (size_t)rows.first_row,
                              .end_row = (size_t)(rows.first_row + rows.row_count)};
    if (start(scan, projection, error) != VB_OK) {
        vb_parquet_scan_close(scan);
        return VB_FAIL_AT(error, "%s", parquet->file->path);
    }
    *out = scan;
    return VB_OK;
}

void vb_parquet_scan_keep_to_selection(vb_parquet_scan *scan)
{
    scan->picks = scan->selection != NULL;
    if (scan->picks)
        scan->rows_wanted =
            vb_bits_count(scan->selection, scan->next_row, scan->end_row - scan->next_row);
}

/* With an offset index the reader goes straight to the page, unless it has reached it already. */
static vb_status skip_leaf(vb_parquet_scan *scan, size_t index, size_t row, vb_error *error)
{
    vb_leaf_reader *reader = scan->projection.readers.items[index];
    const vb_parquet_chunk *chunk = chunk_of(scan, reader);
    vb_pieces *pieces = &scan->pieces[index];
    if (!chunk->offset_index.size)
        return vb_leaf_reader_skip(reader, row - scan->next_row, error);
    if (!pieces->count)
        VB_TRY(
            vb_pieces_find(pieces, &scan->arena, scan->parquet, scan->group, reader->node, error));
    int64_t within = (int64_t)row - scan->rows.first_row;
    size_t skipped_rows;
    vb_page_span span =
        vb_piece_run_span(&skipped_rows, vb_pieces_run_of_row(pieces, within), within, 1);
    if (span.pages.offset < reader->pages.next)
        return vb_leaf_reader_skip(reader, row - scan->next_row, error);
    span.pages.size = vb_file_range_end(chunk->pages) - span.pages.offset;
    vb_leaf_reader_seek(reader, &span);
    return vb_leaf_reader_skip(reader, skipped_rows, error);
}

static vb_status skip_unselected(vb_parquet_scan *scan, vb_error *error)
{
    size_t row = vb_bits_next(scan->selection, scan->next_row, scan->end_row);
    bool must_move = row > scan->next_row && row < scan->end_row;
    for (size_t i = 0; must_move && i < scan->projection.readers.count; i++)
        VB_TRY_COLUMN(skip_leaf(scan, i, row, error), error,
                      scan->projection.readers.items[i]->node);
    scan->next_row = row;
    return VB_OK;
}

/* How many of the next `limit` rows to read: up to the last selected one before a long gap. */
static size_t rows_before_gap(const vb_parquet_scan *scan, size_t limit)
{
    size_t end = scan->next_row;
    for (size_t last = end + limit;;) {
        size_t horizon = VB_MIN(end + scan->shortest_skip, last);
        /* The far half comes first, so that a dense selection is crossed in strides. */
        size_t selected = vb_bits_next(scan->selection, end + (horizon - end) / 2, horizon);
        if (selected == horizon)
            selected = vb_bits_next(scan->selection, end, horizon);
        if (selected < horizon)
            end = selected + 1;
        else if (horizon < end + scan->shortest_skip && horizon < scan->end_row)
            return limit;
        else
            return end - scan->next_row;
    }
}

static size_t plan_step(const vb_parquet_scan *scan, size_t batch_rows, size_t batch_bytes)
{
    size_t rows = VB_MIN(BATCH_ROWS - batch_rows, scan->end_row - scan->next_row);
    if (scan->projection.readers.count) {
        rows = VB_MIN(rows, VB_CLAMP(scan->rows_read * STEP_GROWTH, 1, MAX_STEP_ROWS));
        rows =
            VB_MIN(rows, VB_MAX((BATCH_BYTES - batch_bytes) / (scan->row_size + 1), !batch_rows));
    }
    return scan->selection ? rows_before_gap(scan, rows) : rows;
}

/* Takes the room for the rest of the batch at once, since growing would copy the values. */
static void reserve_values(const vb_parquet_scan *scan, size_t index, size_t batch_rows,
                           size_t step)
{
    size_t expected = VB_MIN(BATCH_BYTES / (scan->row_size + 1), BATCH_ROWS);
    expected -= VB_MIN(expected, batch_rows);
    expected = scan->rows_wanted ? VB_MIN(expected, scan->rows_wanted - scan->rows_read) : step;
    vb_buffer *data = &scan->projection.readers.items[index]->values.data;
    size_t size = scan->value_sizes[index] * expected;
    if (scan->rows_read > 1 && size > data->capacity - data->size)
        vb_buffer_reserve(data, size + size / 8);
}

/* Adds the next `step` rows, or those of them that are picked, to a batch of `rows`. */
static vb_status read_step(size_t *rows, vb_parquet_scan *scan, size_t step, vb_error *error)
{
    size_t kept = scan->picks ? vb_bits_count(scan->selection, scan->next_row, step) : step;
    size_t bytes = 0;
    for (size_t i = 0; i < scan->projection.readers.count; i++) {
        vb_leaf_reader *reader = scan->projection.readers.items[i];
        reserve_values(scan, i, *rows, step);
        VB_TRY_COLUMN(kept == step ? vb_leaf_reader_read(reader, step, error)
                                   : vb_leaf_reader_pick(reader, scan->selection, scan->next_row,
                                                         step, error),
                      error, reader->node);
        bytes += vb_leaf_reader_byte_size(reader);
        scan->value_sizes[i] = vb_divide_up(reader->values.data.size, *rows + kept);
        if (scan->next_row + step == scan->end_row && reader->entries_left)
            return VB_FAIL(error, VB_CORRUPT, "column \"%s\" has more rows than its row group",
                           vb_parquet_column_name(reader->node));
    }
    *rows += kept;
    scan->next_row += step;
    scan->rows_read += kept;
    scan->row_size = bytes / *rows;
    return VB_OK;
}

/* A batch that is nearly full is ended, as the last of it would take many small steps. */
static vb_status read_rows(size_t *rows, vb_parquet_scan *scan, vb_error *error)
{
    for (*rows = 0; *rows < BATCH_ROWS / 8 * 7 && *rows * scan->row_size < BATCH_BYTES / 8 * 7;) {
        if (scan->picks)
            VB_TRY(skip_unselected(scan, error));
        size_t step = plan_step(scan, *rows, *rows * scan->row_size);
        if (!step)
            break;
        VB_TRY(read_step(rows, scan, step, error));
    }
    return VB_OK;
}

static vb_status next_batch(vb_batch **out, int64_t *first_row, vb_parquet_scan *scan,
                            vb_error *error)
{
    if (scan->selection)
        VB_TRY(skip_unselected(scan, error));
    if (scan->next_row == scan->end_row)
        return VB_OK;
    *first_row = (int64_t)scan->next_row;
    size_t row_count;
    VB_TRY(read_rows(&row_count, scan, error));
    VB_TRY_ALLOC(*out = vb_batch_new(), error);
    return vb_projection_take(&(*out)->rows, &(*out)->arena, &scan->projection, row_count, error);
}

vb_status vb_parquet_scan_next(vb_batch **out, int64_t *first_row, vb_parquet_scan *scan,
                               vb_error *error)
{
    *out = NULL;
    if (next_batch(out, first_row, scan, error) == VB_OK)
        return VB_OK;
    vb_batch_release(*out);
    *out = NULL;
    return VB_FAIL_AT(error, "%s", scan->parquet->file->path);
}

void vb_parquet_scan_close(vb_parquet_scan *scan)
{
    if (scan)
        vb_arena_release(&scan->arena);
    free(scan);
}
