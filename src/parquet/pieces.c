#include "parquet/pieces.h"

#include "parquet/thrift.h"

enum {
    LOCAL_READ_AHEAD = 128 << 10, /* small enough to be still in cache when it is decoded */
    REMOTE_READ_AHEAD = 16 << 20,
    TOTAL_READ_AHEAD = 32 << 20,
};

size_t vb_parquet_read_ahead(const vb_file *file, size_t leaf_count)
{
    if (!file->is_remote)
        return LOCAL_READ_AHEAD;
    return VB_CLAMP(TOTAL_READ_AHEAD / leaf_count, LOCAL_READ_AHEAD, REMOTE_READ_AHEAD);
}

static bool continues(const vb_piece_run *last, const vb_piece_run *run)
{
    const vb_page_span *a = &last->span;
    const vb_page_span *b = &run->span;
    return !last->skipped_rows && !run->skipped_rows && last->rows_each == run->rows_each &&
           a->pages.size == b->pages.size &&
           a->pages.offset + last->count * a->pages.size == b->pages.offset &&
           a->dictionary.offset == b->dictionary.offset && a->compression == b->compression;
}

bool vb_pieces_append(vb_pieces *pieces, vb_arena *arena, vb_piece_run run)
{
    run.first_row = pieces->row_count;
    run.first_piece = pieces->count;
    pieces->row_count += (int64_t)run.count * run.rows_each;
    pieces->count += run.count;
    vb_piece_run *last = pieces->runs.count ? &pieces->runs.items[pieces->runs.count - 1] : NULL;
    if (!last || !continues(last, &run))
        return VB_PUSH(arena, &pieces->runs, run);
    last->count += run.count;
    return true;
}

typedef struct page_entry {
    vb_file_range range;
    int64_t row_count; /* that start in it */
    bool starts_mid_row;
} page_entry;

typedef VB_LIST(page_entry) page_list;

/* Gives the page's first row as its row count. */
static page_entry read_location(vb_cursor *cursor)
{
    page_entry page = {0};
    for (vb_thrift_field field = vb_thrift_fields(cursor); vb_thrift_next(&field);) {
        if (field.id == 1)
            page.range.offset = vb_thrift_size(&field);
        else if (field.id == 2)
            page.range.size = vb_thrift_size(&field);
        else if (field.id == 3)
            page.row_count = (int64_t)vb_thrift_size(&field);
    }
    return page;
}

/* Turns first rows into row counts, and checks that the pages lie in order within the chunk. */
static bool settle_locations(page_list *pages, vb_file_range chunk, int64_t end_row)
{
    uint64_t end = vb_file_range_end(chunk);
    for (size_t i = pages->count; i-- > 0;) {
        page_entry *page = &pages->items[i];
        int64_t first_row = page->row_count;
        if (first_row > end_row || !page->range.size || vb_file_range_end(page->range) > end)
            return false;
        page->row_count = end_row - first_row;
        end_row = first_row;
        end = page->range.offset;
    }
    return end_row == 0 && end >= chunk.offset;
}

static vb_status read_offset_index(page_list *pages, vb_arena *arena, vb_file *file,
                                   const vb_parquet_chunk *chunk, int64_t row_count,
                                   vb_error *error)
{
    vb_bytes bytes;
    VB_TRY(vb_file_load(&bytes, arena, file, chunk->offset_index.offset, chunk->offset_index.size,
                        error));
    vb_cursor cursor = vb_cursor_over(bytes);
    for (vb_thrift_field field = vb_thrift_fields(&cursor); vb_thrift_next(&field);) {
        size_t left = field.id == 1 ? vb_thrift_struct_list(&field) : 0;
        for (; left && !cursor.failed; left--)
            VB_TRY_ALLOC(VB_PUSH(arena, pages, read_location(&cursor)), error);
    }
    if (cursor.failed || !settle_locations(pages, chunk->pages, row_count))
        return VB_FAIL(error, VB_CORRUPT, "the offset index is damaged");
    return VB_OK;
}

static vb_status count_rows(page_entry *entry, vb_page_reader *reader, const vb_parquet_node *leaf,
                            vb_error *error)
{
    size_t total = reader->header.value_count;
    if (!leaf->depth) {
        entry->row_count = (int64_t)total;
        return VB_OK;
    }
    vb_page page;
    VB_TRY(vb_page_reader_load(&page, reader, leaf, error));
    for (size_t done = 0, count; done < total; done += count) {
        uint32_t level;
        if (!(count = vb_rle_next_run(&level, &page.repetitions)))
            return VB_FAIL_PAGE(error, reader, "has damaged levels");
        entry->starts_mid_row |= level && !done;
        entry->row_count += level ? 0 : (int64_t)VB_MIN(count, total - done);
    }
    return VB_OK;
}

static vb_status walk_pages(page_list *pages, vb_arena *arena, vb_page_reader *reader,
                            const vb_parquet_node *leaf, int64_t rows_left, vb_error *error)
{
    while (vb_page_reader_has_next(reader) && rows_left >= 0) {
        VB_TRY(vb_page_reader_next(reader, error));
        if (!vb_page_is_data(&reader->header) || !reader->header.value_count)
            continue;
        page_entry entry = {.range = {reader->header.offset, reader->next - reader->header.offset}};
        VB_TRY(count_rows(&entry, reader, leaf, error));
        VB_TRY_ALLOC(VB_PUSH(arena, pages, entry), error);
        rows_left -= entry.row_count;
    }
    if (rows_left || !pages->count || pages->items[0].starts_mid_row)
        return VB_FAIL(error, VB_CORRUPT, "the pages and the footer differ in their rows");
    return VB_OK;
}

/* A row that runs into later pages is a piece of its own, so that the other rows need one page. */
static bool append_pages(vb_pieces *pieces, vb_arena *arena, const page_list *pages,
                         const vb_parquet_chunk *chunk)
{
    vb_page_span span = {.compression = chunk->compression};
    if (pages->count && pages->items[0].range.offset > chunk->pages.offset)
        span.dictionary = (vb_file_range){chunk->pages.offset,
                                          pages->items[0].range.offset - chunk->pages.offset};
    for (size_t i = 0; i < pages->count; i++) {
        const page_entry *page = &pages->items[i];
        if (!page->row_count)
            continue;
        size_t last = i;
        while (last + 1 < pages->count && pages->items[last + 1].starts_mid_row &&
               (last == i || !pages->items[last].row_count))
            last++;
        span.pages = page->range;
        vb_piece_run whole = {.count = 1, .rows_each = page->row_count - (last > i), .span = span};
        if (whole.rows_each && !vb_pieces_append(pieces, arena, whole))
            return false;
        span.pages.size = vb_file_range_end(pages->items[last].range) - span.pages.offset;
        vb_piece_run split = {
            .count = 1, .rows_each = 1, .skipped_rows = whole.rows_each, .span = span};
        if (last > i && !vb_pieces_append(pieces, arena, split))
            return false;
    }
    return true;
}

vb_status vb_pieces_find(vb_pieces *pieces, vb_arena *arena, const vb_parquet *parquet,
                         size_t group, const vb_parquet_node *leaf, vb_error *error)
{
    const vb_parquet_chunk *chunk = &parquet->groups.items[group].chunks[leaf->first_leaf];
    int64_t row_count = vb_parquet_group(parquet, group).row_count;
    if (!row_count)
        return VB_OK;
    vb_arena scratch = {0};
    page_list pages = {0};
    vb_page_reader reader = {.file = parquet->file,
                             .read_ahead = vb_parquet_read_ahead(parquet->file, 1)};
    vb_page_reader_seek(&reader, chunk->pages, chunk->compression);
    vb_status status =
        chunk->offset_index.size
            ? read_offset_index(&pages, &scratch, parquet->file, chunk, row_count, error)
            : walk_pages(&pages, &scratch, &reader, leaf, row_count, error);
    if (status == VB_OK && !append_pages(pieces, arena, &pages, chunk))
        status = VB_FAIL_MEMORY(error);
    vb_page_reader_release(&reader);
    vb_arena_release(&scratch);
    return status;
}

/* The last run that starts at or before both the row and the piece. */
static const vb_piece_run *find_run(const vb_pieces *pieces, int64_t row, size_t piece)
{
    const vb_piece_run *run = pieces->runs.items;
    for (size_t left = pieces->runs.count; left > 1; left -= left / 2) {
        if (run[left / 2].first_row <= row && run[left / 2].first_piece <= piece)
            run += left / 2;
    }
    return run;
}

const vb_piece_run *vb_pieces_run_of_row(const vb_pieces *pieces, int64_t row)
{
    return find_run(pieces, row, SIZE_MAX);
}

const vb_piece_run *vb_pieces_run_of_piece(const vb_pieces *pieces, size_t piece)
{
    return find_run(pieces, INT64_MAX, piece);
}

vb_page_span vb_piece_run_span(size_t *skipped_rows, const vb_piece_run *run, int64_t row,
                               int64_t count)
{
    int64_t within = row - run->first_row;
    int64_t first = within / run->rows_each;
    int64_t last = (within + count - 1) / run->rows_each;
    vb_page_span span = run->span;
    span.pages.offset += (uint64_t)first * span.pages.size;
    span.pages.size *= (uint64_t)(last - first + 1);
    *skipped_rows = (size_t)(run->skipped_rows + within % run->rows_each);
    return span;
}
