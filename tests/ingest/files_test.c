#include <stdlib.h>

#include "avro/container.h"
#include "ingest/vectors.h"
#include "support.h"

static vb_bytes npy(const char *type, bool by_columns, const char *shape, vb_bytes values)
{
    const char *header =
        vb_arena_format(&test_arena, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", type,
                        by_columns ? "True" : "False", shape);
    vb_buffer *file = vb_buffer_new(&test_arena);
    vb_buffer_format(file, "\x93NUMPY\x01%c%c%c%s", 0, (char)strlen(header), 0, header);
    vb_buffer_append_bytes(file, values);
    return vb_buffer_view(file);
}

static vb_bytes two_vectors(void)
{
    static const double values[] = {1, 3, 2, 4};
    return npy("<f8", true, "(2, 2)", vb_bytes_of(values, sizeof values));
}

static vb_bytes avro_file(void)
{
    static const char schema[] =
        "{\"type\":\"record\",\"name\":\"r\",\"fields\":["
        "{\"name\":\"u\",\"type\":[\"int\",\"null\",\"string\"]},"
        "{\"name\":\"v\",\"type\":{\"type\":\"array\",\"items\":\"float\"}},"
        "{\"name\":\"m\",\"type\":{\"type\":\"map\",\"values\":"
        "{\"type\":\"enum\",\"name\":\"e\",\"symbols\":[\"x\",\"y\"]}}}]}";
    static const char value[] = "\x04\x02s"
                                "\x02\0\0\xc0\x3f\0"
                                "\x02\x02k\x02";
    vb_buffer *file = vb_buffer_new(&test_arena);
    vb_avro_writer *writer = NULL;
    ASSERT_OK(vb_avro_writer_new(&writer, &test_arena, file, vb_bytes_of_text(schema),
                                 (vb_pairs){0}, VB_CODEC_NONE, &test_error));
    vb_buffer_append(vb_avro_writer_block(writer), value, sizeof value);
    ASSERT_OK(vb_avro_writer_end_value(writer, &test_error));
    ASSERT_OK(vb_avro_writer_flush(writer, &test_error));
    return vb_buffer_view(file);
}

static void files_match_by_name_and_share_their_types(void **state)
{
    (void)state;
    const char *paths[] = {store("a.csv", "id,sku\n1,5\n"),
                           store("b.jsonl", "{\"SKU\":\"007\",\"id\":2.5,\"new\":true}")};
    vb_input_options options = {.paths = {paths, 2}};
    vb_stream *rows = NULL;
    ASSERT_OK(open_files(&rows, options, NULL));
    ASSERT_STREAM(rows, "[1.0, '5', null], [2.5, '007', true]");
    options.same_columns = true;
    ASSERT_FAILS(open_files(&rows, options, NULL), VB_INVALID_INPUT, "has the column \"new\"");
}

static void one_column_never_takes_two_cells(void **state)
{
    (void)state;
    const char *paths[] = {store("a.csv", "a\n1\n"), store("b.csv", "A,a\n2,3\n")};
    vb_stream *rows = NULL;
    ASSERT_OK(open_files(&rows, (vb_input_options){.paths = {paths, 2}}, NULL));
    ASSERT_FAILS(test_drain(rows), VB_INVALID_INPUT, "several columns are named like \"a\"");
}

static void each_row_needs_exactly_one_vector(void **state)
{
    (void)state;
    const char *path = store("a.csv", "id\n1\n2\n");
    const vb_pair vectors = {"emb", store_bytes("v.npy", two_vectors())};
    const vb_input_options options = {.paths = {&path, 1}, .vectors = {&vectors, 1}};
    vb_stream *rows = NULL;
    ASSERT_OK(open_files(&rows, options, NULL));
    ASSERT_STREAM(rows, "[1, [1.0, 2.0]], [2, [3.0, 4.0]]");
    for (size_t count = 1; count <= 3; count += 2) {
        store("a.csv", count == 1 ? "id\n1\n" : "id\n1\n2\n3\n");
        ASSERT_OK(open_files(&rows, options, NULL));
        ASSERT_FAILS(test_drain(rows), VB_INVALID_INPUT,
                     vb_arena_format(&test_arena, "has 2 vectors, but there are %zu row", count));
    }
    store("a.csv", "id,EMB\n");
    ASSERT_FAILS(open_files(&rows, options, NULL), VB_INVALID_INPUT, "given twice");
}

static void a_file_of_vectors_fills_the_vector_column(void **state)
{
    (void)state;
    vb_stream *rows = rows_of(store_bytes("v.npy", two_vectors()), "id: int, emb: list<float>");
    assert_string_equal(test_render_schema(rows->schema), "emb: list<float>");
    ASSERT_STREAM(rows, "[[1.0, 2.0]], [[3.0, 4.0]]");
}

static void queries_may_be_text(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        size_t rows;
        bool flat;
    } files[] = {
        {"[1, 2, 3, 4]", 1, true},    {"1\n2\n3\n4\n", 1, true},
        {"[[1, 2, 3, 4]]", 1, false}, {"[[1, 2],\n [3, 4]]", 2, false},
        {"1,2\r\n3,4\r\n", 2, false}, {"[1,2]\n[3,4]", 2, false},
    };
    vb_matrix matrix;
    for (size_t i = 0; i < VB_COUNT(files); i++) {
        ASSERT_OK(vb_vectors_read_file(&matrix, store("q", files[i].text), &test_error));
        assert_int_equal(matrix.rows, files[i].rows);
        assert_int_equal(matrix.dimension, 4 / files[i].rows);
        assert_int_equal(matrix.flat, files[i].flat);
        assert_memory_equal(matrix.values, ((float[]){1, 2, 3, 4}), 4 * sizeof(float));
        free(matrix.values);
    }
    ASSERT_FAILS(vb_vectors_read_file(&matrix, store("q", "1 2\n3"), &test_error), VB_INVALID_INPUT,
                 "vector 2: it has 1 values");
}

static void avro_values_go_straight_into_columns(void **state)
{
    (void)state;
    ASSERT_STREAM(rows_of(store_bytes("a.avro", avro_file()), NULL),
                  "[[null, 's'], [1.5], [['k', 'y']]]");
}

static void damage_is_refused_by_file_name(void **state)
{
    (void)state;
    assert_true(count_refused_damage("v.npy", two_vectors()) > two_vectors().size);
    assert_true(count_refused_damage("a.avro", avro_file()) > avro_file().size);
    for (vb_codec codec = VB_CODEC_GZIP; codec <= VB_CODEC_ZSTD;
         codec += VB_CODEC_ZSTD - VB_CODEC_GZIP) {
        vb_buffer *file = vb_buffer_new(&test_arena);
        ASSERT_OK(
            vb_compress(file, codec, vb_bytes_of("\xff\xfei\0d\0\n\0007\0", 10), &test_error));
        ASSERT_STREAM(rows_of(store_bytes("packed", vb_buffer_view(file)), NULL), "[7]");
        assert_true(count_refused_damage("packed", vb_buffer_view(file)) >= file->size);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(files_match_by_name_and_share_their_types),
        TEST(one_column_never_takes_two_cells),
        TEST(each_row_needs_exactly_one_vector),
        TEST(a_file_of_vectors_fills_the_vector_column),
        TEST(queries_may_be_text),
        TEST(avro_values_go_straight_into_columns),
        TEST(damage_is_refused_by_file_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
