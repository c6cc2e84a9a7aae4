/* The tree of a bound expression.
 *
 * NOT has been moved down into the tests, and a test of a null fails whether it is negated or not.
 * So a node only ever has to tell where it is true, and SQL's third truth value needs no room. */
#ifndef VB_EXPR_NODE_H
#define VB_EXPR_NODE_H

#include "expr/keys.h"

typedef enum vb_term_kind {
    VB_TERM_COLUMN,     /* found by the id of `field` */
    VB_TERM_ITEM,       /* the items of the list that the enclosing node ranges over */
    VB_TERM_CONSTANT,   /* `value` */
    VB_TERM_LOOKUP,     /* what the operand, a map, has for the key `value` */
    VB_TERM_ARITHMETIC, /* `symbol`, as in the syntax, on two operands */
    VB_TERM_COALESCE,
    VB_TERM_CONDITION, /* true, false, or null where neither condition holds */
} vb_term_kind;

/* A value for each row. */
typedef struct vb_term {
    vb_term_kind kind;
    const vb_field *field; /* its type */
    bool is_in_struct;
    int symbol;
    vb_value value;
    const struct vb_term *operands;
    size_t operand_count;
    const vb_expr *when_true;
    const vb_expr *when_false;
    const char *place; /* in the text, for errors in arithmetic */
} vb_term;

/* One end of a range; null if there is none. It is open only for bytes and floating point. */
typedef struct vb_limit {
    vb_value value;
    bool is_open;
} vb_limit;

typedef enum vb_expr_kind {
    VB_EXPR_AND, /* of `children`; true if there are none */
    VB_EXPR_OR,  /* likewise; false if there are none */
    /* Tests of `term`, which `negated` reverses: */
    VB_EXPR_IS_NULL,
    VB_EXPR_RANGE,   /* from `lower` to `upper` */
    VB_EXPR_IN,      /* one of `values`, which ascend */
    VB_EXPR_LIKE,    /* `pattern` */
    VB_EXPR_COMPARE, /* in one of `orders` to `other` */
    VB_EXPR_ANY,     /* a list where the only child is true for an item; negated, for all */
    VB_EXPR_KEYS,    /* no term; the row's key is in `keys` */
} vb_expr_kind;

struct vb_expr {
    vb_expr_kind kind;
    bool negated;
    const vb_expr *children;
    size_t count; /* of children or values */
    const vb_term *term;
    const vb_term *other;
    int orders;
    vb_limit lower;
    vb_limit upper;
    const vb_value *values;
    vb_bytes pattern;
    const vb_key_set *keys;
};

static inline vb_expr vb_expr_constant(bool truth)
{
    return (vb_expr){.kind = truth ? VB_EXPR_AND : VB_EXPR_OR};
}

/* Whether it holds a column against constants, which can never fail. */
static inline bool vb_expr_tests_a_column(const vb_expr *expr)
{
    return expr->kind >= VB_EXPR_IS_NULL && expr->kind <= VB_EXPR_LIKE &&
           expr->term->kind == VB_TERM_COLUMN;
}

/* The AND or OR of `children`, less those that change nothing. Takes the array. */
vb_expr vb_expr_join(vb_expr_kind kind, vb_expr *children, size_t count);

/* The same of copies of two nodes. `out` may be either. */
vb_status vb_expr_join_two(vb_expr *out, vb_arena *arena, vb_expr_kind kind, vb_expr first,
                           vb_expr second, vb_error *error);

/* Tests for one of `values`, which are not null. Takes the array, and sorts it. */
vb_expr vb_expr_in(const vb_term *term, vb_value *values, size_t count);

/* A term for a field of `schema`. NULL if memory has run out. */
const vb_term *vb_term_of_field(vb_arena *arena, const vb_field *schema, const vb_field *field);

/* Whether a value that is not null passes a RANGE, IN or LIKE test. */
bool vb_test_passes(const vb_expr *test, vb_value value);

/* How many of an IN test's values lie below `value`. */
size_t vb_test_rank(const vb_expr *test, vb_value value);

/* Clears the byte of each row where `column` fails such a test. Those of nulls must be clear. */
void vb_test_narrow(uint8_t *mask, const vb_expr *test, const vb_column *column);

/* Clears the byte of each row where `expr` is not true. */
vb_status vb_mask_narrow(uint8_t *mask, const vb_expr *expr, const vb_column *rows,
                         vb_error *error);

/* Rows whose byte is clear hold anything. The result may borrow from `rows` and `term`. */
vb_status vb_term_compute(vb_column *out, vb_arena *arena, const vb_term *term,
                          const vb_column *rows, const uint8_t *mask, vb_error *error);

vb_status vb_term_add_field_ids(vb_field_ids *ids, vb_arena *arena, const vb_term *term,
                                vb_error *error);

/* The columns of a set's keys. */
const vb_term *vb_key_set_terms(size_t *count, const vb_key_set *set);

#endif
