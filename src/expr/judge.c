/* Holds an expression against bounds. Rows fall in three classes: nulls, NaNs, and the ordinary
 * values between the bounds. A test is decided when every class that may be there agrees. */
#include <math.h>

#include "expr/node.h"

/* What may be found among the rows. */
enum {
    PASSING = 1,
    FAILING = 2,
};

static int outcome_of(bool passes)
{
    return passes ? PASSING : FAILING;
}

/* `side` is 1 for a lower limit and -1 for an upper one. An unknown bound may lie outside. */
static bool is_inside(vb_kind kind, vb_value bound, vb_limit limit, int side)
{
    return limit.value.is_null ||
           (!bound.is_null && side * vb_value_compare(kind, bound, limit.value) >= limit.is_open);
}

static int judge_range(const vb_expr *test, vb_value lower, vb_value upper)
{
    vb_kind kind = test->term->field->kind;
    if ((!upper.is_null && !is_inside(kind, upper, test->lower, 1)) ||
        (!lower.is_null && !is_inside(kind, lower, test->upper, -1)))
        return outcome_of(test->negated);
    if (is_inside(kind, lower, test->lower, 1) && is_inside(kind, upper, test->upper, -1))
        return outcome_of(!test->negated);
    return PASSING | FAILING;
}

static int judge_ordinary(const vb_expr *test, vb_value lower, vb_value upper)
{
    vb_kind kind = test->term->field->kind;
    if (!lower.is_null && vb_value_compare(kind, lower, upper) == 0)
        return outcome_of(vb_test_passes(test, lower));
    if (test->kind == VB_EXPR_RANGE)
        return judge_range(test, lower, upper);
    if (test->kind == VB_EXPR_IN) {
        size_t first = vb_test_rank(test, lower);
        if (first == test->count ||
            (!upper.is_null && vb_value_compare(kind, test->values[first], upper) > 0))
            return outcome_of(test->negated);
    }
    return PASSING | FAILING;
}

static int outcomes_of(const vb_expr *test, vb_bounds bounds)
{
    bool is_real = vb_kind_is_real(test->term->field->kind);
    int64_t odd_count = VB_MAX(bounds.null_count, 0);
    bool has_values = bounds.value_count < 0 || odd_count < bounds.value_count;
    /* Some writers do not count a field as null where the struct above it is. */
    bool has_nulls = bounds.null_count != 0 || test->term->is_in_struct;
    if (test->kind == VB_EXPR_IS_NULL)
        return (has_nulls ? outcome_of(!test->negated) : 0) |
               (has_values ? outcome_of(test->negated) : 0);
    int outcomes = has_nulls ? FAILING : 0;
    if (has_values && is_real && bounds.nan_count != 0)
        outcomes |= outcome_of(vb_test_passes(test, (vb_value){.real = NAN}));
    if (has_values &&
        !(is_real && bounds.value_count >= 0 && bounds.nan_count == bounds.value_count - odd_count))
        outcomes |= judge_ordinary(test, bounds.lower, bounds.upper);
    return outcomes;
}

vb_verdict vb_test_judge(const vb_expr *test, vb_bounds bounds)
{
    int outcomes = outcomes_of(test, bounds);
    if (!(outcomes & PASSING))
        return VB_MATCHES_NONE;
    return outcomes & FAILING ? VB_MATCHES_SOME : VB_MATCHES_ALL;
}

vb_bounds vb_bounds_of_value(vb_kind kind, vb_value value)
{
    bool is_nan = !value.is_null && vb_kind_is_real(kind) && isnan(value.real);
    vb_value bound = is_nan ? VB_NULL_VALUE : value;
    return (vb_bounds){bound, bound, 1, value.is_null, is_nan};
}

static vb_verdict judge_series(const vb_expr *expr, vb_judge_fn judge, const void *context)
{
    vb_verdict decisive = expr->kind == VB_EXPR_AND ? VB_MATCHES_NONE : VB_MATCHES_ALL;
    vb_verdict verdict = expr->kind == VB_EXPR_AND ? VB_MATCHES_ALL : VB_MATCHES_NONE;
    for (size_t i = 0; i < expr->count && verdict != decisive; i++) {
        vb_verdict child = vb_expr_judge(&expr->children[i], judge, context);
        if (child == decisive || child == VB_MATCHES_SOME)
            verdict = child;
    }
    return verdict;
}

vb_verdict vb_expr_judge(const vb_expr *expr, vb_judge_fn judge, const void *context)
{
    if (!expr)
        return VB_MATCHES_ALL;
    if (expr->kind <= VB_EXPR_OR)
        return judge_series(expr, judge, context);
    if (expr->kind > VB_EXPR_LIKE)
        return VB_MATCHES_SOME;
    const vb_term *term = expr->term;
    vb_kind kind = term->field->kind;
    if (term->kind == VB_TERM_CONSTANT)
        return vb_test_judge(expr, vb_bounds_of_value(kind, term->value));
    if (kind == VB_KIND_UNKNOWN)
        return vb_test_judge(expr, vb_bounds_of_value(kind, VB_NULL_VALUE));
    if (term->kind == VB_TERM_COLUMN && !vb_kind_is_nested(kind))
        return judge(context, expr);
    return VB_MATCHES_SOME;
}
