/* Filters and SET lists, bound to a column of every type and evaluated. */
#include "base/bits.h"
#include "expr/assignments.h"
#include "expr/node.h"
#include "fuzz/fuzz.h"

static const vb_column *rows;

static const vb_param listed[] = {{.type = VB_PARAM_INTEGER, .integer = INT64_MIN},
                                  {.type = VB_PARAM_REAL, .real = 0.5}};
static const vb_param named[] = {
    {"i", VB_PARAM_INTEGER, .integer = 2},
    {"r", VB_PARAM_REAL, .real = 1e300},
    {"t", VB_PARAM_TEXT, .data = "2026-12-22", .size = 10},
    {"d", VB_PARAM_DECIMAL, .data = "12.50", .size = 5},
    {"b", VB_PARAM_BYTES, .data = "\0\1\2\3", .size = 4},
    {"l", VB_PARAM_LIST, .items = listed, .size = VB_COUNT(listed)},
    {"n", .type = VB_PARAM_NULL},
};
static const vb_params params = {named, VB_COUNT(named)};

static void seed_texts(const char *const *texts, size_t count)
{
    rows = &fuzz_rows()->rows;
    for (size_t i = 0; i < count; i++)
        fuzz_seed(vb_bytes_of_text(texts[i]));
}

static void seed_filters(void)
{
    static const char *const texts[] = {
        "id = 1 AND (s <> 'it''s' OR NOT b)",
        "n BETWEEN -1 AND :i OR f IS NOT NULL OR x IS NAN",
        "id IN (1, 2.5, NULL) AND n NOT IN :l AND s IN ('a', :t)",
        "s LIKE 'a\\%_%' OR \"s\" NOT LIKE '%b' ESCAPE '!'",
        "price * 2 - 1.5 >= :d AND wide / 3 < x + f AND n % 5 = 2",
        "d = DATE '2026-12-22' OR tz > '2026-12-22T10:30:00+01:00' OR t <= '10:30:00' OR ts < :t",
        "u = 'f79c3e09-677c-4bbd-a479-3f349cb785e7' OR raw = X'00ff' OR four = :b",
        "box.w != -1e3 AND emb IS NULL OR TRUE",
    };
    seed_texts(texts, VB_COUNT(texts));
}

static vb_verdict judge_by_first_row(const void *arena, const vb_expr *test)
{
    vb_column column;
    ASSERT_OK(
        vb_column_by_id(&column, (vb_arena *)arena, rows, test->term->field->id, &test_error));
    return vb_test_judge(test, vb_bounds_of_value(column.field->kind, vb_column_value(&column, 0)));
}

/* What the bounds of one row say must agree with the row. */
static vb_status run_filter(vb_arena *arena, vb_bytes input, vb_error *error)
{
    const vb_expr *expr;
    VB_TRY(vb_expr_compile(&expr, arena, &(vb_filter){vb_arena_text(arena, input), params},
                           rows->field, error));
    uint8_t *bits = vb_bits_new(arena, rows->length, true);
    const vb_verdict verdict = vb_expr_judge(expr, judge_by_first_row, arena);
    VB_TRY(vb_expr_narrow(bits, 0, expr, rows, error));
    assert_int_not_equal(verdict, vb_bit_get(bits, 0) ? VB_MATCHES_NONE : VB_MATCHES_ALL);
    return VB_OK;
}

static void seed_assignments(void)
{
    static const char *const texts[] = {
        "n = n + :i, s = NULL, b = TRUE",
        "price = -price, wide = wide * 1.5 / 2, x = f - :r",
        "emb = [0.5, 1], id = id % 7",
        "d = :t, tz = '2026-12-22T10:30:00Z', raw = X'00', s = 'a'",
    };
    seed_texts(texts, VB_COUNT(texts));
}

static vb_status run_assignments(vb_arena *arena, vb_bytes input, vb_error *error)
{
    const vb_assignments *assignments;
    VB_TRY(vb_assignments_compile(&assignments, arena, vb_arena_text(arena, input), params,
                                  rows->field, error));
    vb_column changed;
    VB_TRY(vb_assignments_apply(&changed, arena, assignments, rows, error));
    return fuzz_inspect(&changed, error);
}

const fuzz_target fuzz_expr_targets[] = {
    {"filter", seed_filters, run_filter},
    {"assignments", seed_assignments, run_assignments},
    {0},
};
