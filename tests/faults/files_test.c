/* Loading and saving users' files, with too little memory or a full disk at any point. */
#include "api/support.h"
#include "avro/container.h"
#include "faults/trial.h"

#define COLUMNS ITEMS ", note: string, box: struct<at: date, tags: map<string, int>>"
#define ROWS "[1, [1, 0], 'caf\xc3\xa9', ['2026-12-22', [['k', 1]]]], [2, [0, 2], null, null]"

static const char *path;
static vb_format format;

static vb_status save(void)
{
    struct ArrowArrayStream *rows;
    UNHARMED(rows = arrow_rows(COLUMNS, ROWS));
    return vb_save_rows(path, rows, format, NULL, &test_error);
}

static vb_status load(void)
{
    struct ArrowArrayStream rows;
    VB_TRY(vb_read_files(&rows, &(vb_input_options){.paths = {&path, 1}}, &test_error));
    return trial_answer_rows(&rows);
}

/* In hexadecimal, as Parquet is not text. */
static const char *read_file(void)
{
    vb_bytes bytes;
    ASSERT_OK(vb_io_load(&bytes, &test_arena, vb_local_io(), path, &test_error));
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t i = 0; i < bytes.size; i++)
        vb_buffer_format(text, "%02x", bytes.data[i]);
    return vb_buffer_text(text);
}

static void store(const char *name, vb_bytes bytes)
{
    path = test_path(name);
    ASSERT_OK(vb_io_store(vb_local_io(), path, bytes, &test_error));
}

static void a_saved_file_is_the_old_one_or_the_new_and_loads_rightly(void **state)
{
    (void)state;
    static const char *const names[] = {"a.parquet", "a.csv", "a.json", "a.jsonl", "a.txt"};
    for (size_t i = 0; i < VB_COUNT(names); i++) {
        store(names[i], vb_bytes_of_text("old"));
        ASSERT_OK(vb_format_of_path(&format, path, &test_error));
        trial_run((trial){.call = save, .read_back = read_file});
        ASSERT_OK(save());
        if (format != VB_FORMAT_TABLE)
            trial_run((trial){.call = load});
    }
}

static void an_avro_file_gives_the_right_rows_or_an_error(void **state)
{
    (void)state;
    const char *schema = "{\"type\":\"record\",\"name\":\"R\",\"fields\":[{\"name\":\"a\",\"type\":"
                         "[\"null\",{\"type\":\"array\",\"items\":\"string\"}]}]}";
    vb_buffer *file = vb_buffer_new(&test_arena);
    vb_avro_writer *writer;
    ASSERT_OK(vb_avro_writer_new(&writer, &test_arena, file, vb_bytes_of_text(schema),
                                 (vb_pairs){0}, VB_CODEC_DEFLATE, &test_error));
    vb_buffer_append(vb_avro_writer_block(writer), "\2\2\2x", 5);
    ASSERT_OK(vb_avro_writer_end_value(writer, &test_error));
    ASSERT_OK(vb_avro_writer_flush(writer, &test_error));
    store("a.avro", vb_buffer_view(file));
    trial_run((trial){.call = load});
}

static void a_matrix_gives_the_right_rows_or_an_error(void **state)
{
    (void)state;
    store("a.npy", vb_bytes_of("\x93NUMPY\1\0\x37\0"
                               "{'descr': '|u1', 'fortran_order': True, 'shape': (2,2)}\1\2\3\4",
                               69));
    trial_run((trial){.call = load});
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        TEST(a_saved_file_is_the_old_one_or_the_new_and_loads_rightly),
        TEST(an_avro_file_gives_the_right_rows_or_an_error),
        TEST(a_matrix_gives_the_right_rows_or_an_error),
    };
    cmocka_set_test_filter(count > 1 ? arguments[1] : NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
