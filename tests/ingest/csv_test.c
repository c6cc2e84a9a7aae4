#include "base/random.h"
#include "support.h"

static vb_stream *csv(const char *text, const char *table)
{
    return rows_of(store("a.csv", text), table);
}

static vb_status load(const char *text, const char *table)
{
    return read_all(store("a.csv", text), table);
}

static void every_dialect_gives_the_same_rows(void **state)
{
    (void)state;
    static const char *const files[] = {
        "id,name\n1,a b\n2,\"c,\"\"d\"\"\"\n",
        "id,name\r\n1,a b\r\n2,\"c,\"\"d\"\"\"",
        "id,name\r1,a b\r2,\"c,\"\"d\"\"\"\r\r",
        "\xef\xbb\xbfid;name\n1;a b\n2;c,\"d\"\n",
        "id\tname\n1\ta b\n2\tc,\"d\"\n",
        "id|name\n1|a b\n2|c,\"d\"\n",
        "sep=:\nid:name\n1:a b\n2:c,\"d\"\n",
        "\"id\",\"name\"\n\"1\",\"a b\"\n\"2\",\"c,\"\"d\"\"\"\n",
        "id, name\n1, a b\n2, \"c,\"\"d\"\"\" \n",
        "\n,,\nid ,name,\n\n1,a b,\n  \n2,\"c,\"\"d\"\"\",\n,,\n",
        ",id,name\n0,1,a b\n1,2,\"c,\"\"d\"\"\"\n",
    };
    for (size_t i = 0; i < VB_COUNT(files); i++) {
        const char *path = store("a.csv", files[i]);
        assert_string_equal(schema_of(path), "id: long, name: string");
        ASSERT_STREAM(rows_of(path, NULL), "[1, 'a b'], [2, 'c,\"d\"']");
    }
}

static void inference_changes_no_value(void **state)
{
    (void)state;
    static const char *const columns[][2] = {
        {"1\n-2\nNA", "long"},
        {"1\n00417", "string"},
        {"1\n+4930", "string"},
        {"1\n12E3", "string"},
        {"1\n2.5\n1e-05\n-inf\nNaN\n.5", "double"},
        {"9007199254740993\n1", "long"},
        {"9007199254740993\n1.5", "string"},
        {"18446744073709551615\n1", "decimal(20, 0)"},
        {"123456789012345678901", "string"},
        {"99999999999999.99", "string"},
        {"0.1234567890123456789012", "string"},
        {"1.000000000000000056e-01\n0.000000000000000000e+00", "double"},
        {"1e-999", "string"},
        {"TRUE\nfalse", "boolean"},
        {"t\nf", "string"},
        {"NA\nnull", "string"},
        {"Nan\nInf", "string"},
        {"2026-12-22", "date"},
        {"2026-02-30", "string"},
        {"01/02/2026", "string"},
        {"09:30:00", "time"},
        {"12:30", "string"},
        {"2026-12-22 09:30:00", "timestamp"},
        {"2026-12-22T09:30:00+01:00", "timestamptz"},
        {"2026-12-22T09:30:00Z\n2026-12-22T09:30:00", "string"},
        {"2026-12-22T09:30:00.123456789", "string"},
        {"[1 2]\n[]", "list<long>"},
        {"[1 2]\n[0.5 NaN]\nnan", "list<double>"},
        {"[1 2]\n[see above]", "string"},
        {"[1 2]\n3", "string"},
        {"[007]", "string"},
        {"{}\n[]", "string"},
        {"(2.25)", "string"},
    };
    for (size_t i = 0; i < VB_COUNT(columns); i++) {
        const char *path = store("a.csv", vb_arena_format(&test_arena, "x\n%s\n", columns[i][0]));
        assert_string_equal(schema_of(path), vb_arena_format(&test_arena, "x: %s", columns[i][1]));
    }
}

static void only_an_unquoted_empty_cell_is_a_null_string(void **state)
{
    (void)state;
    ASSERT_STREAM(
        csv("id,s,n\n1,,\n2,\"\",\"\"\n3,NA,NA\n4, x ,\\N\n", "id: int, s: string, n: int"),
        "[1, null, null], [2, '', null], [3, 'NA', null], [4, ' x ', null]");
}

static void vectors_are_read_as_programs_print_them(void **state)
{
    (void)state;
    static const char *const cells[] = {
        "[1.5, -2]",
        "[ 1.5e+00\n -2.  ]",
        "{1.5,-2}",
        "(1.5, -2,)",
        "1.5 -2",
        "[np.float32(1.5), np.float64(-2.0)]",
        "array([ 1.5, -2. ], dtype=float32)",
        "tensor([ 1.5000, -2.0000], device='cuda:0')",
    };
    for (size_t i = 0; i < VB_COUNT(cells); i++)
        ASSERT_STREAM(csv(vb_arena_format(&test_arena, "v\n\"%s\"", cells[i]), "v: list<float>"),
                      "[[1.5, -2.0]]");
}

static void bad_cells_are_refused_with_their_place(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"1,[1 ... 2]", "NumPy cut the vector short"},
        {"1,\"[1,,2]\"", "value 2 is missing"},
        {"1,[1 2x]", "value 2: \"2x\""},
        {"1,[1e39]", "out of range"},
        {"1,\"[0,5 0,25]\"", "commas separate only some"},
        {"1,[1 2", "value 1: \"[1\""},
        {"1,\"[1 2", "never closed"},
        {"1,\"[1]\"2", "text follows a closing quote"},
        {"1", "it has 1 cell, but line 1 names 2"},
        {"1,[1],3", "it has 3 cells"},
        {"9007199254740993,[1]", "cannot be held exactly"},
    };
    for (size_t i = 0; i < VB_COUNT(cases); i++) {
        const char *text = vb_arena_format(&test_arena, "n,v\r\n0,\"[1\r\n2]\"\r\n%s", cases[i][0]);
        ASSERT_FAILS(load(text, "n: double, v: list<float>"), VB_INVALID_INPUT, cases[i][1]);
        assert_non_null(strstr(test_error.message, "a.csv, line 4: "));
    }
}

static void bad_headers_are_refused(void **state)
{
    (void)state;
    ASSERT_FAILS(load("", NULL), VB_INVALID_INPUT, "is empty");
    ASSERT_FAILS(load("\n \n", NULL), VB_INVALID_INPUT, "it has no header");
    ASSERT_FAILS(load("a,a\n1,2", NULL), VB_INVALID_INPUT, "two columns are named \"a\"");
    ASSERT_FAILS(load("a,,c\n1,2,3", NULL), VB_INVALID_INPUT, "column 2 has a value but no name");
    ASSERT_FAILS(load("1,mug,[0.5 1]\n", NULL), VB_INVALID_INPUT, "must name the columns");
    ASSERT_FAILS(load("caf\xe9\n1", NULL), VB_INVALID_INPUT, "give the file's encoding");
    ASSERT_FAILS(load("PK\x03\x04", NULL), VB_UNSUPPORTED, "zip archive");
}

/* Returns the text of `count` rows, whose second cells are `names`. */
static vb_buffer *random_file(const char **names, size_t count, const char *line_end)
{
    static const char *const parts[] = {"a", "é", ",", "\"", "\n", "\r\n", " ", "\t", "long words"};
    vb_random random = {count};
    vb_buffer *text = vb_buffer_new(&test_arena);
    vb_buffer_format(text, "id,name%s", line_end);
    for (size_t row = 0; row < count; row++) {
        vb_buffer name = {0};
        for (size_t i = vb_random_below(&random, 30); i < 30; i++)
            vb_buffer_append_text(&name, parts[vb_random_below(&random, VB_COUNT(parts))]);
        names[row] = vb_buffer_finish(&name, &test_arena);
        bool quoted = names[row][0] == '"' || strpbrk(names[row], ",\n");
        vb_buffer_format(text, "%zu,%s", row, quoted ? "\"" : "");
        for (const char *next = names[row]; *next; next++)
            vb_buffer_append(text, *next == '"' ? "\"\"" : next, 1U + (quoted && *next == '"'));
        vb_buffer_format(text, "%s%s", quoted ? "\"" : "", line_end);
    }
    return text;
}

static void pieces_keep_rows_whole_and_in_order(void **state)
{
    (void)state;
    enum {
        ROWS = 70000
    };
    static const char *const line_ends[] = {"\n", "\r\n", "\r"};
    const char **names = VB_NEW_ARRAY(&test_arena, const char *, ROWS);
    for (size_t i = 0; i < VB_COUNT(line_ends); i++) {
        vb_buffer *text = random_file(names, ROWS, line_ends[i]);
        vb_stream *rows = csv(vb_buffer_text(text), NULL);
        size_t seen = 0;
        size_t line = 2;
        for (vb_batch *batch; rows->next(&batch, rows, &test_error) == VB_OK && batch;) {
            for (size_t row = 0; row < batch->rows.length; row++, seen++) {
                assert_int_equal(vb_column_value(&batch->rows.children[0], row).integer, seen);
                assert_true(vb_bytes_equal(vb_column_value(&batch->rows.children[1], row).bytes,
                                           vb_bytes_of_text(names[seen])));
                for (const char *end = names[seen]; end; line++)
                    end = (end = strchr(end, '\n')) ? end + 1 : NULL;
            }
            vb_batch_release(batch);
        }
        vb_stream_close(rows);
        assert_int_equal(seen, ROWS);

        vb_buffer_append_text(text, "007,last");
        assert_string_equal(schema_of(store("a.csv", vb_buffer_text(text))),
                            "id: string, name: string");
        vb_buffer_append_text(text, ",extra");
        ASSERT_FAILS(load(vb_buffer_text(text), NULL), VB_INVALID_INPUT,
                     vb_arena_format(&test_arena, "line %zu: ", line));
    }
}

static void damage_is_refused_by_file_name(void **state)
{
    (void)state;
    const char *text = ",id,s,v\r\n0,1,\"a\"\"b\",\"[0.5, np.float32(1)]\"\n1,2,c,array([1 2])\n";
    assert_true(count_refused_damage("a.csv", vb_bytes_of_text(text)) > 40);
}

static void a_first_column_with_no_name_is_dropped_only_if_it_numbers_the_rows(void **state)
{
    (void)state;
    ASSERT_STREAM(csv(",n\n7,1\n3,2\n", NULL), "[1], [2]");
    ASSERT_FAILS(load(",n\n7,1\nsku-9,2\n", NULL), VB_INVALID_INPUT, "line 3: the first column");
    ASSERT_FAILS(load(",n\n007,1\n", "n: int"), VB_INVALID_INPUT, "not row numbers");
}

static void the_first_bad_cell_is_reported_whatever_its_column(void **state)
{
    (void)state;
    const char *table = "a: int, b: int";
    ASSERT_FAILS(load("a,b\n1,1\n2,x\ny,3\n4\n", table), VB_INVALID_INPUT, "line 3: \"b\"");
    ASSERT_FAILS(load("a,b\n1,1\nx,y\n3,z\n", table), VB_INVALID_INPUT, "line 3: \"a\"");
    ASSERT_FAILS(load("a,b\n1,1\n2\nx,3\n", table), VB_INVALID_INPUT, "line 3: it has 1 cell");
}

/* Spaces around the cells make every record and number take the careful path. */
static void usual_cells_read_as_any_others_do(void **state)
{
    (void)state;
    static const char *const cells[][7] = {
        {"0", "-12", "123456789012345678", "-9223372036854775808", "", "NA", "5.0"},
        {"0.5", "-0.0", "0.30000000000000004", "1e-7", "", "12345678.25", "7"},
        {"true", "false", "TRUE", "False", "", "1", "null"},
        {"2026-12-22", "1969-12-31", "2024-02-29", "2026-1-2", "", "NaT", "0001-01-01"},
        {"a", "żółć", "", "thirty-three bytes of plain text..", "NA", "a\tb", "\"c,d\""},
    };
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    vb_random random = {3};
    for (size_t round = 0; round < 6; round++) {
        const char *rendered[2];
        vb_random_next(&random);
        for (size_t is_spaced = 0; is_spaced < 2; is_spaced++) {
            vb_random same = random;
            vb_buffer *text = vb_buffer_new(&test_arena);
            vb_buffer_append_text(text, is_spaced ? "a, b, c, d, e\n" : "a,b,c,d,e\n");
            for (size_t i = 0; i < 3000 * VB_COUNT(cells); i++) {
                size_t column = i % VB_COUNT(cells);
                size_t choices = vb_random_below(&same, 50) ? 5 : 7;
                vb_buffer_format(text, "%s%s%s", cells[column][vb_random_below(&same, choices)],
                                 is_spaced && column < 4 ? " ,"
                                 : column < 4            ? ","
                                                         : "",
                                 column < 4 ? "" : ends[round % 3]);
            }
            rendered[is_spaced] = test_render_stream(
                csv(vb_buffer_text(text), "a: long, b: double, c: boolean, d: date, e: string"));
        }
        assert_string_equal(rendered[0], rendered[1]);
    }
}

static void a_letter_that_its_encoding_holds_back_is_not_lost_at_the_end(void **state)
{
    (void)state;
    const char *path = store("a.csv", "name\nHanoi");
    vb_stream *rows = NULL;
    vb_input_options options = {.paths = {&path, 1}, .text.encoding = "windows-1258"};
    ASSERT_OK(open_files(&rows, options, NULL));
    ASSERT_STREAM(rows, "['Hanoi']");
}

static void a_point_that_may_mark_thousands_is_not_read_as_a_fraction(void **state)
{
    (void)state;
    ASSERT_STREAM(csv("n\n5.0\n0.000\n", "n: int"), "[5], [0]");
    ASSERT_FAILS(load("n\n500\n2.000\n", "n: int"), VB_INVALID_INPUT, "may mark thousands");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_dialect_gives_the_same_rows),
        TEST(inference_changes_no_value),
        TEST(only_an_unquoted_empty_cell_is_a_null_string),
        TEST(vectors_are_read_as_programs_print_them),
        TEST(bad_cells_are_refused_with_their_place),
        TEST(bad_headers_are_refused),
        TEST(pieces_keep_rows_whole_and_in_order),
        TEST(damage_is_refused_by_file_name),
        TEST(a_first_column_with_no_name_is_dropped_only_if_it_numbers_the_rows),
        TEST(the_first_bad_cell_is_reported_whatever_its_column),
        TEST(usual_cells_read_as_any_others_do),
        TEST(a_letter_that_its_encoding_holds_back_is_not_lost_at_the_end),
        TEST(a_point_that_may_mark_thousands_is_not_read_as_a_fraction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
