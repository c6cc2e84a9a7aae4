/* Binds the tests. One against literals becomes a range or a set of the term's own values, which
 * is what bounds can be held against. */
#include "column/utf8.h"
#include "expr/binder.h"
#include "expr/like.h"

static const vb_limit unlimited = {.value = {.is_null = true}};

/* True for every value, though not for null; or never true. */
static vb_expr all_or_none(const vb_term *term, bool all)
{
    return (vb_expr){.kind = VB_EXPR_RANGE,
                     .negated = !all,
                     .term = term,
                     .lower = unlimited,
                     .upper = unlimited};
}

static bool is_always_null(const vb_term *term)
{
    return term->field->kind == VB_KIND_UNKNOWN;
}

static vb_status bind_set(vb_expr *out, vb_binder *binder, const vb_term *term,
                          const vb_syntax *literals, size_t count, bool negated)
{
    vb_value *values = vb_arena_alloc(binder->arena, count, sizeof *values);
    VB_TRY_ALLOC(values, binder->error);
    size_t kept = 0;
    bool has_null = is_always_null(term);
    for (size_t i = 0; i < count && !is_always_null(term); i++) {
        vb_fit fit;
        VB_TRY(vb_bind_literal(&values[kept], &fit, binder, &literals[i], term->field));
        has_null |= values[kept].is_null;
        kept += !values[kept].is_null && fit == VB_FIT_EXACT;
    }
    if (count == 0) {
        *out = vb_expr_constant(negated);
    } else if (kept == 0 || (negated && has_null)) {
        *out = all_or_none(term, negated && !has_null);
    } else {
        *out = vb_expr_in(term, values, kept);
        out->negated = negated;
    }
    return VB_OK;
}

static vb_status bind_range(vb_expr *out, vb_binder *binder, const vb_term *term, int orders,
                            const vb_syntax *literal)
{
    *out = all_or_none(term, false);
    if (is_always_null(term) || literal->kind == VB_SYNTAX_NULL)
        return VB_OK;
    vb_fit fit;
    vb_limit limit = {.is_open = !(orders & VB_EQUAL)};
    bool is_upper = orders & VB_LESS;
    VB_TRY(vb_bind_literal(&limit.value, &fit, binder, literal, term->field));
    if (fit == VB_FIT_BELOW || fit == VB_FIT_ABOVE) {
        out->negated = is_upper != (fit == VB_FIT_ABOVE);
        return VB_OK;
    }
    if (fit == VB_FIT_BETWEEN)
        limit.is_open = !is_upper;
    vb_kind kind = term->field->kind;
    if (limit.is_open && !vb_kind_is_bytes(kind) && !vb_kind_is_real(kind)) {
        if (!vb_number_step(&limit.value, term->field, is_upper ? -1 : 1))
            return VB_OK;
        limit.is_open = false;
    }
    out->negated = false;
    *(is_upper ? &out->upper : &out->lower) = limit;
    return VB_OK;
}

static vb_status bind_pair(vb_expr *out, vb_binder *binder, const vb_term *term, int orders,
                           const vb_syntax *right)
{
    *out = (vb_expr){.kind = VB_EXPR_COMPARE, .term = term, .orders = orders};
    VB_TRY(vb_bind_term(&out->other, binder, right));
    if (is_always_null(term) || is_always_null(out->other) ||
        vb_kinds_compare(term->field->kind, out->other->field->kind))
        return VB_OK;
    return VB_BIND_FAIL(binder, right, "%s cannot be compared with %s",
                        vb_binder_describe(binder, term->field),
                        vb_binder_describe(binder, out->other->field));
}

static vb_status bind_comparison(vb_expr *out, vb_binder *binder, const vb_syntax *left, int orders,
                                 const vb_syntax *right)
{
    /* Text is the literal that can be read in any type, so it goes to the right before all. */
    if (vb_syntax_is_literal(left) && (!vb_syntax_is_literal(right) || right->kind < left->kind)) {
        int mirrored = (orders & VB_EQUAL) | (orders & VB_LESS ? VB_GREATER : 0) |
                       (orders & VB_GREATER ? VB_LESS : 0);
        return bind_comparison(out, binder, right, mirrored, left);
    }
    const vb_term *term;
    VB_TRY(vb_bind_term(&term, binder, left));
    if (!vb_syntax_is_literal(right))
        return bind_pair(out, binder, term, orders, right);
    if (orders == VB_EQUAL || orders == (VB_LESS | VB_GREATER))
        return bind_set(out, binder, term, right, 1, orders != VB_EQUAL);
    return bind_range(out, binder, term, orders, right);
}

/* ---- IN ---- */

/* A literal stands for a list of one. */
static const vb_syntax *items_of(size_t *count, const vb_syntax *syntax)
{
    *count = syntax->kind == VB_SYNTAX_LIST ? syntax->count : 1;
    return syntax->kind == VB_SYNTAX_LIST ? syntax->children : syntax;
}

/* Absence is certain only if every item is known to differ, so it is: no item may be equal. */
static vb_status bind_membership(vb_expr *out, vb_binder *binder, const vb_syntax *sought,
                                 const vb_syntax *among, bool negated)
{
    vb_expr *test = VB_NEW(binder->arena, vb_expr);
    vb_term *item = VB_NEW(binder->arena, vb_term);
    VB_TRY_ALLOC(test && item, binder->error);
    *out = (vb_expr){.kind = VB_EXPR_ANY, .negated = negated, .children = test, .count = 1};
    VB_TRY(vb_bind_term(&out->term, binder, among));
    if (out->term->field->kind != VB_KIND_LIST)
        return VB_BIND_FAIL(binder, among, "%s is not a list",
                            vb_binder_describe(binder, out->term->field));
    *item = (vb_term){.kind = VB_TERM_ITEM, .field = out->term->field->children};
    size_t count;
    const vb_syntax *literals = items_of(&count, sought);
    VB_TRY(vb_binder_count(binder, sought, count));
    return bind_set(test, binder, item, literals, count, negated);
}

static vb_status bind_in(vb_expr *out, vb_binder *binder, const vb_syntax *sought,
                         const vb_syntax *among, bool negated)
{
    if (among->kind > VB_SYNTAX_LIST)
        return bind_membership(out, binder, sought, among, negated);
    size_t count;
    const vb_syntax *items = items_of(&count, among);
    VB_TRY(vb_binder_count(binder, among, count));
    bool is_set = !vb_syntax_is_literal(sought);
    for (size_t i = 0; i < count; i++)
        is_set &= items[i].kind <= VB_SYNTAX_LIST;
    if (is_set) {
        const vb_term *term;
        VB_TRY(vb_bind_term(&term, binder, sought));
        return bind_set(out, binder, term, items, count, negated);
    }
    VB_LIST(vb_expr) tests = {0};
    for (size_t i = 0; i < count; i++) {
        VB_TRY(bind_comparison(out, binder, sought, negated ? VB_LESS | VB_GREATER : VB_EQUAL,
                               &items[i]));
        VB_TRY_ALLOC(VB_PUSH(binder->arena, &tests, *out), binder->error);
    }
    *out = vb_expr_join(negated ? VB_EXPR_AND : VB_EXPR_OR, tests.items, tests.count);
    return VB_OK;
}

/* ---- LIKE ---- */

static vb_status bind_pattern(vb_value *out, vb_binder *binder, const vb_syntax *like)
{
    static const vb_field text = {.name = "", .kind = VB_KIND_STRING};
    const vb_syntax *pattern = &like->children[1];
    if (pattern->text.size > VB_EXPR_MAX_PATTERN_SIZE)
        return VB_BIND_FAIL(binder, pattern, "the pattern is longer than %d bytes",
                            VB_EXPR_MAX_PATTERN_SIZE);
    VB_TRY(vb_bind_literal(out, NULL, binder, pattern, &text));
    vb_value escape = {.bytes = vb_bytes_of_text("\\")};
    if (like->count > 2) {
        uint32_t character;
        VB_TRY(vb_bind_literal(&escape, NULL, binder, &like->children[2], &text));
        if (escape.is_null || vb_utf8_decode(&character, escape.bytes) != escape.bytes.size)
            return VB_BIND_FAIL(binder, &like->children[2], "ESCAPE takes one character, or none");
    }
    if (!out->is_null)
        VB_BIND_TRY(
            vb_like_compile(&out->bytes, binder->arena, out->bytes, escape.bytes, binder->error),
            binder, pattern);
    return VB_OK;
}

/* What begins with `prefix` lies below `prefix` followed by a byte that no text has. */
static vb_status prefix_range(vb_expr *out, vb_binder *binder, const vb_term *term, vb_bytes prefix)
{
    uint8_t *end = vb_arena_alloc(binder->arena, prefix.size + 1, 1);
    VB_TRY_ALLOC(end, binder->error);
    memcpy(end, prefix.data, prefix.size);
    end[prefix.size] = UINT8_MAX;
    *out = (vb_expr){.kind = VB_EXPR_RANGE,
                     .term = term,
                     .lower = {.value = {.bytes = prefix}},
                     .upper = {{.bytes = {end, prefix.size + 1}}, true}};
    return VB_OK;
}

static vb_status bind_like(vb_expr *out, vb_binder *binder, const vb_syntax *like, bool negated)
{
    const vb_term *term;
    vb_value pattern;
    VB_TRY(vb_bind_term(&term, binder, &like->children[0]));
    if (term->field->kind != VB_KIND_STRING && !is_always_null(term))
        return VB_BIND_FAIL(binder, like, "LIKE takes a string, not %s",
                            vb_binder_describe(binder, term->field));
    VB_TRY(bind_pattern(&pattern, binder, like));
    *out = all_or_none(term, false);
    if (pattern.is_null || is_always_null(term))
        return VB_OK;
    vb_expr test = {VB_EXPR_LIKE, negated, .term = term, .pattern = pattern.bytes};
    vb_bytes prefix = vb_like_prefix(pattern.bytes);
    if (prefix.size + 1 == pattern.bytes.size && pattern.bytes.data[prefix.size] == VB_LIKE_ANY) {
        VB_TRY(prefix_range(out, binder, term, prefix));
        out->negated = negated;
    } else if (prefix.size && !negated) {
        VB_TRY(prefix_range(out, binder, term, prefix));
        VB_TRY(vb_expr_join_two(out, binder->arena, VB_EXPR_AND, *out, test, binder->error));
    } else {
        *out = test;
    }
    return VB_OK;
}

vb_status vb_bind_test(vb_expr *out, vb_binder *binder, const vb_syntax *syntax, bool negated)
{
    const vb_syntax *operands = syntax->children;
    switch (syntax->kind) {
    case VB_SYNTAX_COMPARE:
        return bind_comparison(out, binder, &operands[0],
                               negated ? syntax->detail ^ VB_ANY_ORDER : syntax->detail,
                               &operands[1]);
    case VB_SYNTAX_IN:
        return bind_in(out, binder, &operands[0], &operands[1], negated);
    case VB_SYNTAX_LIKE:
        return bind_like(out, binder, syntax, negated);
    default:
        if (operands[0].kind == VB_SYNTAX_LIST) {
            *out = vb_expr_constant(negated);
            return VB_OK;
        }
        *out = (vb_expr){.kind = VB_EXPR_IS_NULL, .negated = negated};
        return vb_bind_term(&out->term, binder, &operands[0]);
    }
}
