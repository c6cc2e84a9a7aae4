#include "parquet/rle.h"

#include "base/random.h"
#include "support/test.h"

enum {
    COUNT = 3001,
};

static void fill_with_runs(uint32_t *values, vb_random *random, unsigned width, size_t longest)
{
    for (size_t done = 0; done < COUNT;) {
        uint32_t value = (uint32_t)(vb_random_next(random) >> (64 - width));
        for (size_t left = 1 + vb_random_below(random, longest); left && done < COUNT; left--)
            values[done++] = value;
    }
}

/* From a copy of the exact size, so that a sanitizer sees any read past it. */
static void assert_decodes(const vb_buffer *encoded, const uint32_t *values, unsigned width,
                           vb_random *random)
{
    const void *copy = vb_arena_copy(&test_arena, encoded->data, encoded->size);
    vb_rle_decoder decoder = vb_rle_decoder_over(vb_bytes_of(copy, encoded->size), width);
    uint32_t read[COUNT];
    for (size_t done = 0, count; done < COUNT; done += count) {
        count = 1 + vb_random_below(random, VB_MIN(COUNT - done, 200));
        assert_int_equal(vb_rle_read(read + done, &decoder, count), count);
    }
    assert_memory_equal(read, values, sizeof read);
}

static void values_of_every_width_come_back_in_any_portions(void **state)
{
    (void)state;
    vb_random random = {3};
    for (unsigned width = 1; width <= VB_RLE_MAX_WIDTH; width++) {
        for (size_t longest = 1; longest <= 1000; longest *= 10) {
            uint32_t values[COUNT];
            fill_with_runs(values, &random, width, longest);
            vb_rle_encoder encoder = {.out = vb_buffer_new(&test_arena), .width = width};
            for (size_t i = 0; i < COUNT; i++)
                vb_rle_put(&encoder, values[i], 1);
            vb_rle_finish(&encoder);
            assert_decodes(encoder.out, values, width, &random);
            vb_buffer *at_once = vb_buffer_new(&test_arena);
            vb_rle_write_all(at_once, values, COUNT, width);
            assert_decodes(at_once, values, width, &random);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(values_of_every_width_come_back_in_any_portions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
