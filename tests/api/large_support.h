/* A table that is large enough for reads to start threads. */
#ifndef TEST_API_LARGE_SUPPORT_H
#define TEST_API_LARGE_SUPPORT_H

#include "api/support.h"
#include "column/builder.h"

enum {
    LARGE_DIMENSION = 64,
    LARGE_FILE_ROWS = 12000,
    LARGE_TAGS = 3,
};

/* A row's vector lies at its id on the first axis, and its tag is 't' and its id modulo 3. */
static inline struct ArrowArrayStream *large_rows(int64_t first_id)
{
    static const char *const tags[LARGE_TAGS] = {"t0", "t1", "t2"};
    const vb_field *schema = test_schema("id: long, tag: string, emb: list<float>");
    vb_batch *batch = vb_batch_new();
    vb_builder *rows;
    assert_true(vb_batch_give(&test_arena, batch));
    ASSERT_OK(vb_builder_new(&rows, &test_arena, schema, &test_error));
    for (int64_t id = first_id; id < first_id + LARGE_FILE_ROWS; id++) {
        const float vector[LARGE_DIMENSION] = {(float)id};
        vb_builder_append_raw(&rows->children[0], &id, 1);
        vb_builder_append_value(&rows->children[1],
                                (vb_value){.bytes = vb_bytes_of_text(tags[id % LARGE_TAGS])});
        vb_builder_append_raw(rows->children[2].children, vector, LARGE_DIMENSION);
        vb_builder_end_row(&rows->children[2]);
        vb_builder_end_row(rows);
    }
    ASSERT_OK(vb_builder_finish(&batch->rows, &batch->arena, rows, &test_error));
    vb_stream *stream;
    struct ArrowArrayStream *exported = VB_NEW(&test_arena, struct ArrowArrayStream);
    ASSERT_OK(vb_stream_of_batches(&stream, schema, &batch, 1, &test_error));
    ASSERT_OK(vb_arrow_export_stream(exported, stream, &test_error));
    return exported;
}

/* Each file has several row groups. */
static inline vb_table *create_large(size_t file_count)
{
    vb_table *table = NULL;
    ASSERT_OK(try_create(
        &table,
        (vb_create_options){.rows = large_rows(0),
                            .vectors = &(vb_vector_column){"emb", LARGE_DIMENSION},
                            .vector_count = 1,
                            .properties = PAIR("write.parquet.row-group-size-bytes", "1000000")}));
    for (size_t i = 1; i < file_count; i++)
        ASSERT_OK(vb_table_append(NULL, table, large_rows((int64_t)i * LARGE_FILE_ROWS), NULL,
                                  &test_error));
    return table;
}

#endif
