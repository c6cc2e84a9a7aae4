#include "support/test.h"

#include "base/bits.h"
#include "base/random.h"

static uint8_t *random_bits(vb_random *random, size_t count, double density)
{
    uint8_t *bits = vb_bits_new(&test_arena, count, false);
    for (size_t i = 0; i < count; i++) {
        if (vb_random_unit(random) < density)
            vb_bit_set(bits, i);
    }
    return bits;
}

static void range_operations_agree_with_single_bits(void **state)
{
    (void)state;
    vb_random random = {1};
    for (int round = 0; round < 500; round++) {
        size_t first = vb_random_below(&random, 20);
        size_t to_first = vb_random_below(&random, 20);
        size_t count = vb_random_below(&random, 300);
        const uint8_t *bits = random_bits(&random, first + count, round % 2 ? 0.5 : 0.01);
        uint8_t *copy = vb_bits_new(&test_arena, to_first + count + 3, true);
        vb_bits_copy(copy, to_first, bits, first, count);

        size_t set = 0;
        size_t next = first + count;
        for (size_t i = count; i-- > 0;) {
            assert_int_equal(vb_bit_get(copy, to_first + i), vb_bit_get(bits, first + i));
            set += vb_bit_get(bits, first + i);
            next = vb_bit_get(bits, first + i) ? first + i : next;
        }
        assert_int_equal(vb_bits_count(bits, first, count), set);
        assert_int_equal(vb_bits_next(bits, first, first + count), next);
        vb_bits_fill(copy, to_first, count, false);
        assert_int_equal(vb_bits_count(copy, 0, to_first + count + 3), to_first + 3);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(range_operations_agree_with_single_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
