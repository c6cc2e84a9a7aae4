#ifndef TEST_EXPR_SUPPORT_H
#define TEST_EXPR_SUPPORT_H

#include "expr/expr.h"
#include "support/rows.h"

static inline vb_status try_compile(const vb_expr **out, const vb_field *schema, const char *text)
{
    return vb_expr_compile(out, &test_arena, &(vb_filter){.text = text}, schema, &test_error);
}

static inline const vb_expr *compiled(const vb_field *schema, const char *text)
{
    const vb_expr *expr = NULL;
    ASSERT_OK(try_compile(&expr, schema, text));
    return expr;
}

/* A `1` or a `0` for each row. The bits start within a byte, whose others must not change. */
static inline const char *matches(const vb_expr *expr, const vb_column *rows)
{
    size_t lead = 11;
    uint8_t *bits = vb_bits_new(&test_arena, lead + rows->length + 1, true);
    char *text = VB_NEW_ARRAY(&test_arena, char, rows->length + 1);
    ASSERT_OK(vb_expr_narrow(bits, lead, expr, rows, &test_error));
    assert_true(vb_bits_count(bits, 0, lead) == lead && vb_bit_get(bits, lead + rows->length));
    for (size_t i = 0; i < rows->length; i++)
        text[i] = vb_bit_get(bits, lead + i) ? '1' : '0';
    return text;
}

static inline const vb_column *rows_of(const char *schema, const char *rows)
{
    return &test_batch(test_schema(schema), rows)->rows;
}

#define ASSERT_MATCHES(rows, text, expected)                                                       \
    assert_string_equal(matches(compiled((rows)->field, text), rows), expected)

#endif
