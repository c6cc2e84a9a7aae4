/* Gives a syntax tree its meaning in a schema. Literals take the type of what they meet. */
#ifndef VB_EXPR_BINDER_H
#define VB_EXPR_BINDER_H

#include "expr/node.h"
#include "expr/number.h"
#include "expr/syntax.h"

typedef struct vb_binder {
    vb_arena *arena;
    const vb_field *schema;
    vb_source source;
    /* Spelled-out forms repeat their operands, so the limits are kept here and not by the parser.
     */
    size_t part_count;
    size_t value_count;
    vb_error *error;
} vb_binder;

#define VB_BIND_FAIL(binder, syntax, ...)                                                          \
    VB_FAIL_IN((binder)->error, &(binder)->source, (syntax)->at, __VA_ARGS__)

/* As VB_TRY, naming the place of `syntax`. */
#define VB_BIND_TRY(call, binder, syntax)                                                          \
    VB_TRY_AT(call, (binder)->error, "%s", vb_source_place(&(binder)->source, (syntax)->at).text)

/* Counts a node, and the literals that it holds, towards the limits. */
vb_status vb_binder_count(vb_binder *binder, const vb_syntax *syntax, size_t value_count);

/* What is true where `syntax` is, or, if `negated`, where that is false. */
vb_status vb_bind_condition(vb_expr *out, vb_binder *binder, const vb_syntax *syntax, bool negated);

/* The same for a comparison, IN, LIKE or IS NULL. */
vb_status vb_bind_test(vb_expr *out, vb_binder *binder, const vb_syntax *syntax, bool negated);

vb_status vb_bind_term(const vb_term **out, vb_binder *binder, const vb_syntax *syntax);
vb_status vb_bind_name(const vb_field **out, vb_binder *binder, const vb_syntax *name);

/* A literal as a value of `type`. With `fit`, a number may lie between the type's values or beyond
 * them; without, that is refused. */
vb_status vb_bind_literal(vb_value *out, vb_fit *fit, vb_binder *binder, const vb_syntax *literal,
                          const vb_field *type);

/* The type that a literal has by itself. Text counts as a number if `is_number`. */
vb_field vb_literal_type(const vb_syntax *literal, bool is_number);

/* Such as `"id" (long)` or `a string`, for messages. */
const char *vb_binder_describe(const vb_binder *binder, const vb_field *field);

#endif
