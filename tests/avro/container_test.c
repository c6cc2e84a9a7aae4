#include "avro/container.h"
#include "avro/support.h"
#include "base/random.h"

static const vb_codec codecs[] = {VB_CODEC_NONE, VB_CODEC_DEFLATE, VB_CODEC_SNAPPY, VB_CODEC_ZSTD};

static vb_bytes file_of(vb_codec codec, int64_t count)
{
    vb_buffer *file = vb_buffer_new(&test_arena);
    vb_avro_writer *writer;
    ASSERT_OK(vb_avro_writer_new(&writer, &test_arena, file,
                                 json_of(RECORD("R", FIELD("n", "'long'"))),
                                 (vb_pairs){&(vb_pair){"key", "value"}, 1}, codec, &test_error));
    for (int64_t i = 0; i < count; i++) {
        vb_buffer_append_zigzag(vb_avro_writer_block(writer), i * i);
        ASSERT_OK(vb_avro_writer_end_value(writer, &test_error));
    }
    ASSERT_OK(vb_avro_writer_flush(writer, &test_error));
    return vb_buffer_view(file);
}

static vb_status count_values(size_t *out, vb_arena *arena, vb_avro_source source)
{
    vb_avro_reader *reader;
    VB_TRY(vb_avro_reader_open(&reader, arena, source, &test_error));
    for (*out = 0;; ++*out) {
        vb_cursor *cursor;
        VB_TRY(vb_avro_reader_next(&cursor, reader, &test_error));
        if (!cursor)
            return VB_OK;
        vb_avro_skip(cursor, vb_avro_reader_schema(reader));
    }
}

static vb_status count_in(size_t *out, vb_bytes bytes)
{
    vb_arena arena = {0};
    vb_status status = count_values(out, &arena, (vb_avro_source){.start = bytes});
    vb_arena_release(&arena);
    return status;
}

/* As a pipe might. */
static vb_status read_a_little(void *out, size_t *size, void *context, vb_error *error)
{
    (void)error;
    vb_cursor *rest = context;
    *size = VB_MIN(rest->left, 1 + rest->left % 37);
    vb_cursor_copy(out, rest, *size);
    return VB_OK;
}

static void values_come_back_under_each_codec_however_the_bytes_arrive(void **state)
{
    (void)state;
    for (size_t i = 0; i < VB_COUNT(codecs); i++) {
        vb_cursor rest = vb_cursor_over(file_of(codecs[i], 40000));
        vb_avro_source source = {vb_cursor_take(&rest, 20 * i), read_a_little, &rest};
        vb_avro_reader *reader;
        ASSERT_OK(vb_avro_reader_open(&reader, &test_arena, source, &test_error));
        assert_string_equal(vb_avro_reader_metadata(reader, "key"), "value");
        vb_cursor *cursor;
        for (int64_t n = 0; n < 40000; n++) {
            ASSERT_OK(vb_avro_reader_next(&cursor, reader, &test_error));
            assert_int_equal(vb_cursor_zigzag(cursor), n * n);
        }
        ASSERT_OK(vb_avro_reader_next(&cursor, reader, &test_error));
        assert_null(cursor);
    }
}

static void a_file_cut_short_is_an_error_not_fewer_records(void **state)
{
    (void)state;
    for (size_t i = 0; i < VB_COUNT(codecs); i++) {
        vb_bytes file = file_of(codecs[i], 50);
        size_t header_size = file_of(codecs[i], 0).size;
        size_t count;
        for (size_t size = 0; size < file.size; size++) {
            if (size != header_size)
                ASSERT_FAILS(count_in(&count, vb_bytes_of(file.data, size)), VB_CORRUPT, "");
        }
    }
}

static void damaged_bytes_never_change_the_number_of_records(void **state)
{
    (void)state;
    vb_random random = {1};
    for (size_t i = 0; i < VB_COUNT(codecs); i++) {
        vb_bytes file = file_of(codecs[i], 50);
        for (int round = 0; round < 500; round++) {
            uint8_t *copy = vb_arena_copy(&test_arena, file.data, file.size);
            copy[vb_random_below(&random, file.size)] = (uint8_t)vb_random_next(&random);
            size_t count;
            assert_true(count_in(&count, vb_bytes_of(copy, file.size)) != VB_OK || count == 50);
        }
    }
}

static void values_of_no_bytes_are_skipped_at_once(void **state)
{
    (void)state;
    vb_cursor cursor = vb_cursor_over(BYTES("\xfe\xff\xff\xff\xff\xff\xff\xff\x7f\0"));
    vb_avro_skip(&cursor, schema_of(doubling_schema("'null'", "", 60)));
    vb_avro_skip(&cursor, schema_of(ARRAY("'null'")));
    assert_true(!cursor.failed && cursor.left == 0);
    vb_avro_skip(&cursor, schema_of(RECORD("Endless", FIELD("a", "'Endless'"))));
    assert_true(cursor.failed);
}

static void the_files_of_apache_avro_are_read(void **state)
{
    (void)state;
    const char *names[] = {"", "-deflate", "-snappy", "-zstd", "-sorted"};
    size_t count = 0;
    for (size_t i = 0; i < VB_COUNT(names); i++) {
        const char *name = vb_arena_format(&test_arena, "corpus/avro/weather%s.avro", names[i]);
        ASSERT_OK(count_in(&count, shared_file(name)));
        assert_int_equal(count, 5);
    }
    ASSERT_OK(count_in(&count, shared_file("corpus/avro/syncInMeta.avro")));
    ASSERT_FAILS(count_in(&count, shared_file("corpus/avro/test.avro12")), VB_CORRUPT,
                 "does not start as");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_come_back_under_each_codec_however_the_bytes_arrive),
        TEST(a_file_cut_short_is_an_error_not_fewer_records),
        TEST(damaged_bytes_never_change_the_number_of_records),
        TEST(values_of_no_bytes_are_skipped_at_once),
        TEST(the_files_of_apache_avro_are_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
