/* PyArrow's many layouts are tested in tests/python/test_arrow.py. */
#include "support/rows.h"

#include <errno.h>

#include "column/arrow.h"

/* Stands between an exported stream and its importer, which then takes it for another library's. */
typedef struct stranger {
    struct ArrowArrayStream inner;
    void (*change)(struct ArrowArray *array);
    int code;
} stranger;

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    stranger *self = stream->private_data;
    return self->inner.get_schema(&self->inner, out);
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    stranger *self = stream->private_data;
    int code = self->code ? self->code : self->inner.get_next(&self->inner, out);
    if (code == 0 && out->release && self->change)
        self->change(out);
    return code;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the disk is gone";
}

static void release(struct ArrowArrayStream *stream)
{
    stranger *self = stream->private_data;
    self->inner.release(&self->inner);
    stream->release = NULL;
}

static vb_stream *through(stranger *self, const char *schema, const char *rows)
{
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release, self};
    vb_stream *imported = NULL;
    ASSERT_OK(
        vb_arrow_export_stream(&self->inner, test_stream(test_schema(schema), rows), &test_error));
    ASSERT_OK(vb_arrow_import_stream(&imported, &stream, &test_error));
    assert_null(stream.release);
    return imported;
}

static void every_type_comes_back_the_same(void **state)
{
    (void)state;
    const char *schema =
        "a: boolean!, b: int, c: long, d: float, e: double, f: decimal(38, 2), g: date, h: time, "
        "i: timestamp, j: timestamptz_ns, k: string, l: binary, m: uuid, n: fixed[2], o: unknown, "
        "p: list<struct<x: int!, y: list<float!>>>, q: map<string, long>";
    const char *rows =
        "[true, 1, 2, 0.5, 1.5, '-1.25', '2026-03-01', '09:30:00', '2026-03-01T09:30:00', "
        "'2026-03-01T09:30:00.000000001+00:00', 'ż', '00ff', "
        "'f79c3e09-677c-4bbd-a479-3f349cb785e7', 'abcd', null, [[1, [2.0]], null], [['k', 1]]], "
        "[false, null, null, null, null, null, null, null, null, null, null, null, null, null, "
        "null, null, null]";
    stranger producer = {0};
    vb_stream *stream = through(&producer, schema, rows);
    assert_string_equal(test_render_schema(stream->schema), schema);
    assert_int_equal(stream->schema->children[2].id, 3);
    ASSERT_STREAM(stream, rows);
}

static void skip_one_row(struct ArrowArray *array)
{
    array->offset = 1;
    array->length--;
}

static void an_offset_reaches_every_child(void **state)
{
    (void)state;
    stranger producer = {.change = skip_one_row};
    ASSERT_STREAM(through(&producer, "a: boolean, s: string, l: list<int>",
                          "[true, 'x', [1, 2]], [null, 'y', null], [false, null, [3]]"),
                  "[null, 'y', null], [false, null, [3]]");
}

static void shorten_child(struct ArrowArray *array)
{
    array->children[0]->length--;
}

static void reverse_offsets(struct ArrowArray *array)
{
    static const int32_t offsets[] = {2, 1, 0};
    array->children[0]->buffers[1] = offsets;
}

static void drop_buffer(struct ArrowArray *array)
{
    array->children[0]->n_buffers--;
}

static void a_malformed_array_is_refused(void **state)
{
    (void)state;
    stranger producers[] = {
        {.change = shorten_child}, {.change = reverse_offsets}, {.change = drop_buffer}};
    for (size_t i = 0; i < VB_COUNT(producers); i++)
        ASSERT_FAILS(test_drain(through(&producers[i], "s: string", "['a'], ['b']")),
                     VB_INVALID_INPUT, "the Arrow array of \"s\"");
}

static void a_failing_producer_keeps_its_words(void **state)
{
    (void)state;
    stranger producer = {.code = EIO};
    ASSERT_FAILS(test_drain(through(&producer, "a: int", "[1]")), VB_IO, "the disk is gone");
    producer = (stranger){.code = ENOMEM};
    ASSERT_FAILS(test_drain(through(&producer, "a: int", "[1]")), VB_NO_MEMORY, "the disk is gone");
}

static void our_own_stream_is_unwrapped_once(void **state)
{
    (void)state;
    vb_stream *original = test_stream(test_schema("a: int"), "[1]");
    vb_stream *imported = NULL;
    struct ArrowArrayStream exported;
    ASSERT_OK(vb_arrow_export_stream(&exported, original, &test_error));
    ASSERT_OK(vb_arrow_import_stream(&imported, &exported, &test_error));
    assert_ptr_equal(imported, original);
    ASSERT_FAILS(vb_arrow_import_stream(&imported, &exported, &test_error), VB_INVALID_INPUT,
                 "already read");
    vb_stream_close(original);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_type_comes_back_the_same),   TEST(an_offset_reaches_every_child),
        TEST(a_malformed_array_is_refused),     TEST(a_failing_producer_keeps_its_words),
        TEST(our_own_stream_is_unwrapped_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
