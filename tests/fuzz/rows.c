#include "base/arithmetic.h"
#include "column/arrow.h"
#include "fuzz/fuzz.h"
#include "text/json.h"

/* A few bytes may rightly hold billions of equal values. */
enum {
    MOST_BATCHES = 8,
    MOST_VALUES = 64,
    LARGEST_COLUMN = 1 << 16,
};

vb_batch *fuzz_rows(void)
{
    const vb_field *schema = test_schema(
        "id: long!, emb: list<float>, s: string, n: int, b: boolean, f: float, x: double, "
        "price: decimal(9, 2), wide: decimal(38, 10), d: date, t: time, ts: timestamp, "
        "tz: timestamptz, u: uuid, raw: binary, four: fixed[4], "
        "box: struct<w: int, tags: list<string>>, m: map<string, long>");
    return test_batch(
        schema,
        "[1, [1, 0], 'a', 7, true, 1.5, 2.5, '1.50', '-3.25', '2026-12-22', '10:30:00', "
        "'2026-12-22T10:30:00', '2026-12-22T10:30:00Z', 'f79c3e09-677c-4bbd-a479-3f349cb785e7', "
        "'00ff', '00010203', [3, ['p', null]], [['k', 1]]], "
        "[2, [0, 1], 'a', -2147483648, false, 'NaN', 1e308, '-9999999.99', '0', '0001-01-01', "
        "'00:00:00', '9999-12-31T23:59:59', '1970-01-01T00:00:00Z', null, '', null, [null, []], "
        "[]], "
        "[9223372036854775807, [1, 1], null, null, null, null, null, null, null, null, null, null, "
        "null, null, null, null, null, null]");
}

static bool is_small(const vb_column *column)
{
    bool small = column->length <= LARGEST_COLUMN;
    for (size_t i = 0; small && i < column->field->child_count; i++)
        small = is_small(&column->children[i]);
    return small;
}

vb_status fuzz_inspect(const vb_column *column, vb_error *error)
{
    vb_buffer text = {0};
    for (size_t row = 0; is_small(column) && row < VB_MIN(column->length, MOST_VALUES); row++) {
        vb_text_write_json(&text, column, row);
        vb_text_write_json(&text, column, column->length - 1 - row);
    }
    vb_status status = vb_buffer_check(&text, error);
    vb_buffer_release(&text);
    return status;
}

vb_status fuzz_drain(vb_stream *rows, vb_error *error)
{
    vb_status status = VB_OK;
    for (int i = 0; status == VB_OK && i < MOST_BATCHES; i++) {
        vb_batch *batch = NULL;
        status = rows->next(&batch, rows, error);
        if (!batch)
            break;
        status = fuzz_inspect(&batch->rows, error);
        vb_batch_release(batch);
    }
    vb_stream_close(rows);
    return status;
}

vb_status fuzz_drain_arrow(struct ArrowArrayStream *rows, vb_error *error)
{
    vb_stream *stream;
    VB_TRY(vb_arrow_import_stream(&stream, rows, error));
    return fuzz_drain(stream, error);
}
