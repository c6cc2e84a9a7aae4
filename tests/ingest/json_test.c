#include "support.h"

/* Written with single quotes. */
static const char *json(const char *text)
{
    char *contents = vb_arena_strdup(&test_arena, text);
    for (char *quote = contents; (quote = strchr(quote, '\''));)
        *quote = '"';
    return store("a.json", contents);
}

static void lines_arrays_and_indented_objects_give_the_same_rows(void **state)
{
    (void)state;
    static const char *const files[] = {
        "{'id':1,'s':'}{'}\n{'id':2}\n",
        "\xef\xbb\xbf{'id':1,'s':'}{'}\r\n\r\n{'s':null,'id':2}",
        " [\n {'id': 1,\n  's': '}\\u007b'},\n {'id': 2}\n]\n",
        "{\n 'id': 1,\n 's': '}{'\n}{\n 'id': 2\n}",
    };
    for (size_t i = 0; i < VB_COUNT(files); i++)
        ASSERT_STREAM(rows_of(json(files[i]), NULL), "[1, '}{'], [2, null]");
}

static void types_come_from_all_values(void **state)
{
    (void)state;
    const char *path = json("{'n':1,'code':'12','at':'2026-12-22','o':{'a':[1]},'none':null,'e':{}}"
                            "{'n':2.5,'o':{'a':[],'b':true},'big':18446744073709551615}");
    assert_string_equal(schema_of(path),
                        "n: double, code: string, at: date, o: struct<a: list<long>, b: boolean>, "
                        "none: string, e: string, big: decimal(20, 0)");
}

static void values_of_no_common_type_keep_their_text(void **state)
{
    (void)state;
    ASSERT_STREAM(rows_of(json("{'x':1.50}{'x':[1, true]}{'x':{}}{'x':'a'}"), NULL),
                  "['1.50'], ['[1,true]'], ['{}'], ['a']");
}

static void a_table_decides_types_and_letter_case(void **state)
{
    (void)state;
    const char *table = "id: int, v: list<float>, m: map<string, int>, sku: string";
    ASSERT_STREAM(rows_of(json("{'ID':'7','v':'[1,2]','m':{'k':1},'sku':417}"), table),
                  "[7, [1.0, 2.0], [['k', 1]], '417']");
    ASSERT_FAILS(read_all(json("{'id':1}\n{'v':[1,[2]]}"), table), VB_INVALID_INPUT,
                 "a.json, line 2: \"v\": value 2: \"[2]\" does not fit");
}

static void long_arrays_of_numbers_are_read_like_short_ones(void **state)
{
    (void)state;
    const char *spaces = vb_arena_format(&test_arena, "%300s", "");
    const char *path =
        json(vb_arena_format(&test_arena, "{'v':[1,%s2]}{'v':[%s5e-1]}", spaces, spaces));
    ASSERT_STREAM(rows_of(path, NULL), "[[1.0, 2.0]], [[0.5]]");
    ASSERT_STREAM(rows_of(path, "v: list<string>"), "[['1', '2']], [['5e-1']]");
    ASSERT_FAILS(read_all(path, "v: int"), VB_INVALID_INPUT, "does not fit the type int");
    path = json(vb_arena_format(&test_arena, "{'v':[0.5]}\n{'v':[9007199254740993%s]}", spaces));
    ASSERT_FAILS(read_all(path, NULL), VB_INVALID_INPUT, "line 2: \"v\": value 1: ");
}

static void bad_files_are_refused_with_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'a':1}\n{'a':", "line 2: in the object that starts there: invalid JSON"},
        {"[{'a':1},\n{'a':2}", "line 2: the file is cut short"},
        {"[{'a':1}]\n[{'a':2}]", "follows the array"},
        {"{'a':1}\n[1]", "line 2: \"[1]\" is not an object"},
        {"{'a':1}\n{'a':1,'a':2}", "line 2: \"a\" is given twice"},
        {"{'a\\u0000':1}", "is not UTF-8 text"},
        {"{'id':{'0':1,'1':2}}", "orient=\"records\""},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++)
        ASSERT_FAILS(read_all(json(cases[i][0]), NULL), VB_INVALID_INPUT, cases[i][1]);
}

static void nesting_and_names_are_limited(void **state)
{
    (void)state;
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t i = 0; i < 200; i++)
        vb_buffer_append_text(text, i < 100 ? "{'a':" : (i == 100 ? "1}" : "}"));
    ASSERT_FAILS(read_all(json(vb_buffer_text(text)), NULL), VB_UNSUPPORTED, "nested over");
    text->size = 0;
    for (size_t i = 0; i < 10001; i++)
        vb_buffer_format(text, "{'o':{'k%zu':1}}\n", i);
    ASSERT_FAILS(read_all(json(vb_buffer_text(text)), NULL), VB_UNSUPPORTED, "different names");
    ASSERT_OK(read_all(json(vb_buffer_text(text)), "o: string"));
}

static void a_long_array_is_read_in_pieces(void **state)
{
    (void)state;
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t i = 0; i < 80000; i++)
        vb_buffer_format(text, "%s{'id':%zu,'o':{'s':'\\\\\\'}}, {\\\\'}}\n", i ? "," : "[", i);
    ASSERT_FAILS(read_all(json(vb_buffer_text(text)), NULL), VB_INVALID_INPUT, "line 80001: ");
    vb_buffer_append_text(text, ",{'late':true}]");
    assert_string_equal(schema_of(json(vb_buffer_text(text))),
                        "id: long, o: struct<s: string>, late: boolean");
}

static void sparse_objects_make_small_batches(void **state)
{
    (void)state;
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t i = 0; i < 4000; i++)
        vb_buffer_format(text, "{'k%zu':1}\n", i % 1000);
    vb_stream *rows = rows_of(json(vb_buffer_text(text)), NULL);
    size_t count = 0;
    for (vb_batch *batch; rows->next(&batch, rows, &test_error) == VB_OK && batch;) {
        assert_true(vb_column_byte_size(&batch->rows) < 10 << 20);
        count += batch->rows.length;
        vb_batch_release(batch);
    }
    vb_stream_close(rows);
    assert_int_equal(count, 4000);
}

static void damage_is_refused_by_file_name(void **state)
{
    (void)state;
    const char *text = "[{\"id\":1,\"o\":{\"s\":\"a\\\"\"},\"v\":[0.5,1]},\n{\"v\":null}]";
    assert_true(count_refused_damage("a.json", vb_bytes_of_text(text)) > strlen(text));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(lines_arrays_and_indented_objects_give_the_same_rows),
        TEST(types_come_from_all_values),
        TEST(values_of_no_common_type_keep_their_text),
        TEST(a_table_decides_types_and_letter_case),
        TEST(long_arrays_of_numbers_are_read_like_short_ones),
        TEST(bad_files_are_refused_with_their_place),
        TEST(nesting_and_names_are_limited),
        TEST(a_long_array_is_read_in_pieces),
        TEST(sparse_objects_make_small_batches),
        TEST(damage_is_refused_by_file_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
