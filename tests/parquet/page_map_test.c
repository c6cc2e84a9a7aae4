#include "parquet/page_map.h"
#include "parquet/support.h"
#include "support/faulty_io.h"

static vb_bytes encoded_map(const vb_parquet *parquet, const vb_field *field)
{
    vb_page_map *map;
    vb_buffer *encoded = vb_buffer_new(&test_arena);
    ASSERT_OK(vb_page_map_build(&map, &test_arena, parquet, field, &test_error));
    vb_page_map_encode(encoded, map);
    return vb_buffer_view(encoded);
}

static vb_page_map *stored_map(const vb_parquet *parquet, const vb_field *field)
{
    vb_page_map *map;
    ASSERT_OK(
        vb_page_map_decode(&map, &test_arena, encoded_map(parquet, field), field, &test_error));
    return map;
}

static vb_status read_piece(vb_column *out, const vb_page_map *map, vb_file *file, size_t piece)
{
    int64_t first = vb_page_map_first_row(map, piece);
    size_t count = (size_t)(vb_page_map_first_row(map, piece + 1) - first);
    return vb_page_map_read_rows(out, &test_arena, map, file, first, count, &test_error);
}

static void assert_pieces_make_up(const vb_column *column, const vb_page_map *map, vb_file *file)
{
    int64_t first = 0;
    for (size_t piece = 0; piece < vb_page_map_piece_count(map); piece++) {
        vb_column read;
        ASSERT_OK(read_piece(&read, map, file, piece));
        ASSERT_ROWS(&read, render_rows(column, first, read.length));
        assert_int_equal(vb_page_map_first_row(map, piece), first);
        assert_int_equal(vb_page_map_piece_of(map, first), piece);
        first += (int64_t)read.length;
        assert_int_equal(vb_page_map_piece_of(map, first - 1), piece);
    }
    assert_int_equal(first, column->length);
}

static void pieces_and_ranges_give_the_rows_that_were_written(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(1500, 40);
    write_file("a", rows,
               &(vb_parquet_options){
                   .codec = VB_CODEC_ZSTD, .row_group_bytes = 100000, .page_bytes = 900});
    vb_file *file;
    vb_parquet *parquet = open_parquet(&file, vb_local_io(), test_path("a"));
    for (size_t i = 0; i < rows->field->child_count; i++) {
        vb_page_map *map = stored_map(parquet, &rows->field->children[i]);
        assert_pieces_make_up(&rows->children[i], map, file);
        vb_column read;
        ASSERT_OK(vb_page_map_read_rows(&read, &test_arena, map, file, 333, 1000, &test_error));
        ASSERT_ROWS(&read, render_rows(&rows->children[i], 333, 1000));
        ASSERT_FAILS(vb_page_map_read_rows(&read, &test_arena, map, file, 1499, 2, &test_error),
                     VB_INVALID_INPUT, "not among");
    }
}

static void a_vector_costs_one_read_and_its_map_is_small(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(2000, 128);
    const vb_field *field = &rows->field->children[2];
    write_file("a", rows, NULL);
    static faulty_io counted; /* outlives the file, which closes with test_arena */
    faulty_io_init(&counted);
    vb_file *file;
    vb_parquet *parquet = open_parquet(&file, &counted.io, test_path("a"));
    assert_true(encoded_map(parquet, field).size < 128);
    vb_page_map *map = stored_map(parquet, field);
    assert_true(vb_page_map_is_direct(map));
    counted.calls = 0;
    vb_column read;
    ASSERT_OK(vb_page_map_read_rows(&read, &test_arena, map, file, 1234, 1, &test_error));
    assert_true(((const float *)read.children->values)[0] == 1234);
    assert_int_equal(counted.calls, 1);
}

static void planned_rows_need_no_read_after_their_wave(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(1500, 40);
    write_file("a", rows, &(vb_parquet_options){.row_group_bytes = 100000, .page_bytes = 900});
    static faulty_io counted;
    faulty_io_init(&counted);
    vb_file *file;
    vb_parquet *parquet = open_parquet(&file, &counted.io, test_path("a"));
    file->is_remote = true;
    for (size_t i = 0; i < rows->field->child_count; i++) {
        vb_page_map *map = stored_map(parquet, &rows->field->children[i]);
        vb_wave wave = {.arena = &test_arena};
        vb_file *view;
        vb_column read;
        ASSERT_OK(vb_page_map_plan_rows(&wave, map, file, 333, 900, &test_error));
        ASSERT_OK(vb_wave_fetch(&wave, &test_error));
        ASSERT_OK(vb_wave_view(&view, &wave, file, &test_error));
        counted.calls = 0;
        ASSERT_OK(vb_page_map_read_rows(&read, &test_arena, map, view, 333, 900, &test_error));
        ASSERT_ROWS(&read, render_rows(&rows->children[i], 333, 900));
        assert_int_equal(counted.calls, 0);
    }
}

static void other_writers_files_are_mapped_with_or_without_an_offset_index(void **state)
{
    (void)state;
    const char *names[] = {"alltypes_tiny_pages",   "nested_maps.snappy", "datapage_v2.snappy",
                           "int32_with_null_pages", "old_list_structure", "delta_byte_array"};
    for (size_t n = 0; n < VB_COUNT(names); n++) {
        const char *path =
            test_shared_path(vb_arena_format(&test_arena, "corpus/parquet/%s.parquet", names[n]));
        vb_file *file;
        vb_parquet *parquet = open_parquet(&file, vb_local_io(), path);
        vb_stream *stream;
        vb_batch *all;
        ASSERT_OK(open_stream(&stream, path));
        ASSERT_OK(stream->next(&all, stream, &test_error));
        assert_true(vb_stream_give(&test_arena, stream) && vb_batch_give(&test_arena, all));
        for (size_t i = 0; i < stream->schema->child_count; i++)
            assert_pieces_make_up(&all->rows.children[i],
                                  stored_map(parquet, &stream->schema->children[i]), file);
    }
}

static void a_damaged_map_is_refused_or_fails_to_read(void **state)
{
    (void)state;
    const vb_column *rows = numbered_rows(50, 2);
    const vb_field *field = &rows->field->children[2];
    write_file("a", rows, NULL);
    vb_file *file;
    vb_bytes bytes = encoded_map(open_parquet(&file, vb_local_io(), test_path("a")), field);
    uint8_t *data = (uint8_t *)bytes.data;
    vb_page_map *map;
    for (size_t bit = 0; bit < 8 * bytes.size; bit++) {
        assert_int_not_equal(
            vb_page_map_decode(&map, &test_arena, vb_bytes_of(data, bit / 8), field, &test_error),
            VB_OK);
        data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        vb_column read;
        if (vb_page_map_decode(&map, &test_arena, bytes, field, &test_error) == VB_OK &&
            read_piece(&read, map, file, 0) == VB_OK)
            assert_int_equal(read.length, vb_page_map_first_row(map, 1));
        data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(pieces_and_ranges_give_the_rows_that_were_written),
        TEST(a_vector_costs_one_read_and_its_map_is_small),
        TEST(planned_rows_need_no_read_after_their_wave),
        TEST(other_writers_files_are_mapped_with_or_without_an_offset_index),
        TEST(a_damaged_map_is_refused_or_fails_to_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
