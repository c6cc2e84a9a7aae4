/* Schemas and rows from short text, and back. All lives in test_arena; a mistake fails the test.
 *
 *     const vb_field *schema = test_schema("id: long!, name: string, emb: list<float>");
 *     vb_batch *batch = test_batch(schema, "[1, 'a', [0.5, 1.0]], [2, null, null]");
 *     ASSERT_ROWS(&batch->rows, "[1, 'a', [0.5, 1.0]], [2, null, null]");
 */
#ifndef TEST_SUPPORT_ROWS_H
#define TEST_SUPPORT_ROWS_H

#include "column/batch.h"
#include "support/test.h"

/* Types are spelled as vb_field_write_type does, with `!` after a required one. Columns get the ids
 * 1, 2, 3 and so on, and nested fields those that follow. */
vb_field *test_schema(const char *text);

/* Rows as JSON with single quotes. A struct is an array of its children and a map an array of
 * pairs. A string holds a literal of its field's type, such as '2026-12-22', '1.50' or 'NaN'. */
vb_batch *test_batch(const vb_field *schema, const char *rows);

/* A stream of that one batch, which the caller closes or gives away. */
vb_stream *test_stream(const vb_field *schema, const char *rows);

/* The values of any column, as test_batch takes them. */
const char *test_render(const vb_column *column);

/* The rows of all batches. Closes the stream. */
const char *test_render_stream(vb_stream *stream);

/* The status of reading the stream to its end, with test_error set. Closes the stream. */
vb_status test_drain(vb_stream *stream);

/* A schema, as test_schema takes it. */
const char *test_render_schema(const vb_field *schema);

#define ASSERT_ROWS(column, text) assert_string_equal(test_render(column), text)
#define ASSERT_STREAM(stream, text) assert_string_equal(test_render_stream(stream), text)

#endif
