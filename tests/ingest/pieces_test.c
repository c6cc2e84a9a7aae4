#include "ingest/pieces.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "support.h"

enum {
    LINE_SIZE = 1000,
    LINES = 9500,
};

static atomic_bool met_unpadded_text;

static void check_padding(const uint8_t *end)
{
    static const uint8_t zeros[VB_TEXT_PADDING];
    if (memcmp(end, zeros, sizeof zeros) != 0)
        met_unpadded_text = true;
}

/* Every other cut is early, as for sparse rows, so that the next needs no read. */
static size_t cut_lines(const vb_text_syntax *syntax, vb_bytes text, size_t least, size_t most_rows)
{
    (void)syntax;
    (void)most_rows;
    check_padding(text.data + text.size);
    bool is_early = text.size && strtol((const char *)text.data, NULL, 10) % 2 == 0;
    size_t size = is_early ? LINE_SIZE : (least / LINE_SIZE + 1) * LINE_SIZE;
    return size <= text.size ? size : 0;
}

static vb_status parse_lines(vb_builder *out, const vb_text_syntax *syntax, vb_piece *piece,
                             vb_error *error)
{
    (void)syntax;
    (void)error;
    check_padding(piece->text + piece->size);
    for (size_t at = 0; at < piece->size; at += LINE_SIZE) {
        const int64_t number = strtol((const char *)piece->text + at, NULL, 10);
        vb_builder_append_raw(out->children, &number, 1);
        vb_builder_end_row(out);
    }
    return VB_OK;
}

static vb_stream *lines_of(const char *path, int threads)
{
    static const vb_text_syntax syntax = {.cut = cut_lines, .parse = parse_lines};
    vb_input *input;
    vb_text_file *file;
    vb_stream *rows;
    ASSERT_OK(vb_input_new(&input, &test_arena, path, &test_error));
    ASSERT_OK(vb_text_file_open(&file, &test_arena, input, NULL, &test_error));
    ASSERT_OK(vb_pieces_stream(&rows, file, &syntax, test_schema("line: long"),
                               &(vb_run){.threads = threads}, &test_error));
    return rows;
}

static void text_is_padded_and_in_order_with_any_number_of_threads(void **state)
{
    (void)state;
    vb_buffer *text = vb_buffer_new(&test_arena);
    vb_buffer *expected = vb_buffer_new(&test_arena);
    for (int line = 0; line < LINES; line++) {
        vb_buffer_format(text, "%-*d\n", LINE_SIZE - 1, line);
        vb_buffer_format(expected, "%s[%d]", line ? ", " : "", line);
    }
    const char *path = store("a.txt", vb_buffer_text(text));
    for (int threads = 1; threads <= 3; threads++)
        ASSERT_STREAM(lines_of(path, threads), vb_buffer_text(expected));
    assert_false(met_unpadded_text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(text_is_padded_and_in_order_with_any_number_of_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
