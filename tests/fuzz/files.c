/* The files that users load: CSV, JSON, Avro containers and matrices. */
#include <fcntl.h>
#include <unistd.h>

#include "avro/container.h"
#include "column/arrow.h"
#include "fuzz/avro_samples.h"
#include "fuzz/fuzz.h"
#include "text/write.h"

/* The bits of an input's first byte. */
enum {
    FOR_A_TABLE = 1,
    NO_QUOTES = 2,
    DECIMAL_COMMA = 4,
    SKIPS_A_LINE = 8,
    LATIN_1 = 16,
};

static const char *path;
static int descriptor;
static struct ArrowSchema table_schema;

static void start_file(const char *name)
{
    path = test_path(name);
    descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ASSERT_OK(vb_arrow_export_schema(&table_schema, fuzz_rows()->rows.field, &test_error));
}

static void fill_file(vb_bytes bytes)
{
    assert_int_equal(pwrite(descriptor, bytes.data, bytes.size, 0), bytes.size);
    assert_int_equal(ftruncate(descriptor, (off_t)bytes.size), 0);
}

static vb_status read_rows(vb_arena *arena, vb_bytes input, vb_error *error)
{
    (void)arena;
    vb_cursor cursor = vb_cursor_over(input);
    const uint8_t choice = vb_cursor_u8(&cursor);
    fill_file(vb_cursor_take(&cursor, cursor.left));
    const vb_input_options options = {
        .paths = {&path, 1},
        .schema = choice & FOR_A_TABLE ? &table_schema : NULL,
        .text = {.encoding = choice & LATIN_1 ? "latin1" : NULL,
                 .skip_lines = (choice & SKIPS_A_LINE) != 0,
                 .no_quotes = choice & NO_QUOTES,
                 .decimal_comma = choice & DECIMAL_COMMA},
    };
    struct ArrowArrayStream rows;
    VB_TRY(vb_read_files(&rows, &options, error));
    return fuzz_drain_arrow(&rows, error);
}

static void seed_written_as(vb_format format)
{
    vb_batch *batch = fuzz_rows();
    vb_stream *rows;
    ASSERT_OK(vb_stream_of_batches(&rows, batch->rows.field, &batch, 1, &test_error));
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    ASSERT_OK(vb_text_write_rows(out, rows, format, &test_error));
    fclose(out);
    vb_stream_close(rows);
    fuzz_seed_choice(FOR_A_TABLE, vb_bytes_of(text, size));
    vb_free(text);
}

static void seed_csv(void)
{
    start_file("input.csv");
    seed_written_as(VB_FORMAT_CSV);
    fuzz_seed_choice(0,
                     vb_bytes_of_text("id,s,d,emb\r\n1,\"a\"\"\n\",2026-12-22,\"[1, 2e3]\"\r\n"));
    fuzz_seed_choice(DECIMAL_COMMA, vb_bytes_of_text("\xef\xbb\xbfx;b\n1,5;true\n;\n"));
    fuzz_seed_choice(NO_QUOTES | LATIN_1 | SKIPS_A_LINE, vb_bytes_of_text("#\ns\tn\n\"\xe9\t7"));
    fuzz_seed_choice(0, vb_bytes_of("\xff\xfe"
                                    "a\0\n\0"
                                    "1\0",
                                    8));
}

static void seed_json(void)
{
    start_file("input.json");
    seed_written_as(VB_FORMAT_JSONL);
    seed_written_as(VB_FORMAT_JSON);
    fuzz_seed_choice(
        0, vb_bytes_of_text("{\"a\":1,\"b\":{\"c\":[1.5,null]},\"s\":\"\\ud83d\\ude00\"}\n"
                            "{\"a\":2e1,\"t\":\"2026-12-22T10:30:00Z\",\"d\":true}\n"));
}

static void seed_avro(void)
{
    static const vb_codec codecs[] = {VB_CODEC_DEFLATE, VB_CODEC_SNAPPY, VB_CODEC_ZSTD};
    start_file("input.avro");
    for (size_t i = 0; i < AVRO_SAMPLES_OF_ROWS + VB_COUNT(codecs); i++) {
        const avro_sample *sample = &avro_samples[i % AVRO_SAMPLES_OF_ROWS];
        const vb_codec codec =
            i < AVRO_SAMPLES_OF_ROWS ? VB_CODEC_NONE : codecs[i - AVRO_SAMPLES_OF_ROWS];
        vb_buffer *file = vb_buffer_new(&test_arena);
        vb_avro_writer *writer;
        ASSERT_OK(vb_avro_writer_new(&writer, &test_arena, file,
                                     vb_bytes_of_text(double_quoted(sample->writer)), (vb_pairs){0},
                                     codec, &test_error));
        for (int block = 0; block < 2; block++) {
            append_sample_value(vb_avro_writer_block(writer), sample);
            ASSERT_OK(vb_avro_writer_end_value(writer, &test_error));
            ASSERT_OK(vb_avro_writer_flush(writer, &test_error));
        }
        fuzz_seed_choice(0, vb_buffer_view(file));
    }
}

static void seed_npy_of(const char *type, const char *by_columns, const char *shape)
{
    const char *header =
        vb_arena_format(&test_arena, "{'descr': '%s', 'fortran_order': %s, 'shape': %s, }\n", type,
                        by_columns, shape);
    vb_buffer *file = vb_buffer_new(&test_arena);
    vb_buffer_format(file, "\x93NUMPY\1%c%c%c%s0123456789abcdef", 0, (int)strlen(header), 0,
                     header);
    fuzz_seed_choice(0, vb_buffer_view(file));
}

static void seed_npy(void)
{
    start_file("input.npy");
    seed_npy_of("<f4", "False", "(2, 2)");
    seed_npy_of(">f2", "True", "(4, 2)");
    seed_npy_of("|u1", "False", "(16,)");
    seed_npy_of("<i8", "True", "(1, 2)");
}

static void seed_fvecs(void)
{
    start_file("input.fvecs");
    fuzz_seed_choice(0, vb_bytes_of("\1\0\0\0vect\1\0\0\0ors!", 16));
}

static void seed_queries(void)
{
    start_file("queries");
    fuzz_seed(vb_bytes_of_text("[[1, -2.5e-3], \"AACAPwAAAAA=\"]"));
    fuzz_seed(vb_bytes_of_text("[1, 2]\n[3, 4]\n"));
    fuzz_seed(vb_bytes_of_text("0.5 1\n2,3\n"));
}

static vb_status read_queries(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_matrix matrix;
    fill_file(input);
    if (vb_read_vectors(&matrix, path, error) != VB_OK)
        VB_TRY(vb_parse_vectors(&matrix, (const char *)input.data, input.size, error));
    vb_arena_copy(arena, matrix.values, matrix.rows * matrix.dimension * sizeof(float));
    vb_free(matrix.values);
    return VB_OK;
}

const fuzz_target fuzz_file_targets[] = {
    {"csv", seed_csv, read_rows},
    {"json", seed_json, read_rows},
    {"avro_file", seed_avro, read_rows},
    {"npy", seed_npy, read_rows},
    {"fvecs", seed_fvecs, read_rows},
    {"queries", seed_queries, read_queries},
    {0},
};
