/* Every set of kernels that this processor runs is checked against plain loops. */
#include "ann/layout.h"
#include "ann/pool.h"
#include "ann/support.h"

enum {
    WIDTH = 80,
    COLUMNS = 112,
    ROWS = 29,
    CODES = 40,
};

#define EACH_SET(kernels)                                                                          \
    for (size_t level = 0; ((kernels) = vb_kernels_supported(level)) != NULL; level++)

static float *noise(size_t count, uint64_t seed)
{
    float *values = VB_NEW_ARRAY(&test_arena, float, count);
    vb_random random = {seed};
    for (size_t at = 0; at < count; at++)
        values[at] = normal(&random);
    return values;
}

static double plain_dot(const float *a, const float *b, size_t count)
{
    double sum = 0;
    for (size_t at = 0; at < count; at++)
        sum += (double)a[at] * b[at];
    return sum;
}

static void sums_of_floats_agree_at_any_length(void **state)
{
    (void)state;
    const vb_kernels *kernels;
    EACH_SET(kernels)
    for (size_t count = 1; count < 150; count++) {
        const float *a = noise(count, 1);
        const float *b = noise(count, 2);
        double product = plain_dot(a, b, count);
        double squares[] = {plain_dot(a, a, count), plain_dot(b, b, count)};
        float square;
        assert_float_equal(kernels->dot(a, b, count, a), product, 1e-4);
        assert_float_equal(kernels->dot_and_square(&square, a, b, count, a), product, 1e-4);
        assert_true(square == kernels->dot(b, b, count, b));
        assert_float_equal(kernels->squared_distance(a, b, count, a),
                           (squares[0] + squares[1] - 2 * product), 1e-3);
    }
}

static void rounding_loses_at_most_half_a_step(void **state)
{
    (void)state;
    const float *vector = noise(WIDTH - 3, 1);
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        float placed[96];
        float zeros[96] = {0};
        float back[2][96] = {{0}};
        int16_t words[96];
        int8_t bytes[96];
        vb_extent extent = kernels->centre(placed, vector, 4, zeros, 0.25F, WIDTH - 3);
        assert_memory_equal(placed, vector, sizeof(float[WIDTH - 3]));
        assert_float_equal(extent.square, plain_dot(placed, placed, 96), 1e-3);
        kernels->round_to_words(words, placed, 1000, 96);
        kernels->add_words(back[0], (vb_words){words, 0.001F}, 96);
        float factor = VB_BYTE_PEAK / extent.peak;
        float square = kernels->round_to_bytes(bytes, placed, factor, 96);
        kernels->add_bytes(back[1], bytes, 1 / factor, 96);
        int32_t product = 0;
        for (size_t at = 0; at < 96; at++) {
            assert_float_equal(back[0][at], placed[at], 0.00051);
            assert_float_equal(back[1][at], placed[at], (0.51F / factor));
            product += words[at] * bytes[at];
            square -= (float)(bytes[at] * bytes[at]);
        }
        assert_true(square == 0);
        assert_int_equal(kernels->dot_bytes(words, bytes, WIDTH - 3, bytes), product);
    }
}

static void assert_products(const vb_kernels *kernels, const vb_panels *panels,
                            const vb_matrix *matrix, const float *rows, const float *columns)
{
    static float products[ROWS][COLUMNS];
    vb_least least[ROWS];
    uint32_t picks[ROWS];
    memset(least, 0x7f, sizeof least);
    for (uint32_t row = 0; row < ROWS; row++)
        picks[row] = ROWS - 1 - row;
    for (size_t panel = 0; panel < panels->count; panel++) {
        kernels->multiply(&products[0][panel * VB_PANEL], COLUMNS, matrix->rows, ROWS, panels,
                          panel);
        kernels->lower(least, matrix->rows, picks, ROWS, panels, panel);
    }
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            assert_float_equal(products[row][column],
                               plain_dot(rows + row * WIDTH, columns + column * WIDTH, WIDTH),
                               (panels->value_size == 1 ? 0.3 : 0.01));
            assert_true(least[row].keys[column % VB_PANEL] <= products[row][column]);
        }
        assert_int_equal(least[row].columns[kernels->smallest(least[row].keys, VB_PANEL)],
                         kernels->smallest(products[row], COLUMNS));
    }
    if (panels->value_size == 1) {
        kernels->multiply_bytes(products[1], matrix->rows[0], panels);
        assert_memory_equal(products[1], products[0], sizeof products[0]);
    }
}

static void products_of_integers_are_near_those_of_floats(void **state)
{
    (void)state;
    const float *rows = noise((size_t)ROWS * WIDTH, 1);
    const float *columns = noise((size_t)COLUMNS * WIDTH, 2);
    vb_matrix matrix;
    vb_panels words;
    vb_panels bytes;
    assert_true(vb_matrix_init(&matrix, &test_arena, ROWS, WIDTH));
    assert_true(vb_panels_init(&words, &test_arena, COLUMNS, WIDTH, sizeof(int16_t)));
    assert_true(vb_panels_init(&bytes, &test_arena, COLUMNS, WIDTH, sizeof(int8_t)));
    for (size_t row = 0; row < ROWS; row++)
        vb_matrix_set(&matrix, row, rows + row * WIDTH);
    for (size_t column = 0; column < COLUMNS; column++) {
        vb_panels_set_words(&words, column, columns + column * WIDTH, WIDTH);
        vb_panels_set_bytes(&bytes, column, columns + column * WIDTH, WIDTH);
    }
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        assert_products(kernels, &words, &matrix, rows, columns);
        assert_products(kernels, &bytes, &matrix, rows, columns);
    }
}

static void a_cut_keeps_the_least_keys(void **state)
{
    (void)state;
    enum {
        COUNT = 208,
        FINITE = 200
    };
    float *keys = noise(COUNT, 1);
    for (size_t at = FINITE; at < COUNT; at++)
        keys[at] = INFINITY;
    void *memory = vb_arena_alloc(&test_arena, 1, vb_pool_size(COUNT));
    const vb_kernels *kernels;
    EACH_SET(kernels)
    for (size_t wanted = 1; wanted <= COUNT; wanted++) {
        vb_pool pool = vb_pool_in(memory, COUNT);
        pool.limit = kernels->cut(keys, COUNT, wanted, wanted);
        kernels->collect(&pool, keys, NULL, COUNT);
        assert_int_equal(pool.count, VB_MIN(wanted, FINITE));
        for (size_t at = 0, next = 0; at < COUNT; at++)
            if (keys[at] < pool.limit)
                assert_true(pool.ids[next] == at && pool.keys[next++] == keys[at]);
    }
}

static void trimming_breaks_ties_but_keeps_lesser_keys(void **state)
{
    (void)state;
    vb_pool pool = vb_pool_in(vb_arena_alloc(&test_arena, 1, vb_pool_size(100)), 100);
    for (; pool.count < 100; pool.count++) {
        pool.ids[pool.count] = (uint32_t)pool.count;
        pool.keys[pool.count] = pool.count > 96 ? -1.0F : pool.count % 2 ? 0.0F : -0.0F;
    }
    vb_pool_trim(&pool, 5, 5);
    size_t lesser = 0;
    for (size_t at = 0; at < pool.count; at++)
        lesser += pool.ids[at] > 96;
    assert_true(pool.count == 5 && lesser == 3);
}

static float coded_product(const vb_codebook *codebook, const uint8_t *codes, const float *vector)
{
    float sum = 0;
    for (size_t axis = 0; axis < WIDTH; axis++)
        sum += vector[axis] * codebook->values[axis * VB_CODEWORDS + codes[axis / 2]];
    return sum;
}

static void scanned_keys_follow_the_codes(void **state)
{
    (void)state;
    enum {
        ENTRIES = 77
    };
    vb_span spans[CODES];
    vb_codebook codebook = {CODES, spans, noise((size_t)WIDTH * VB_CODEWORDS, 1),
                            noise((size_t)CODES * VB_CODEWORDS, 1)};
    for (size_t code = 0; code < CODES; code++)
        spans[code] = (vb_span){(uint16_t)(2 * code), 2};
    for (size_t at = 0; at < (size_t)WIDTH * VB_CODEWORDS; at++)
        codebook.values[at] /= 20;
    vb_codebook_measure(&codebook);
    const float *query = noise(WIDTH, 2);
    uint8_t *blocks = vb_arena_alloc(&test_arena, 1, vb_blocks_size(CODES, ENTRIES));
    vb_entry *entry = vb_arena_alloc(&test_arena, 1, vb_entry_size(CODES));
    vb_code_table *table =
        vb_arena_alloc(&test_arena, 1, sizeof *table + (size_t)CODES * VB_CODEWORDS);
    uint8_t *allowed = vb_bits_new(&test_arena, ENTRIES, true);
    vb_bits_fill(allowed, 30, 40, false);
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        float expected[ENTRIES];
        for (uint32_t row = 0; row < ENTRIES; row++) {
            float exact[WIDTH];
            uint8_t codes[CODES];
            for (size_t axis = 0; axis < WIDTH; axis++)
                exact[axis] =
                    codebook.values[axis * VB_CODEWORDS + (row + row / 16 * (axis / 2)) % 16];
            vb_coded_products products = kernels->encode(codes, &codebook, exact, query);
            assert_float_equal(products.own, plain_dot(exact, exact, WIDTH), 1e-4);
            assert_float_equal(products.other, coded_product(&codebook, codes, query), 1e-4);
            *entry = (vb_entry){0, row, (float)row, vb_shorten(2) << 16 | vb_shorten(3)};
            for (size_t at = 0; at < CODES / 2; at++)
                entry->codes[at] = (uint8_t)(codes[2 * at] | codes[2 * at + 1] << 4);
            vb_list_set(blocks, CODES, row, entry);
            expected[row] = 5 + (float)row - 2 * (2 * products.other + 3 * 7);
        }
        vb_list_shrink(blocks, CODES, ENTRIES);
        vb_list_expand(blocks, CODES, ENTRIES);
        kernels->tabulate(table, &codebook, query);
        vb_pool pool = vb_pool_in(vb_arena_alloc(&test_arena, 1, vb_pool_size(ENTRIES)), ENTRIES);
        vb_list_scan scan = {table, 5, 7, 1000, allowed, false};
        assert_int_equal(kernels->scan(&pool, &scan, blocks, ENTRIES, blocks), ENTRIES - 40);
        assert_int_equal(pool.count, ENTRIES - 40);
        for (size_t at = 0; at < pool.count; at++) {
            assert_true(vb_bit_get(allowed, pool.ids[at] - 1000));
            assert_float_equal(pool.keys[at], expected[pool.ids[at] - 1000], (32 * table->step));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(sums_of_floats_agree_at_any_length),
        TEST(rounding_loses_at_most_half_a_step),
        TEST(products_of_integers_are_near_those_of_floats),
        TEST(a_cut_keeps_the_least_keys),
        TEST(trimming_breaks_ties_but_keeps_lesser_keys),
        TEST(scanned_keys_follow_the_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
