#include <sys/stat.h>

#include "io/local.h"
#include "support/rows.h"
#include "text/save.h"
#include "text/write.h"

static const char *contents(void)
{
    vb_bytes bytes;
    ASSERT_OK(vb_io_load(&bytes, &test_arena, vb_local_io(), test_path("out"), &test_error));
    return vb_arena_text(&test_arena, bytes);
}

static const char *written(vb_format format, const char *schema, const char *rows)
{
    vb_stream *stream = test_stream(test_schema(schema), rows);
    ASSERT_OK(vb_save_to_path(test_path("out"), stream, format, NULL, &test_error));
    vb_stream_close(stream);
    return contents();
}

static const char *reported(vb_format format, const char *json)
{
    FILE *out = fopen(test_path("out"), "we");
    ASSERT_OK(vb_text_write_report(out, json, (vb_names){0}, format, &test_error));
    assert_int_equal(fclose(out), 0);
    return contents();
}

static void a_table_aligns_wide_text_and_shortens_vectors(void **state)
{
    (void)state;
    assert_string_equal(written(VB_FORMAT_TABLE, "id: long, s: string, v: list<float>",
                                "[1, '氷の器', [1, 2, 3, 4, 5]], [100, null, [0.5]]"),
                        " id  s       v\n"
                        "  1  氷の器  [1, 2, 3, … 5 values]\n"
                        "100  null    [0.5]\n");
}

static void json_keeps_types_and_is_valid_for_every_value(void **state)
{
    (void)state;
    const char *schema = "n: long, x: float, d: decimal(5, 2), m: map<int, date>";
    const char *rows = "[9007199254740993, 'NaN', '1.50', [[1, '2026-12-22']]]";
    assert_string_equal(
        written(VB_FORMAT_JSONL, schema, rows),
        "{\"n\":9007199254740993,\"x\":\"NaN\",\"d\":\"1.50\",\"m\":{\"1\":\"2026-12-22\"}}\n");
    assert_string_equal(written(VB_FORMAT_JSON, "n: int", "[1], [2]"),
                        "[\n{\"n\":1},\n{\"n\":2}\n]\n");
    assert_string_equal(written(VB_FORMAT_JSON, "n: int", ""), "[]\n");
}

static void a_spreadsheet_finds_no_formula(void **state)
{
    (void)state;
    assert_string_equal(written(VB_FORMAT_CSV, "s: string, n: int",
                                "['=1+1', -1], ['@a', null], [' +a', 0], ['-2', 0], ['-2-2', 0], "
                                "['a;=b', 0], ['', 0], [null, 0]"),
                        "s,n\n'=1+1,-1\n'@a,\n\"' +a\",0\n-2,0\n'-2-2,0\n\"a;=b\",0\n\"\",0\n,0\n");
    assert_string_equal(reported(VB_FORMAT_CSV, "{\"=a\":\"=b\"}"), "'=a\n'=b\n");
}

static void a_terminal_finds_no_control_sequence(void **state)
{
    (void)state;
    for (vb_format format = VB_FORMAT_TABLE; format <= VB_FORMAT_JSONL; format++) {
        const char *texts[] = {
            written(format, "s: string, l: list<string>", "['\\u001b[2J\\r\\u009b', ['\\u001b']]"),
            reported(format, "{\"\\u001b\":{\"\\u009b\":[\"\\u001b[2J\\r\"]}}"),
        };
        for (size_t i = 0; i < VB_COUNT(texts); i++) {
            assert_non_null(strstr(texts[i], "[2J"));
            assert_null(strpbrk(texts[i], "\x1b\r\x9b"));
        }
    }
}

static bool stop_after_the_first_batch(void *context, const char *stage, int64_t done,
                                       int64_t total)
{
    (void)context;
    (void)stage;
    (void)total;
    return done == 0;
}

static vb_status count_file(void *context, const vb_file_info *file, vb_error *error)
{
    (void)file;
    (void)error;
    ++*(size_t *)context;
    return VB_OK;
}

static void a_failure_leaves_the_old_file_and_nothing_else(void **state)
{
    (void)state;
    written(VB_FORMAT_CSV, "old: int", "");
    const vb_run run = {.progress = stop_after_the_first_batch};
    for (vb_format format = VB_FORMAT_TABLE; format <= VB_FORMAT_PARQUET; format++) {
        vb_stream *rows = test_stream(test_schema("n: int"), "[1]");
        ASSERT_FAILS(vb_save_to_path(test_path("out"), rows, format, &run, &test_error),
                     VB_CANCELLED, "out was not written");
        vb_stream_close(rows);
    }
    size_t files = 0;
    ASSERT_OK(vb_io_list(vb_local_io(), test_folder(), count_file, &files, &test_error));
    assert_int_equal(files, 1);
    assert_string_equal(contents(), "old\n");
}

static void a_private_file_stays_private(void **state)
{
    (void)state;
    written(VB_FORMAT_CSV, "old: int", "");
    assert_int_equal(chmod(test_path("out"), S_IRUSR | S_IWUSR), 0);
    assert_string_equal(written(VB_FORMAT_CSV, "new: int", ""), "new\n");
    struct stat status;
    assert_int_equal(stat(test_path("out"), &status), 0);
    assert_int_equal(status.st_mode & ACCESSPERMS, S_IRUSR | S_IWUSR);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_table_aligns_wide_text_and_shortens_vectors),
        TEST(json_keeps_types_and_is_valid_for_every_value),
        TEST(a_spreadsheet_finds_no_formula),
        TEST(a_terminal_finds_no_control_sequence),
        TEST(a_failure_leaves_the_old_file_and_nothing_else),
        TEST(a_private_file_stays_private),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
