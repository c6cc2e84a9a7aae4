#include "io/local.h"
#include "puffin/reader.h"
#include "puffin/writer.h"
#include "support/test.h"

static vb_status read_footer(vb_puffin_footer *out, vb_file **file, const char *path)
{
    ASSERT_OK(vb_io_open_in(file, &test_arena, vb_local_io(), path, &test_error));
    return vb_puffin_read_footer(out, &test_arena, *file, &test_error);
}

static vb_bytes read_blob(vb_file *file, const vb_puffin_blob *blob)
{
    vb_bytes bytes;
    ASSERT_OK(vb_puffin_read_blob(&bytes, &test_arena, file, blob, &test_error));
    return bytes;
}

static vb_puffin_writer *new_writer(vb_arena *arena, const char *name)
{
    vb_puffin_writer *writer;
    ASSERT_OK(vb_puffin_writer_new(&writer, arena, vb_local_io(), test_path(name), &test_error));
    return writer;
}

static void blobs_come_back_from_where_the_writer_said(void **state)
{
    (void)state;
    size_t size = 3 << 20;
    uint8_t *large = vb_arena_alloc(&test_arena, size, 1);
    for (size_t i = 0; i < size; i++)
        large[i] = (uint8_t)(i % 251);
    vb_puffin_writer *writer = new_writer(&test_arena, "a");
    vb_puffin_blob first = {
        "one", (int32_t[]){3, 1}, 2, INT64_MAX, 7, .properties = {&(vb_pair){"k", "v\"é"}, 1}};
    ASSERT_OK(vb_puffin_add_blob(&first, writer, vb_bytes_of_text("abc"), &test_error));
    assert_int_equal(vb_puffin_begin_blob(writer, 64), 64);
    ASSERT_OK(vb_puffin_append(writer, vb_bytes_of(large, 5), &test_error));
    ASSERT_OK(vb_puffin_append(writer, vb_bytes_of(large + 5, size - 5), &test_error));
    vb_puffin_blob second = {.type = "two", .snapshot_id = -1, .sequence_number = -1};
    ASSERT_OK(vb_puffin_end_blob(&second, writer, &test_error));
    uint64_t file_size;
    ASSERT_OK(vb_puffin_finish(&file_size, writer, (vb_pairs){0}, &test_error));

    vb_puffin_footer footer;
    vb_file *file;
    ASSERT_OK(read_footer(&footer, &file, test_path("a")));
    assert_int_equal(file->size, file_size);
    assert_int_equal(footer.blob_count, 2);
    assert_non_null(vb_pairs_get(footer.properties, "created-by"));
    assert_int_equal(footer.blobs[0].snapshot_id, INT64_MAX);
    assert_int_equal(footer.blobs[0].field_ids[1], 1);
    assert_string_equal(vb_pairs_get(footer.blobs[0].properties, "k"), "v\"é");
    assert_true(vb_bytes_equal(read_blob(file, &first), vb_bytes_of_text("abc")));
    assert_int_equal(footer.blobs[1].offset, second.offset);
    assert_true(vb_bytes_equal(read_blob(file, &footer.blobs[1]), vb_bytes_of(large, size)));
}

static void a_footer_larger_than_the_first_read_is_read_whole(void **state)
{
    (void)state;
    vb_puffin_writer *writer = new_writer(&test_arena, "a");
    for (int i = 0; i < 1000; i++)
        ASSERT_OK(vb_puffin_add_blob(&(vb_puffin_blob){.type = "t"}, writer, vb_bytes_of_text("x"),
                                     &test_error));
    ASSERT_OK(vb_puffin_finish(NULL, writer, (vb_pairs){0}, &test_error));
    vb_puffin_footer footer;
    vb_file *file;
    ASSERT_OK(read_footer(&footer, &file, test_path("a")));
    assert_int_equal(footer.blob_count, 1000);
}

static void an_unfinished_file_is_removed(void **state)
{
    (void)state;
    vb_arena arena = {0};
    new_writer(&arena, "a");
    vb_arena_release(&arena);
    vb_file *file;
    ASSERT_FAILS(vb_io_open(&file, vb_local_io(), test_path("a"), &test_error), VB_NOT_FOUND, "");
}

static vb_status read_with_footer(const char *name, const char *json, size_t cut)
{
    vb_buffer *bytes = vb_buffer_new(&test_arena);
    vb_buffer_format(bytes, "PFA1dataPFA1%s", json);
    vb_buffer_append_u64(bytes, strlen(json));
    vb_buffer_append_text(bytes, "PFA1");
    bytes->size -= cut;
    ASSERT_OK(vb_io_store(vb_local_io(), test_path(name), vb_buffer_view(bytes), &test_error));
    vb_puffin_footer footer;
    vb_file *file;
    return read_footer(&footer, &file, test_path(name));
}

#define BLOB(rest)                                                                                 \
    "{\"blobs\":[{\"type\":\"t\",\"fields\":[],\"snapshot-id\":1,\"sequence-number\":1," rest "}]" \
    "}"

static void damage_is_refused_by_name(void **state)
{
    (void)state;
    ASSERT_OK(read_with_footer("a", BLOB("\"offset\":4,\"length\":4"), 0));
    ASSERT_FAILS(read_with_footer("b", BLOB("\"offset\":4,\"length\":4"), 1), VB_CORRUPT,
                 "cut short");
    ASSERT_FAILS(read_with_footer("c", BLOB("\"offset\":4,\"length\":5"), 0), VB_CORRUPT,
                 "blob 1: it lies outside");
    ASSERT_FAILS(read_with_footer("d", BLOB("\"offset\":4"), 0), VB_CORRUPT, "length");
    ASSERT_FAILS(
        read_with_footer("e", BLOB("\"offset\":4,\"length\":4,\"compression-codec\":\"xz\""), 0),
        VB_UNSUPPORTED, "xz");
}

static void the_files_of_apache_iceberg_are_read(void **state)
{
    (void)state;
    vb_puffin_footer footer;
    vb_file *file;
    const char *paths[] = {
        test_shared_path("corpus/iceberg/sample-metric-data-uncompressed.bin"),
        test_shared_path("corpus/iceberg/sample-metric-data-compressed-zstd.bin")};
    for (size_t i = 0; i < VB_COUNT(paths); i++) {
        ASSERT_OK(read_footer(&footer, &file, paths[i]));
        assert_int_equal(footer.blob_count, 2);
        assert_string_equal(footer.blobs[0].type, "some-blob");
        assert_true(
            vb_bytes_equal(read_blob(file, &footer.blobs[0]), vb_bytes_of_text("abcdefghi")));
        assert_int_equal(read_blob(file, &footer.blobs[1]).size, 83);
    }
    ASSERT_OK(read_footer(&footer, &file,
                          test_shared_path("corpus/iceberg/empty-puffin-uncompressed.bin")));
    assert_int_equal(footer.blob_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(blobs_come_back_from_where_the_writer_said),
        TEST(a_footer_larger_than_the_first_read_is_read_whole),
        TEST(an_unfinished_file_is_removed),
        TEST(damage_is_refused_by_name),
        TEST(the_files_of_apache_iceberg_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
