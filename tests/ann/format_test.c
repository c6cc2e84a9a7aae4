/* Reads the blobs by docs/index-format.md alone, as another engine would. */
#include "ann/support.h"
#include "base/checksum.h"
#include "base/cursor.h"

enum {
    D = 90,
    FOOTER_SIZE = 456,
    RULE_SIZE = 8,
};

typedef struct model_view {
    size_t axes;
    size_t codes;
    size_t cells;
    float scale;
    vb_bytes origin, axis_panels, axis_scales, cell_panels, cell_scales, cell_biases, spans,
        codewords;
} model_view;

static float f32_at(vb_bytes bytes, size_t index)
{
    vb_cursor cursor = vb_cursor_over(bytes);
    vb_cursor_take(&cursor, 4 * index);
    return vb_cursor_f32(&cursor);
}

static uint32_t u32_at(vb_bytes bytes, size_t offset)
{
    vb_cursor cursor = vb_cursor_over(bytes);
    vb_cursor_take(&cursor, offset);
    return vb_cursor_u32(&cursor);
}

static float panel_at(vb_bytes panels, size_t depth, size_t column, size_t at)
{
    size_t d = vb_round_up(depth, 8);
    return (int8_t)panels.data[column / 16 * 16 * d + at / 2 * 32 + column % 16 * 2 + at % 2];
}

static model_view read_model(vb_bytes bytes)
{
    assert_memory_equal(bytes.data, "VBIM\1\0\0\0", 8);
    assert_int_equal(u32_at(bytes, 20), D);
    model_view model = {u32_at(bytes, 24), u32_at(bytes, 28), u32_at(bytes, 32),
                        .scale = f32_at(bytes, 11)};
    size_t groups = u32_at(bytes, 36);
    vb_cursor cursor = vb_cursor_over(bytes);
    vb_cursor_take(&cursor, 64);
    model.origin = vb_cursor_take(&cursor, 4 * D);
    model.axis_panels = vb_cursor_take(&cursor, model.axes * vb_round_up(D, 8));
    model.axis_scales = vb_cursor_take(&cursor, 4 * model.axes);
    model.cell_panels = vb_cursor_take(&cursor, model.cells * model.axes);
    model.cell_scales = vb_cursor_take(&cursor, 4 * model.cells);
    model.cell_biases = vb_cursor_take(&cursor, 4 * model.cells);
    vb_cursor_take(&cursor, vb_round_up(groups, 16) * (model.axes + 8) + 4 * groups);
    model.spans = vb_cursor_take(&cursor, 4 * model.codes);
    model.codewords = vb_cursor_take(&cursor, 64 * model.axes);
    vb_cursor_take(&cursor, 4 * model.axes);
    assert_int_equal(vb_cursor_u64(&cursor), vb_hash(vb_bytes_of(bytes.data, bytes.size - 8)));
    assert_true(cursor.left == 0 && !cursor.failed);
    return model;
}

static float placed(const model_view *model, const float *vector, size_t at)
{
    return (vector[at] - f32_at(model->origin, at)) * model->scale;
}

static float bf16(uint32_t bits)
{
    bits <<= 16;
    return f32_at(vb_bytes_of(&bits, 4), 0);
}

/* The key that a row's own vector gives its entry, plus its square, is zero but for its tail. */
static void check_entry(const model_view *model, vectors set, size_t cell, vb_bytes list, size_t e)
{
    size_t size = 12 + model->codes / 2;
    bool in_block = e < list.size / size / 32 * 32;
    size_t start = (in_block ? e / 32 * 32 : e) * size;
    size_t terms = start + 16 * model->codes + e % 32 * 4;
    const float *vector = row_of(set, u32_at(list, in_block ? terms + 256 : start) / 3);
    uint32_t factors = u32_at(list, in_block ? terms + 128 : start + 8);
    double key =
        f32_at(model->cell_biases, cell) + f32_at(list, (in_block ? terms : start + 4) / 4);
    for (size_t m = 0; m < model->codes; m++) {
        size_t byte = list.data[start + (in_block ? 16 * m + e % 8 * 2 + e / 8 % 2 : 12 + m / 2)];
        size_t code = byte >> (in_block ? e % 32 / 16 : m % 2) * 4;
        uint32_t span = u32_at(model->spans, 4 * m);
        for (size_t axis = span & 0xffff; axis < (span & 0xffff) + (span >> 16); axis++) {
            double y = 0;
            for (size_t at = 0; at < D; at++)
                y += placed(model, vector, at) * panel_at(model->axis_panels, D, axis, at);
            y *= f32_at(model->axis_scales, axis);
            key += y * f32_at(model->cell_scales, cell) *
                   panel_at(model->cell_panels, model->axes, cell, axis);
            key -= 2 * y * bf16(factors >> 16) * f32_at(model->codewords, 16 * axis + code % 16);
        }
    }
    for (size_t at = 0; at < D; at++)
        key += pow(placed(model, vector, at), 2);
    assert_true(fabs(key - 2 * pow(bf16(factors), 2)) < 0.02);
}

static void the_blobs_are_as_documented(void **state)
{
    (void)state;
    enum {
        ROWS = 1200,
        RECORD = 12 + 92
    };
    vectors set = clustered(VB_METRIC_L2, D, ROWS, 1);
    model_view model = read_model(train_bytes(set, NULL));
    const vb_ann_model *opened = train(set);
    vb_ann_builder *builder = new_builder(opened, NULL, NULL);
    add_rows(builder, set, 3);
    vb_bytes segment = vb_buffer_view(finish(builder, opened)->bytes);

    vb_bytes footer = vb_bytes_of(segment.data + segment.size - FOOTER_SIZE, FOOTER_SIZE);
    assert_memory_equal(footer.data + 444, "\2\0\0\0VBIS", 8);
    assert_int_equal(u32_at(footer, 452), vb_crc32(0, vb_bytes_of(footer.data, 452)));
    assert_true(u32_at(footer, 416) == ROWS && u32_at(footer, 424) == ROWS);
    vb_cursor cursor = vb_cursor_over(segment);
    for (size_t row = 0; row < ROWS; row++) {
        vb_bytes record = vb_cursor_take(&cursor, RECORD);
        assert_int_equal(u32_at(record, 0), vb_crc32(0, vb_bytes_of(record.data + 4, RECORD - 4)));
        for (size_t at = 0; at < D; at++)
            assert_true(fabsf(placed(&model, row_of(set, row), at) / f32_at(record, 1) -
                              (int8_t)record.data[12 + at]) < 0.51F);
    }
    for (size_t row = 0; row < ROWS; row++)
        assert_int_equal(vb_cursor_u64(&cursor), row << 32 | 3 * row);
    size_t size = (size_t)16 * u32_at(footer, 432);
    vb_bytes directory = vb_bytes_of(footer.data - RULE_SIZE - size, size + RULE_SIZE);
    assert_int_equal(u32_at(footer, 436), vb_crc32(0, directory));
    for (size_t item = 0; item < size; item += 16) {
        size_t entries = u32_at(directory, item + 4);
        vb_bytes list = vb_cursor_take(&cursor, entries * (12 + model.codes / 2));
        assert_int_equal(u32_at(directory, item + 12), vb_crc32(0, list));
        for (size_t e = 0; e < entries; e += 5)
            check_entry(&model, set, u32_at(directory, item), list, e);
    }
    assert_int_equal(cursor.left, size + RULE_SIZE + FOOTER_SIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_blobs_are_as_documented),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
