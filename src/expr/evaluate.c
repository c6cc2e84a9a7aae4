/* Evaluates conditions a column at a time, on a mask with a byte for each row. A node sees only the
 * rows that those before it have left undecided, so `b != 0 AND a / b > 1` never divides by zero.
 */
#include "expr/node.h"
#include "expr/number.h"
#include "expr/syntax.h"

static vb_status narrow_or(uint8_t *mask, vb_arena *scratch, const vb_expr *expr,
                           const vb_column *rows, vb_error *error)
{
    size_t length = rows->length;
    uint8_t *undecided = vb_arena_copy(scratch, mask, length);
    uint8_t *matched = vb_arena_alloc(scratch, length, 1);
    VB_TRY_ALLOC(undecided && matched, error);
    for (size_t child = 0; child < expr->count; child++) {
        memcpy(matched, undecided, length);
        VB_TRY(vb_mask_narrow(matched, &expr->children[child], rows, error));
        for (size_t i = 0; i < length; i++)
            undecided[i] ^= matched[i];
    }
    for (size_t i = 0; i < length; i++)
        mask[i] ^= undecided[i];
    return VB_OK;
}

static void narrow_nulls(uint8_t *mask, const vb_column *column, bool keeps_nulls)
{
    bool are_all_null = column->field->kind == VB_KIND_UNKNOWN;
    if (are_all_null || !column->validity) {
        if (are_all_null != keeps_nulls)
            memset(mask, 0, column->length);
        return;
    }
    for (size_t i = 0; i < column->length; i++)
        mask[i] &= vb_bit_get(column->validity, i) ^ keeps_nulls;
}

static vb_status narrow_pair(uint8_t *mask, vb_arena *scratch, const vb_expr *expr,
                             const vb_column *rows, const vb_column *left, vb_error *error)
{
    vb_column right;
    VB_TRY(vb_term_compute(&right, scratch, expr->other, rows, mask, error));
    narrow_nulls(mask, &right, false);
    for (size_t i = 0; i < rows->length; i++) {
        if (!mask[i])
            continue;
        int order = vb_operand_compare((vb_operand){left->field, vb_column_value(left, i)},
                                       (vb_operand){right.field, vb_column_value(&right, i)});
        mask[i] = (expr->orders & (order < 0 ? VB_LESS : order > 0 ? VB_GREATER : VB_EQUAL)) != 0;
    }
    return VB_OK;
}

/* Negated, the child tells of the items that differ, and all must. */
static vb_status narrow_lists(uint8_t *mask, vb_arena *scratch, const vb_expr *expr,
                              const vb_column *lists, vb_error *error)
{
    const vb_column *items = lists->children;
    uint8_t *passed = vb_arena_alloc(scratch, items->length, 1);
    VB_TRY_ALLOC(passed, error);
    memset(passed, 1, items->length);
    VB_TRY(vb_mask_narrow(passed, expr->children, items, error));
    for (size_t i = 0; i < lists->length; i++) {
        const int32_t *offsets = lists->offsets + i;
        bool found = memchr(passed + offsets[0], !expr->negated, (size_t)(offsets[1] - offsets[0]));
        mask[i] &= found ^ expr->negated;
    }
    return VB_OK;
}

static vb_status narrow_keys(uint8_t *mask, vb_arena *scratch, const vb_expr *expr,
                             const vb_column *rows, vb_error *error)
{
    int64_t *marks = vb_arena_alloc(scratch, rows->length, sizeof *marks);
    VB_TRY_ALLOC(marks, error);
    VB_TRY(vb_key_set_find(marks, expr->keys, rows, mask, error));
    for (size_t i = 0; i < rows->length; i++)
        mask[i] = mask[i] && marks[i] >= 0;
    return VB_OK;
}

static vb_status narrow_node(uint8_t *mask, vb_arena *scratch, const vb_expr *expr,
                             const vb_column *rows, vb_error *error)
{
    if (expr->kind == VB_EXPR_AND) {
        for (size_t i = 0; i < expr->count; i++)
            VB_TRY(vb_mask_narrow(mask, &expr->children[i], rows, error));
        return VB_OK;
    }
    if (expr->kind == VB_EXPR_OR)
        return narrow_or(mask, scratch, expr, rows, error);
    if (expr->kind == VB_EXPR_KEYS)
        return narrow_keys(mask, scratch, expr, rows, error);
    vb_column column;
    VB_TRY(vb_term_compute(&column, scratch, expr->term, rows, mask, error));
    narrow_nulls(mask, &column, expr->kind == VB_EXPR_IS_NULL && !expr->negated);
    if (expr->kind == VB_EXPR_COMPARE)
        return narrow_pair(mask, scratch, expr, rows, &column, error);
    if (expr->kind == VB_EXPR_ANY)
        return narrow_lists(mask, scratch, expr, &column, error);
    if (expr->kind != VB_EXPR_IS_NULL)
        vb_test_narrow(mask, expr, &column);
    return VB_OK;
}

vb_status vb_mask_narrow(uint8_t *mask, const vb_expr *expr, const vb_column *rows, vb_error *error)
{
    if (!memchr(mask, 1, rows->length))
        return VB_OK;
    vb_arena scratch = {0};
    vb_status status = narrow_node(mask, &scratch, expr, rows, error);
    vb_arena_release(&scratch);
    return status;
}

/* Multiplication moves eight bits to eight bytes, and back. */
static void spread_bits(uint8_t *mask, const uint8_t *bits, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t apart = (bits[i] * UINT64_C(0x0101010101010101)) & UINT64_C(0x8040201008040201);
        uint64_t bytes =
            ((apart + UINT64_C(0x7f7f7f7f7f7f7f7f)) >> 7) & UINT64_C(0x0101010101010101);
        memcpy(mask + i * 8, &bytes, sizeof bytes);
    }
}

static void gather_bits(uint8_t *bits, const uint8_t *mask, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        uint64_t bytes;
        memcpy(&bytes, mask + i * 8, sizeof bytes);
        bits[i] = (uint8_t)((bytes * UINT64_C(0x0102040810204080)) >> 56);
    }
}

vb_status vb_expr_narrow(uint8_t *bits, size_t first_bit, const vb_expr *expr,
                         const vb_column *rows, vb_error *error)
{
    if (!expr || rows->length == 0)
        return VB_OK;
    size_t lead = first_bit % 8;
    size_t size = vb_bits_size(lead + rows->length);
    vb_arena scratch = {0};
    uint8_t *mask = vb_arena_alloc(&scratch, size, 8);
    VB_TRY_ALLOC(mask, error);
    spread_bits(mask, bits + first_bit / 8, size);
    vb_status status = vb_mask_narrow(mask + lead, expr, rows, error);
    gather_bits(bits + first_bit / 8, mask, size);
    vb_arena_release(&scratch);
    return status;
}
