#include "base/checksum.h"
#include "base/random.h"
#include "iceberg/scan/deletion_vector.h"
#include "io/local.h"
#include "support/test.h"

enum {
    ROWS = 6 * 65536 + 13,
    FRAME_START = 8,
    FRAME_END = 4,
};

static vb_bytes corpus_file(const char *name)
{
    vb_bytes bytes;
    const char *path = test_shared_path(vb_arena_format(&test_arena, "corpus/iceberg/%s", name));
    ASSERT_OK(vb_io_load(&bytes, &test_arena, vb_local_io(), path, &test_error));
    return bytes;
}

static vb_bytes framed(vb_bytes bitmap)
{
    vb_buffer *blob = vb_buffer_new(&test_arena);
    vb_buffer_append_u32(blob, __builtin_bswap32((uint32_t)bitmap.size + 4));
    vb_buffer_append_text(blob, "\xd1\xd3\x39\x64");
    vb_buffer_append_bytes(blob, bitmap);
    uint32_t checksum = vb_crc32(0, vb_bytes_of(blob->data + 4, blob->size - 4));
    vb_buffer_append_u32(blob, __builtin_bswap32(checksum));
    return vb_buffer_view(blob);
}

/* The runs of deleted rows, as `first-last`. */
static const char *runs_in(vb_bytes blob)
{
    uint8_t *bits = vb_bits_new(&test_arena, ROWS, false);
    ASSERT_OK(vb_deletion_vector_read(bits, ROWS, blob, &test_error));
    vb_buffer *text = vb_buffer_new(&test_arena);
    for (size_t row = 0; (row = vb_bits_next(bits, row, ROWS)) < ROWS; row++) {
        size_t first = row;
        while (row + 1 < ROWS && vb_bit_get(bits, row + 1))
            row++;
        vb_buffer_format(text, "%zu-%zu ", first, row);
    }
    return vb_buffer_text(text);
}

/* Positions past the file's end, which these have in plenty, must not wrap into it. */
static void the_published_bitmaps_read_right(void **state)
{
    (void)state;
    assert_string_equal(runs_in(corpus_file("empty-position-index.bin")), "");
    assert_string_equal(runs_in(corpus_file("small-alternating-values-position-index.bin")),
                        "1-1 3-3 5-5 7-7 9-9 ");
    assert_string_equal(runs_in(corpus_file("small-and-large-values-position-index.bin")),
                        "100-101 ");
    assert_string_equal(runs_in(corpus_file("all-container-types-position-index.bin")),
                        "5-5 7-7 65537-66535 131073-196606 ");
    assert_string_equal(runs_in(framed(corpus_file("64mapempty.bin"))), "");
    assert_string_equal(runs_in(framed(corpus_file("64map32bitvals.bin"))), "0-9 ");
    assert_string_equal(runs_in(framed(corpus_file("64mapspreadvals.bin"))), "0-9 ");
    /* This one has passed through a text decoder, which replaced its high bytes. */
    ASSERT_FAILS(vb_deletion_vector_read(&(uint8_t){0}, 1, framed(corpus_file("64maphighvals.bin")),
                                         &test_error),
                 VB_CORRUPT, "Roaring");
}

/* An array, bits, nothing, runs, a full container, and a short one. */
static uint8_t *every_kind_of_container(void)
{
    uint8_t *bits = vb_bits_new(&test_arena, ROWS, false);
    vb_random random = {1};
    for (size_t i = 0; i < 20000; i++)
        vb_bit_set(bits, vb_random_below(&random, 65536) + (i < 100 ? 0 : 65536));
    vb_bits_fill(bits, 3 * 65536 + 5, 2 * 65536 + 1000, true);
    vb_bit_set(bits, ROWS - 1);
    return bits;
}

static vb_bytes written(const uint8_t *bits, size_t row_count)
{
    vb_buffer *blob = vb_buffer_new(&test_arena);
    vb_deletion_vector_write(blob, bits, row_count);
    return vb_buffer_view(blob);
}

static void what_is_written_reads_back(void **state)
{
    (void)state;
    const uint8_t *bits = every_kind_of_container();
    const size_t counts[] = {0, 1, 65536, 65536 + 30001, 4 * 65536 + 3, ROWS};
    for (size_t i = 0; i < VB_COUNT(counts); i++) {
        uint8_t *read = vb_bits_new(&test_arena, ROWS, false);
        vb_bytes blob = written(bits, counts[i]);
        assert_true(blob.size < 9000);
        ASSERT_OK(vb_deletion_vector_read(read, ROWS, blob, &test_error));
        for (size_t row = 0; row < ROWS; row++)
            assert_true(vb_bit_get(read, row) == (row < counts[i] && vb_bit_get(bits, row)));
    }
}

static void the_same_rows_give_the_bytes_that_java_writes(void **state)
{
    (void)state;
    uint8_t *bits = vb_bits_new(&test_arena, ROWS, false);
    assert_true(vb_bytes_equal(written(bits, ROWS), corpus_file("empty-position-index.bin")));
    for (size_t row = 1; row < 10; row += 2)
        vb_bit_set(bits, row);
    assert_true(vb_bytes_equal(written(bits, ROWS),
                               corpus_file("small-alternating-values-position-index.bin")));
}

static void damage_is_refused(void **state)
{
    (void)state;
    uint8_t *read = vb_bits_new(&test_arena, ROWS, false);
    vb_bytes blob = written(every_kind_of_container(), ROWS);
    for (size_t size = 0; size < blob.size - FRAME_START - FRAME_END; size += 1 + size / 16) {
        vb_bytes cut = framed(vb_bytes_of(blob.data + FRAME_START, size));
        ASSERT_FAILS(vb_deletion_vector_read(read, ROWS, cut, &test_error), VB_CORRUPT, "Roaring");
    }
    uint8_t *changed = vb_arena_copy(&test_arena, blob.data, blob.size);
    changed[blob.size / 2] ^= 1;
    ASSERT_FAILS(vb_deletion_vector_read(read, ROWS, vb_bytes_of(changed, blob.size), &test_error),
                 VB_CORRUPT, "checksum");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_published_bitmaps_read_right),
        TEST(what_is_written_reads_back),
        TEST(the_same_rows_give_the_bytes_that_java_writes),
        TEST(damage_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
