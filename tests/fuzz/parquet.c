/* Parquet files with their Thrift, the encodings that only other writers use, and page maps. */
#include "base/arithmetic.h"
#include "base/bits.h"
#include "fuzz/fuzz.h"
#include "fuzz/memory_io.h"
#include "parquet/page_map.h"
#include "parquet/transcode.h"
#include "parquet/writer.h"

enum {
    MOST_PARTS = 4, /* row groups, pieces or columns that are tried */
    MOST_SELECTED_ROWS = 1 << 16,
    TRAILER_SIZE = 8,
};

static vb_bytes parquet_of(const vb_column *rows, vb_codec codec, size_t page_bytes)
{
    memory_io *store = memory_io_new();
    vb_parquet_options options = VB_PARQUET_DEFAULTS;
    options.codec = codec;
    options.page_bytes = page_bytes;
    options.row_group_bytes = 4 * page_bytes;
    vb_output *output;
    vb_parquet_writer *writer;
    ASSERT_OK(vb_io_create(&output, &store->io, "seed", &test_error));
    ASSERT_OK(vb_parquet_writer_new(&writer, output, rows->field, &options, &test_error));
    for (int i = 0; i < 4; i++)
        ASSERT_OK(vb_parquet_writer_append(writer, rows, &test_error));
    ASSERT_OK(vb_parquet_writer_finish(&(vb_parquet_summary){0}, &test_arena, writer, &test_error));
    vb_parquet_writer_release(writer);
    ASSERT_OK(vb_output_finish(output, &test_error));
    return *memory_io_find(store, "seed");
}

/* A small file for each column, so that most changes hit something that matters. */
static void seed_each_column(void (*seed)(vb_bytes file))
{
    static const vb_codec codecs[] = {VB_CODEC_SNAPPY, VB_CODEC_GZIP, VB_CODEC_ZSTD,
                                      VB_CODEC_BROTLI, VB_CODEC_LZ4_BLOCK};
    const vb_column *all = &fuzz_rows()->rows;
    for (size_t i = 0; i < all->field->child_count; i++) {
        vb_field schema = *all->field;
        schema.children += i;
        schema.child_count = 1;
        const vb_column rows = {&schema, .length = all->length, .children = &all->children[i]};
        seed(parquet_of(&rows, VB_CODEC_NONE, i % 2 ? 16 : 1024));
        if (i < VB_COUNT(codecs))
            seed(parquet_of(&rows, codecs[i], 1024));
    }
}

static void seed_files(void)
{
    seed_each_column(fuzz_seed);
}

static vb_status read_by_map(vb_arena *arena, const vb_page_map *map, vb_file *file,
                             vb_error *error)
{
    vb_column column;
    for (size_t piece = 0; piece < VB_MIN(vb_page_map_piece_count(map), MOST_PARTS); piece++) {
        const int64_t first = vb_page_map_first_row(map, piece);
        const int64_t end = vb_page_map_first_row(map, piece + 1);
        if (end == first || end - first > MOST_SELECTED_ROWS)
            continue;
        VB_TRY(
            vb_page_map_read_rows(&column, arena, map, file, first, (size_t)(end - first), error));
        VB_TRY(fuzz_inspect(&column, error));
        VB_TRY(vb_page_map_read_rows(&column, arena, map, file, end - 1, 1, error));
        VB_TRY(fuzz_inspect(&column, error));
    }
    return VB_OK;
}

static vb_status read_last_row(vb_arena *arena, const vb_parquet *parquet, vb_error *error)
{
    const int64_t count = vb_parquet_row_count(parquet);
    if (count == 0 || count > MOST_SELECTED_ROWS)
        return VB_OK;
    uint8_t *selection = vb_bits_new(arena, (size_t)count, false);
    vb_bit_set(selection, (size_t)count - 1);
    vb_parquet_scan *scan;
    VB_TRY(vb_parquet_scan_open(&scan, parquet, vb_parquet_group_count(parquet) - 1,
                                vb_parquet_schema(parquet), selection, error));
    vb_batch *batch = NULL;
    vb_status status = vb_parquet_scan_next(&batch, &(int64_t){0}, scan, error);
    if (batch)
        status = fuzz_inspect(&batch->rows, error);
    vb_batch_release(batch);
    vb_parquet_scan_close(scan);
    return status;
}

static vb_status read_at_random(vb_arena *arena, vb_file *file, vb_error *error)
{
    vb_parquet *parquet;
    VB_TRY(vb_parquet_open(&parquet, arena, file, error));
    const vb_field *schema = vb_parquet_schema(parquet);
    for (size_t i = 0; i < VB_MIN(schema->child_count, MOST_PARTS); i++) {
        const vb_field *field = &schema->children[i];
        if (vb_parquet_group_count(parquet) && !vb_kind_is_nested(field->kind))
            vb_parquet_bounds(parquet, 0, field);
        vb_page_map *map;
        VB_TRY(vb_page_map_build(&map, arena, parquet, field, error));
        VB_TRY(read_by_map(arena, map, file, error));
    }
    return read_last_row(arena, parquet, error);
}

static vb_status read_file(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_file *file = memory_file(arena, input);
    vb_stream *rows;
    VB_TRY(vb_parquet_stream(&rows, file, error));
    vb_error later;
    vb_status status = fuzz_drain(rows, error);
    vb_status by_map = read_at_random(arena, file, status == VB_OK ? error : &later);
    return status == VB_OK ? by_map : status;
}

/* Where the footer starts, and then the file without its trailer. So the footer may change in
 * length, as it must for a small number to become a large one. */
static void seed_without_trailer(vb_bytes file)
{
    uint32_t footer_size;
    file.size -= TRAILER_SIZE;
    memcpy(&footer_size, file.data + file.size, sizeof footer_size);
    vb_buffer *input = vb_buffer_new(&test_arena);
    vb_buffer_append_varint(input, file.size - footer_size);
    vb_buffer_append_bytes(input, file);
    fuzz_seed(vb_buffer_view(input));
}

static void seed_footers(void)
{
    seed_each_column(seed_without_trailer);
}

static vb_status add_trailer_and_read(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    const uint64_t footer_start = vb_cursor_varint(&cursor);
    vb_buffer *file = vb_buffer_new(arena);
    vb_buffer_append(file, cursor.next, cursor.left);
    vb_buffer_append_u32(file, (uint32_t)(cursor.left - footer_start));
    vb_buffer_append_text(file, VB_PARQUET_MAGIC);
    return read_file(arena, vb_buffer_view(file), error);
}

/* The type, the encoding, the number of values, and then their bytes. */
static void seed_encodings(void)
{
#define DELTAS(first) "\x80\x01\x04\x03" first "\x00\x00\x00\x00\x00"
#define SEED(type, text) fuzz_seed_choice(type, vb_bytes_of(text, sizeof(text) - 1))
    SEED(VB_PHYSICAL_BOOLEAN, "\x00\x08\x55");
    SEED(VB_PHYSICAL_BOOLEAN, "\x03\x08\x02\x00\x00\x00\x10\x01");
    SEED(VB_PHYSICAL_FLOAT, "\x09\x02streamed");
    SEED(VB_PHYSICAL_INT32, "\x05\x03" DELTAS("\x02"));
    SEED(VB_PHYSICAL_INT64, "\x05\x03\x80\x01\x04\x03\x02\x01\x21\x00\x00\x00"
                            "packed deltas");
    SEED(VB_PHYSICAL_BYTE_ARRAY, "\x06\x03" DELTAS("\x02") "xyz");
    SEED(VB_PHYSICAL_BYTE_ARRAY, "\x07\x03" DELTAS("\x00") DELTAS("\x02") "xyz");
#undef SEED
#undef DELTAS
}

static vb_status decode_values(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    const uint8_t type = vb_cursor_u8(&cursor);
    const vb_element element = {.physical = type % 8, .length = type / 8 + 1};
    const int32_t encoding = vb_cursor_u8(&cursor);
    const size_t count = vb_cursor_varint(&cursor) % MOST_SELECTED_ROWS;
    vb_bytes values = vb_cursor_take(&cursor, cursor.left);
    return vb_transcode_to_plain(&values, vb_buffer_new(arena), &element, encoding, count, error);
}

static const vb_field *mapped_schema;
static vb_file *mapped_file;

static void seed_page_maps(void)
{
    const vb_column *rows = &fuzz_rows()->rows;
    mapped_schema = rows->field;
    mapped_file = memory_file(&test_arena, parquet_of(rows, VB_CODEC_NONE, 16));
    vb_parquet *parquet;
    ASSERT_OK(vb_parquet_open(&parquet, &test_arena, mapped_file, &test_error));
    for (size_t i = 0; i < mapped_schema->child_count; i++) {
        vb_page_map *map;
        ASSERT_OK(vb_page_map_build(&map, &test_arena, parquet, &mapped_schema->children[i],
                                    &test_error));
        vb_buffer *stored = vb_buffer_new(&test_arena);
        vb_page_map_encode(stored, map);
        fuzz_seed_choice(i, vb_buffer_view(stored));
    }
}

static vb_status read_page_map(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    const size_t column = vb_cursor_u8(&cursor) % mapped_schema->child_count;
    vb_page_map *map;
    VB_TRY(vb_page_map_decode(&map, arena, vb_cursor_take(&cursor, cursor.left),
                              &mapped_schema->children[column], error));
    return read_by_map(arena, map, mapped_file, error);
}

const fuzz_target fuzz_parquet_targets[] = {
    {"parquet", seed_files, read_file},
    {"parquet_footer", seed_footers, add_trailer_and_read},
    {"parquet_encodings", seed_encodings, decode_values},
    {"page_map", seed_page_maps, read_page_map},
    {0},
};
