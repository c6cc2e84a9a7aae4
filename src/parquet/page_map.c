/* The stored form is varints, but for the column's schema elements:
 *
 *   version, size of the elements, the elements as the footer has them, each field's id,
 *   then for each leaf its number of runs, and for each run
 *     count, rows each, skipped rows, size, offset less the end of the run before,
 *     and either 0, or the compression plus 1 and the dictionary's offset and size.
 *
 * The ids are repeated since a name mapping may have given them. */
#include "parquet/page_map.h"

#include "parquet/pieces.h"
#include "parquet/projection.h"

enum {
    VERSION = 1,
    DIRECT_PIECE_SIZE = 128 << 10,
};

static const uint64_t MAX_POSITION = (uint64_t)1 << 62; /* so that sums of two cannot overflow */

struct vb_page_map {
    const vb_field *field;
    vb_parquet_tree tree;    /* of this column alone */
    vb_pieces *leaves;       /* one for each leaf of the tree */
    const vb_pieces *finest; /* whose pieces are the map's */
};

static void write_ids(vb_buffer *out, const vb_field *field)
{
    vb_buffer_append_zigzag(out, field->id);
    for (size_t i = 0; i < field->child_count; i++)
        write_ids(out, &field->children[i]);
}

static void read_ids(vb_field *field, vb_cursor *cursor)
{
    field->id = (int32_t)vb_cursor_zigzag(cursor);
    for (size_t i = 0; i < field->child_count; i++)
        read_ids(&field->children[i], cursor);
}

static void write_column(vb_buffer *out, const vb_parquet_node *column)
{
    vb_buffer_append_varint(out, column->encoded.size);
    vb_buffer_append_bytes(out, column->encoded);
    write_ids(out, column->field);
}

/* Starts a map with no pieces. */
static vb_status read_column(vb_page_map **out, vb_arena *arena, vb_cursor *cursor,
                             const vb_field *field, vb_error *error)
{
    vb_page_map *map = *out = VB_NEW(arena, vb_page_map);
    vb_bytes encoded = vb_cursor_take(cursor, vb_cursor_varint(cursor));
    encoded.data = vb_arena_copy(arena, encoded.data, encoded.size);
    VB_TRY_ALLOC(map && encoded.data, error);
    vb_cursor elements = vb_cursor_over(encoded);
    VB_TRY(vb_parquet_tree_read(&map->tree, arena, &elements, 1, error));
    read_ids(map->tree.root.children->field, cursor);
    map->field = field;
    VB_TRY_ALLOC(map->leaves = VB_NEW_ARRAY(arena, vb_pieces, map->tree.leaves.count), error);
    map->finest = map->leaves;
    return VB_OK;
}

static void choose_finest(vb_page_map *map)
{
    for (size_t i = 0; i < map->tree.leaves.count; i++) {
        if (map->leaves[i].count > map->finest->count)
            map->finest = &map->leaves[i];
    }
}

static vb_status find_pieces(vb_page_map *map, vb_arena *arena, const vb_parquet *parquet,
                             const vb_parquet_node *column, vb_error *error)
{
    for (size_t i = 0; i < map->tree.leaves.count; i++) {
        const vb_parquet_node *leaf = parquet->tree.leaves.items[column->first_leaf + i];
        for (size_t group = 0; group < parquet->groups.count; group++)
            VB_TRY_COLUMN(vb_pieces_find(&map->leaves[i], arena, parquet, group, leaf, error),
                          error, leaf);
    }
    choose_finest(map);
    return VB_OK;
}

vb_status vb_page_map_build(vb_page_map **out, vb_arena *arena, const vb_parquet *parquet,
                            const vb_field *field, vb_error *error)
{
    const vb_parquet_node *root = &parquet->tree.root;
    const vb_parquet_node *column =
        vb_parquet_node_match(root, field, vb_parquet_node_has_ids(root), 0);
    if (!column)
        return VB_FAIL(error, VB_NOT_FOUND, "%s has no column \"%s\"", parquet->file->path,
                       field->name);
    vb_buffer *encoded = vb_buffer_new(arena);
    VB_TRY_ALLOC(encoded, error);
    write_column(encoded, column);
    VB_TRY(vb_buffer_check(encoded, error));
    vb_cursor cursor = vb_cursor_over(vb_buffer_view(encoded));
    VB_TRY(read_column(out, arena, &cursor, field, error));
    VB_TRY_AT(find_pieces(*out, arena, parquet, column, error), error, "%s", parquet->file->path);
    return VB_OK;
}

static uint64_t end_of(const vb_piece_run *run)
{
    return run->span.pages.offset + run->count * run->span.pages.size;
}

static void write_run(vb_buffer *out, const vb_piece_run *run, const vb_piece_run *last)
{
    const vb_page_span *span = &run->span;
    vb_buffer_append_varint(out, run->count);
    vb_buffer_append_varint(out, (uint64_t)run->rows_each);
    vb_buffer_append_varint(out, (uint64_t)run->skipped_rows);
    vb_buffer_append_varint(out, span->pages.size);
    vb_buffer_append_zigzag(out, (int64_t)(span->pages.offset - end_of(last)));
    if (span->compression == last->span.compression &&
        span->dictionary.offset == last->span.dictionary.offset) {
        vb_buffer_append_varint(out, 0);
        return;
    }
    vb_buffer_append_varint(out, (uint64_t)(uint32_t)span->compression + 1);
    vb_buffer_append_varint(out, span->dictionary.offset);
    vb_buffer_append_varint(out, span->dictionary.size);
}

void vb_page_map_encode(vb_buffer *out, const vb_page_map *map)
{
    static const vb_piece_run NONE;
    vb_buffer_append_varint(out, VERSION);
    write_column(out, map->tree.root.children);
    for (size_t leaf = 0; leaf < map->tree.leaves.count; leaf++) {
        const vb_pieces *pieces = &map->leaves[leaf];
        vb_buffer_append_varint(out, pieces->runs.count);
        for (size_t i = 0; i < pieces->runs.count; i++)
            write_run(out, &pieces->runs.items[i], i ? &pieces->runs.items[i - 1] : &NONE);
    }
}

static uint64_t read_in_range(vb_cursor *cursor, uint64_t lowest, uint64_t highest)
{
    uint64_t value = vb_cursor_varint(cursor);
    if (value < lowest || value > highest)
        vb_cursor_fail(cursor);
    return cursor->failed ? lowest : value;
}

/* `run` comes holding the run before. */
static void read_run(vb_piece_run *run, vb_cursor *cursor, uint64_t rows_so_far)
{
    uint64_t last_end = end_of(run);
    vb_page_span *span = &run->span;
    run->count = read_in_range(cursor, 1, MAX_POSITION);
    run->rows_each = (int64_t)read_in_range(cursor, 1, (MAX_POSITION - rows_so_far) / run->count);
    run->skipped_rows = (int64_t)read_in_range(cursor, 0, run->count == 1 ? INT32_MAX : 0);
    span->pages.size = read_in_range(cursor, 1, MAX_POSITION / run->count);
    span->pages.offset = last_end + (uint64_t)vb_cursor_zigzag(cursor);
    if (span->pages.offset > MAX_POSITION)
        vb_cursor_fail(cursor);
    uint64_t compression = vb_cursor_varint(cursor);
    if (compression) {
        span->compression = (int32_t)(compression - 1);
        span->dictionary.offset = read_in_range(cursor, 0, MAX_POSITION);
        span->dictionary.size = read_in_range(cursor, 0, INT32_MAX);
    }
}

vb_status vb_page_map_decode(vb_page_map **out, vb_arena *arena, vb_bytes bytes,
                             const vb_field *field, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(bytes);
    read_in_range(&cursor, VERSION, VERSION);
    vb_page_map *map;
    VB_TRY_AT(read_column(&map, arena, &cursor, field, error), error, "page map");
    for (size_t leaf = 0; leaf < map->tree.leaves.count; leaf++) {
        vb_pieces *pieces = &map->leaves[leaf];
        vb_piece_run run = {0};
        for (uint64_t left = vb_cursor_varint(&cursor); left && !cursor.failed; left--) {
            read_run(&run, &cursor, (uint64_t)pieces->row_count);
            VB_TRY_ALLOC(cursor.failed || vb_pieces_append(pieces, arena, run), error);
        }
        if (pieces->row_count != map->leaves[0].row_count)
            vb_cursor_fail(&cursor);
    }
    if (cursor.failed || cursor.left)
        return VB_FAIL(error, VB_CORRUPT, "the page map is damaged");
    choose_finest(map);
    *out = map;
    return VB_OK;
}

int64_t vb_page_map_row_count(const vb_page_map *map)
{
    return map->finest->row_count;
}

size_t vb_page_map_piece_count(const vb_page_map *map)
{
    return map->finest->count;
}

size_t vb_page_map_piece_of(const vb_page_map *map, int64_t row)
{
    const vb_piece_run *run = vb_pieces_run_of_row(map->finest, row);
    return run->first_piece + (size_t)((row - run->first_row) / run->rows_each);
}

int64_t vb_page_map_first_row(const vb_page_map *map, size_t piece)
{
    if (piece >= map->finest->count)
        return map->finest->row_count;
    const vb_piece_run *run = vb_pieces_run_of_piece(map->finest, piece);
    return run->first_row + (int64_t)(piece - run->first_piece) * run->rows_each;
}

bool vb_page_map_is_direct(const vb_page_map *map)
{
    for (size_t leaf = 0; leaf < map->tree.leaves.count; leaf++) {
        for (size_t i = 0; i < map->leaves[leaf].runs.count; i++) {
            const vb_page_span *span = &map->leaves[leaf].runs.items[i].span;
            if (span->compression != VB_COMPRESSION_NONE ||
                span->pages.size + span->dictionary.size > DIRECT_PIECE_SIZE)
                return false;
        }
    }
    return true;
}

/* As many of the rows from `row` to `end` as lie in consecutive pages. */
typedef struct stretch {
    vb_page_span span;
    size_t skipped_rows;
    int64_t row_count;
} stretch;

static vb_status find_stretch(stretch *out, const vb_pieces *pieces, const vb_file *file,
                              int64_t row, int64_t end, vb_error *error)
{
    const vb_piece_run *run = vb_pieces_run_of_row(pieces, row);
    out->row_count = VB_MIN(end, run->first_row + (int64_t)run->count * run->rows_each) - row;
    out->span = vb_piece_run_span(&out->skipped_rows, run, row, out->row_count);
    if (VB_MAX(vb_file_range_end(out->span.pages), vb_file_range_end(out->span.dictionary)) >
        file->size)
        return VB_FAIL(error, VB_CORRUPT, "a page lies past the end: the file is truncated");
    return VB_OK;
}

static vb_status check_rows(const vb_page_map *map, int64_t first, size_t count, vb_error *error)
{
    int64_t row_count = vb_page_map_row_count(map);
    if (first < 0 || first > row_count || count > (uint64_t)(row_count - first))
        return VB_FAIL(error, VB_INVALID_INPUT, "%zu rows from row %lld are not among its %lld",
                       count, (long long)first, (long long)row_count);
    return VB_OK;
}

vb_status vb_page_map_plan_rows(vb_wave *wave, const vb_page_map *map, vb_file *file, int64_t first,
                                size_t count, vb_error *error)
{
    VB_TRY_AT(check_rows(map, first, count, error), error, "%s", file->path);
    stretch part;
    for (size_t leaf = 0; leaf < map->tree.leaves.count; leaf++) {
        for (int64_t row = first, end = first + (int64_t)count; row < end; row += part.row_count) {
            VB_TRY_AT(find_stretch(&part, &map->leaves[leaf], file, row, end, error), error, "%s",
                      file->path);
            vb_page_span span = part.span;
            VB_TRY(vb_wave_add(wave, file, span.dictionary.offset, span.dictionary.size, error));
            VB_TRY(vb_wave_add(wave, file, span.pages.offset, span.pages.size, error));
        }
    }
    return VB_OK;
}

static vb_status read_leaf(vb_leaf_reader *reader, const vb_pieces *pieces, int64_t row,
                           int64_t end, vb_error *error)
{
    reader->pages.read_ahead = vb_parquet_read_ahead(reader->pages.file, 1);
    for (stretch part; row < end; row += part.row_count) {
        VB_TRY(find_stretch(&part, pieces, reader->pages.file, row, end, error));
        vb_leaf_reader_seek(reader, &part.span);
        VB_TRY(vb_leaf_reader_skip(reader, part.skipped_rows, error));
        VB_TRY(vb_leaf_reader_read(reader, (size_t)part.row_count, error));
    }
    return VB_OK;
}

static vb_status read_rows(vb_column *out, vb_arena *arena, vb_arena *scratch,
                           const vb_page_map *map, vb_file *file, int64_t first, size_t count,
                           vb_error *error)
{
    VB_TRY(check_rows(map, first, count, error));
    vb_projection projection;
    VB_TRY(vb_projection_plan(&projection, scratch, &map->tree, map->tree.root.children, map->field,
                              file, error));
    for (size_t i = 0; i < projection.readers.count; i++) {
        vb_leaf_reader *reader = projection.readers.items[i];
        VB_TRY_COLUMN(read_leaf(reader, &map->leaves[reader->node->first_leaf], first,
                                first + (int64_t)count, error),
                      error, reader->node);
    }
    return vb_projection_take(out, arena, &projection, count, error);
}

vb_status vb_page_map_read_rows(vb_column *out, vb_arena *arena, const vb_page_map *map,
                                vb_file *file, int64_t first, size_t count, vb_error *error)
{
    vb_arena scratch = {0};
    vb_status status = read_rows(out, arena, &scratch, map, file, first, count, error);
    vb_arena_release(&scratch);
    return status == VB_OK ? VB_OK : VB_FAIL_AT(error, "%s", file->path);
}
