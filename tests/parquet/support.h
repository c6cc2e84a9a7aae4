/* Parquet files for tests, written by the writer under test. */
#ifndef TEST_PARQUET_SUPPORT_H
#define TEST_PARQUET_SUPPORT_H

#include "io/local.h"
#include "parquet/reader.h"
#include "parquet/writer.h"
#include "support/rows.h"

/* Replaces the file `name`. NULL options mean the defaults. */
static inline vb_parquet_summary write_file(const char *name, const vb_column *rows,
                                            const vb_parquet_options *options)
{
    vb_output *output;
    vb_parquet_writer *writer;
    vb_parquet_summary summary;
    ASSERT_OK(vb_io_remove(vb_local_io(), test_path(name), &test_error));
    ASSERT_OK(vb_io_create(&output, vb_local_io(), test_path(name), &test_error));
    ASSERT_OK(vb_parquet_writer_new(&writer, output, rows->field, options, &test_error));
    ASSERT_OK(vb_parquet_writer_append(writer, rows, &test_error));
    ASSERT_OK(vb_parquet_writer_finish(&summary, &test_arena, writer, &test_error));
    vb_parquet_writer_release(writer);
    ASSERT_OK(vb_output_finish(output, &test_error));
    return summary;
}

static inline vb_parquet *open_parquet(vb_file **file, vb_io *io, const char *path)
{
    vb_parquet *parquet;
    ASSERT_OK(vb_io_open_in(file, &test_arena, io, path, &test_error));
    ASSERT_OK(vb_parquet_open(&parquet, &test_arena, *file, &test_error));
    return parquet;
}

static inline vb_status open_stream(vb_stream **out, const char *path)
{
    vb_file *file;
    ASSERT_OK(vb_io_open(&file, vb_local_io(), path, &test_error));
    return vb_parquet_stream(out, file, &test_error);
}

/* Row i has the id i, a tag that repeats, and a vector that starts with i. */
static inline const vb_column *numbered_rows(size_t count, size_t dimension)
{
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t row = 0; row < count; row++) {
        vb_buffer_format(text, "%s[%zu, 'tag %zu', [%zu.0", row ? ", " : "", row, row % 7, row);
        for (size_t i = 1; i < dimension; i++)
            vb_buffer_append_text(text, ", 0.5");
        vb_buffer_append_text(text, "]]");
    }
    const vb_field *schema = test_schema("id: long!, tag: string, emb: list<float>");
    return &test_batch(schema, vb_buffer_text(text))->rows;
}

static inline const char *render_rows(const vb_column *column, int64_t first, size_t count)
{
    vb_column slice;
    ASSERT_OK(vb_column_slice(&slice, &test_arena, column, (size_t)first, count, &test_error));
    return test_render(&slice);
}

#endif
