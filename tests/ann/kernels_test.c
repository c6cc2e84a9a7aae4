/* Every set of kernels that this processor runs is checked against plain loops. */
#include "ann/layout.h"
#include "ann/pool.h"
#include "ann/rough.h"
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
        float back[96] = {0};
        int16_t words[96];
        int8_t bytes[96];
        vb_extent extent = kernels->centre(placed, vector, 4, zeros, 0.25F, WIDTH - 3);
        assert_memory_equal(placed, vector, sizeof(float[WIDTH - 3]));
        assert_float_equal(extent.square, plain_dot(placed, placed, 96), 1e-3);
        assert_true(kernels->extent(placed, 96).peak == extent.peak);
        assert_float_equal(kernels->extent(placed, 96).square, extent.square, 1e-3);
        kernels->round_to_words(words, placed, 1000, 96);
        float factor = VB_BYTE_PEAK / extent.peak;
        float square = kernels->round_to_bytes(bytes, placed, factor, 96);
        kernels->add_bytes(back, bytes, 1 / factor, 96);
        int16_t errors[96];
        kernels->round_difference(errors, (vb_words){words, 10},
                                  (vb_rough){.values = bytes, .factor = 10000 / factor}, 96);
        int32_t product = 0;
        int32_t sum = 0;
        for (size_t at = 0; at < 96; at++) {
            assert_float_equal((words[at] * 0.001F), placed[at], 0.00051);
            assert_float_equal(back[at], placed[at], (0.51F / factor));
            assert_float_equal(errors[at], (words[at] * 10 - back[at] * 10000), 0.51);
            if (at % 4 == 0)
                assert_int_equal(kernels->sum_bytes(bytes, at / 4), sum);
            sum += bytes[at];
            product += words[at] * bytes[at];
            square -= (float)(bytes[at] * bytes[at]);
        }
        assert_true(square == 0);
        assert_int_equal(kernels->dot_bytes(words, bytes, WIDTH - 3, bytes), product);
    }
}

static void assert_products(const vb_kernels *kernels, const vb_panels *panels,
                            const vb_word_matrix *matrix, const float *rows, const float *columns)
{
    static float products[ROWS][COLUMNS];
    for (size_t split = 0; split < panels->count; split++) {
        memset(products, 0, sizeof products);
        kernels->multiply(products[0], COLUMNS, matrix->rows, ROWS, panels, 0, split);
        kernels->multiply(&products[0][split * VB_PANEL], COLUMNS, matrix->rows, ROWS, panels,
                          split, panels->count);
        for (size_t row = 0; row < ROWS; row++)
            for (size_t column = 0; column < COLUMNS; column++)
                assert_float_equal(products[row][column],
                                   plain_dot(rows + row * WIDTH, columns + column * WIDTH, WIDTH),
                                   (panels->value_size == 1 ? 0.3 : 0.01));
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
    vb_word_matrix matrix;
    vb_panels words;
    vb_panels bytes;
    assert_true(vb_word_matrix_init(&matrix, &test_arena, ROWS, WIDTH));
    assert_true(vb_panels_init(&words, &test_arena, COLUMNS, WIDTH, sizeof(int16_t)));
    assert_true(vb_panels_init(&bytes, &test_arena, COLUMNS, WIDTH, sizeof(int8_t)));
    for (size_t row = 0; row < ROWS; row++)
        matrix.rows[row] = vb_words_from(matrix.values + row * WIDTH, rows + row * WIDTH, WIDTH,
                                         vb_square(rows + row * WIDTH, WIDTH));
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

static void assert_least_products(const vb_kernels *kernels, const vb_rough *rows,
                                  const vb_rough_panels *panels, size_t split,
                                  float (*products)[COLUMNS])
{
    vb_least least[ROWS];
    uint32_t picks[ROWS];
    memset(least, 0x7f, sizeof least);
    for (uint32_t row = 0; row < ROWS; row++)
        picks[row] = ROWS - 1 - row;
    kernels->lower(least, rows, picks, ROWS, panels, 0, split);
    kernels->lower(least, rows, picks, ROWS, panels, split, panels->count);
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t column = 0; column < COLUMNS; column++) {
            size_t place = column % VB_PANEL;
            assert_true(least[row].keys[place] <= products[row][column]);
            assert_true(least[row].keys[place] == products[row][least[row].columns[place]]);
        }
        assert_int_equal(least[row].columns[kernels->smallest(least[row].keys, VB_PANEL)],
                         kernels->smallest(products[row], COLUMNS));
        float by_place[VB_PANEL];
        kernels->least_by_place(by_place, products[row], COLUMNS);
        size_t column = kernels->smallest(products[row], COLUMNS);
        assert_true(by_place[column % VB_PANEL] == products[row][column]);
        for (column = 0; column < COLUMNS; column++)
            assert_true(by_place[column % VB_PANEL] <= products[row][column]);
    }
}

/* The first rows and columns have every value at its peak, where sums of 16 bits would saturate. */
static void rough_products_are_exact_for_the_rounded_vectors(void **state)
{
    (void)state;
    float *rows = noise((size_t)ROWS * WIDTH, 1);
    float *columns = noise((size_t)COLUMNS * WIDTH, 2);
    for (size_t at = 0; at < (size_t)2 * WIDTH; at++)
        rows[at] = columns[at] = at < WIDTH ? 1 : -1;
    vb_rough_matrix matrix;
    vb_rough_panels panels;
    assert_true(vb_rough_matrix_init(&matrix, &test_arena, ROWS, WIDTH));
    assert_true(vb_rough_panels_init(&panels, &test_arena, COLUMNS, WIDTH));
    for (size_t row = 0; row < ROWS; row++) {
        vb_rough_matrix_set(&matrix, row, rows + row * WIDTH);
        vb_rough_get(rows + row * WIDTH, matrix.rows[row], WIDTH);
    }
    for (size_t column = 0; column < COLUMNS; column++) {
        float *values = columns + column * WIDTH;
        float first = values[0];
        float square = vb_rough_panels_set(&panels, column, values);
        vb_rough_panels_get(values, &panels, column);
        assert_float_equal(values[0], first, (0.51F * panels.scales[column]));
        assert_float_equal(square, plain_dot(values, values, WIDTH), 1e-3);
    }
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        static float products[ROWS][COLUMNS];
        kernels->multiply_rough(products[0], COLUMNS, matrix.rows, ROWS, &panels);
        for (size_t row = 0; row < ROWS; row++)
            for (size_t column = 0; column < COLUMNS; column++)
                assert_float_equal(products[row][column],
                                   plain_dot(rows + row * WIDTH, columns + column * WIDTH, WIDTH),
                                   1e-4);
        for (size_t split = 0; split < panels.count; split++)
            assert_least_products(kernels, matrix.rows, &panels, split, products);
    }
}

static void picked_rows_are_multiplied_exactly(void **state)
{
    (void)state;
    enum {
        DEPTH = 3 * VB_PADDING
    };
    int16_t words[DEPTH];
    int8_t bytes[ROWS * DEPTH];
    uint32_t picks[VB_PANEL];
    vb_random random = {1};
    for (size_t at = 0; at < VB_COUNT(bytes); at++) {
        words[at % DEPTH] = (int16_t)((int)vb_random_below(&random, 2001) - 1000);
        bytes[at] = (int8_t)((int)vb_random_below(&random, 255) - VB_BYTE_PEAK);
        picks[at % VB_PANEL] = (uint32_t)vb_random_below(&random, ROWS);
    }
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        float products[VB_PANEL];
        kernels->dot_picked(products, words, bytes, picks, DEPTH);
        for (size_t place = 0; place < VB_PANEL; place++) {
            int32_t product = 0;
            for (size_t at = 0; at < DEPTH; at++)
                product += words[at] * bytes[(size_t)picks[place] * DEPTH + at];
            assert_true(products[place] == (float)product);
        }
    }
}

static void keys_are_held_against_their_own_limits(void **state)
{
    (void)state;
    const float *keys = noise(COLUMNS, 1);
    const float *limits = noise(COLUMNS, 2);
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        uint32_t passed[COLUMNS + VB_PANEL];
        size_t count = kernels->below_limits(passed, keys, 0.5F, limits, COLUMNS);
        size_t next = 0;
        for (size_t at = 0; at < COLUMNS; at++)
            if (keys[at] + 0.5F < limits[at])
                assert_int_equal(passed[next++], at);
        assert_int_equal(count, next);
    }
}

static void each_row_gives_its_least_keys_in_order(void **state)
{
    (void)state;
    enum {
        WANTED = 15,
        ROOM = 2 * VB_PANEL * COLUMNS,
    };
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        uint32_t positions[ROWS][WANTED];
        float *keys = noise(ROOM, 1);
        kernels->least_few(positions[0], noise(ROOM, 1), COLUMNS, ROWS, WANTED);
        for (size_t row = 0; row < ROWS; row++, keys += COLUMNS) {
            for (size_t at = 0; at < WANTED; at++) {
                assert_int_equal(positions[row][at], kernels->smallest(keys, COLUMNS));
                keys[positions[row][at]] = INFINITY;
            }
        }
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

/* Each code has two axes. */
static vb_codebook random_codebook(void)
{
    vb_codebook codebook = {CODES, VB_NEW_ARRAY(&test_arena, vb_span, CODES),
                            noise((size_t)WIDTH * VB_CODEWORDS, 1),
                            noise((size_t)CODES * VB_CODEWORDS, 1)};
    for (size_t code = 0; code < CODES; code++)
        codebook.spans[code] = (vb_span){(uint16_t)(2 * code), 2};
    for (size_t at = 0; at < (size_t)WIDTH * VB_CODEWORDS; at++)
        codebook.values[at] /= 20;
    vb_codebook_measure(&codebook);
    return codebook;
}

static float coding_error(const vb_codebook *codebook, size_t code, size_t word,
                          const float *vector)
{
    const float *values = codebook->values + 2 * code * VB_CODEWORDS + word;
    return hypotf(values[0] - vector[2 * code], values[VB_CODEWORDS] - vector[2 * code + 1]);
}

static void assert_coded(const vb_coded *coded, size_t row, const vb_codebook *codebook,
                         const float *direction, const float *centroid)
{
    uint8_t codes[CODES];
    for (size_t code = 0; code < CODES; code++) {
        codes[code] = coded->codes[code / VB_CODE_GROUP][row] >> code % VB_CODE_GROUP * 4 & 15;
        for (size_t word = 0; word < VB_CODEWORDS; word++)
            assert_true(coding_error(codebook, code, codes[code], direction) <
                        coding_error(codebook, code, word, direction) + 1e-3F);
    }
    assert_float_equal(coded->along_direction[row], coded_product(codebook, codes, direction),
                       1e-4);
    assert_float_equal(coded->along_centroid[row], coded_product(codebook, codes, centroid), 1e-4);
}

/* The first row lies on its centroid. */
static void residuals_get_their_nearest_codewords(void **state)
{
    (void)state;
    vb_codebook codebook = random_codebook();
    const float *values = noise((size_t)2 * VB_PANEL * WIDTH, 3);
    int16_t words[VB_PANEL][WIDTH];
    vb_words rows[VB_PANEL];
    vb_rough_matrix centroids;
    assert_true(vb_rough_matrix_init(&centroids, &test_arena, VB_PANEL, WIDTH));
    for (size_t row = 0; row < VB_PANEL; row++, values += (size_t)2 * WIDTH) {
        rows[row] = vb_words_from(words[row], values, WIDTH, vb_square(values, WIDTH));
        vb_rough_matrix_set(&centroids, row, values + WIDTH);
    }
    rows[0].factor = centroids.rows[0].factor = 0;
    vb_residuals residuals = {.directions = noise((size_t)VB_PANEL * WIDTH, 0),
                              .centroids = noise((size_t)VB_PANEL * WIDTH, 0)};
    const vb_kernels *kernels;
    EACH_SET(kernels)
    {
        vb_coded coded;
        kernels->subtract(&residuals, rows, centroids.rows, WIDTH);
        kernels->encode(&coded, &codebook, &residuals);
        for (size_t row = 0; row < VB_PANEL; row++) {
            float centroid[WIDTH];
            float direction[WIDTH];
            vb_rough_get(centroid, centroids.rows[row], WIDTH);
            for (size_t at = 0; at < WIDTH; at++)
                direction[at] = (float)words[row][at] * rows[row].factor - centroid[at];
            assert_float_equal(residuals.lengths[row], vb_make_unit(direction, WIDTH), 1e-4);
            assert_coded(&coded, row, &codebook, direction, centroid);
        }
    }
}

static void scanned_keys_follow_the_codes(void **state)
{
    (void)state;
    enum {
        ENTRIES = 77
    };
    vb_codebook codebook = random_codebook();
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
            uint8_t codes[CODES];
            for (size_t code = 0; code < CODES; code++)
                codes[code] = (row + row / 16 * code) % 16;
            *entry = (vb_entry){0, row, (float)row, vb_shorten(2) << 16 | vb_shorten(3)};
            for (size_t at = 0; at < CODES / 2; at++)
                entry->codes[at] = (uint8_t)(codes[2 * at] | codes[2 * at + 1] << 4);
            vb_list_set(blocks, CODES, row, entry);
            expected[row] =
                5 + (float)row - 2 * (2 * coded_product(&codebook, codes, query) + 3 * 7);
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
        TEST(rough_products_are_exact_for_the_rounded_vectors),
        TEST(picked_rows_are_multiplied_exactly),
        TEST(keys_are_held_against_their_own_limits),
        TEST(residuals_get_their_nearest_codewords),
        TEST(each_row_gives_its_least_keys_in_order),
        TEST(a_cut_keeps_the_least_keys),
        TEST(trimming_breaks_ties_but_keeps_lesser_keys),
        TEST(scanned_keys_follow_the_codes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
