#include "support/test.h"

#include "base/compression.h"
#include "base/random.h"

enum {
    SIZE = 200000,
};

static vb_bytes sample(uint64_t alphabet)
{
    vb_random random = {3};
    uint8_t *data = vb_arena_alloc(&test_arena, SIZE, 1);
    for (size_t i = 0; i < SIZE; i++)
        data[i] = (uint8_t)vb_random_below(&random, alphabet);
    return vb_bytes_of(data, SIZE);
}

static vb_bytes packed(vb_codec codec, vb_bytes input)
{
    vb_buffer *out = vb_buffer_new(&test_arena);
    ASSERT_OK(vb_compress(out, codec, input, &test_error));
    return vb_buffer_view(out);
}

static void every_codec_gives_back_what_it_was_given(void **state)
{
    (void)state;
    const vb_bytes inputs[] = {sample(1), sample(256), vb_bytes_of_text("")};
    for (vb_codec codec = VB_CODEC_NONE; codec <= VB_CODEC_BROTLI; codec++) {
        for (size_t i = 0; i < VB_COUNT(inputs); i++) {
            vb_bytes stored = packed(codec, inputs[i]);
            vb_buffer *out = vb_buffer_new(&test_arena);
            ASSERT_OK(vb_decompress(out, codec, stored, SIZE, &test_error));
            assert_true(vb_bytes_equal(vb_buffer_view(out), inputs[i]));
            ASSERT_OK(vb_decompress_exact(out->data, out->size, codec, stored, &test_error));
        }
    }
}

static void short_input_and_runaway_output_are_refused(void **state)
{
    (void)state;
    vb_bytes input = sample(2);
    void *room = vb_arena_alloc(&test_arena, SIZE, 1);
    for (vb_codec codec = VB_CODEC_NONE; codec <= VB_CODEC_BROTLI; codec++) {
        vb_bytes stored = packed(codec, input);
        ASSERT_FAILS(vb_decompress(vb_buffer_new(&test_arena), codec, stored, 1000, &test_error),
                     VB_CORRUPT, "limit of 1000 bytes");
        stored.size /= 2;
        ASSERT_FAILS(vb_decompress_exact(room, SIZE, codec, stored, &test_error), VB_CORRUPT,
                     "damaged");
    }
}

static void no_codec_packs_more_tightly_than_its_bound(void **state)
{
    (void)state;
    const size_t size = 8 << 20;
    const vb_bytes zeros = vb_bytes_of(vb_arena_zeroed(&test_arena, size, 1), size);
    for (vb_codec codec = VB_CODEC_NONE; codec <= VB_CODEC_BROTLI; codec++)
        assert_true(vb_decompressed_bound(codec, packed(codec, zeros).size) >= size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(every_codec_gives_back_what_it_was_given),
        TEST(no_codec_packs_more_tightly_than_its_bound),
        TEST(short_input_and_runaway_output_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
