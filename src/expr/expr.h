/* Conditions on rows. An expression is immutable, lives in an arena and borrows from the schema
 * that it is bound to, and from nothing else. Threads may share it. NULL is the one that all rows
 * match.
 *
 * Bad text is VB_INVALID_INPUT, with its place. */
#ifndef VB_EXPR_EXPR_H
#define VB_EXPR_EXPR_H

#include <vecberg/filter.h>

#include "column/column.h"

typedef struct vb_expr vb_expr;

/* Parses a filter and binds it to the fields of `schema`, which have ids. Gives NULL only if there
 * is no text. Messages name columns of `schema`, so leave out any that the user may not know of. */
vb_status vb_expr_compile(const vb_expr **out, vb_arena *arena, const vb_filter *filter,
                          const vb_field *schema, vb_error *error);

/* Borrows both. `second` is evaluated only on rows that match `first`, so its errors, such as a
 * division by zero, tell nothing of other rows. */
vb_status vb_expr_and(const vb_expr **out, vb_arena *arena, const vb_expr *first,
                      const vb_expr *second, vb_error *error);

typedef VB_LIST(int32_t) vb_field_ids;

/* Whether each of `ids` is one of the `count` in `others`. */
bool vb_field_ids_within(const vb_field_ids *ids, const int32_t *others, size_t count);

/* Adds the ids of the fields that it reads, unless `ids` has them. Each is a column or lies in
 * structs; a list or map counts as a whole. */
vb_status vb_expr_add_field_ids(vb_field_ids *ids, vb_arena *arena, const vb_expr *expr,
                                vb_error *error);

/* Clears the bit of each row for which `expr` is false or null, counting bits from `first_bit`.
 * Rows whose bit is clear already cause no error. `rows` has the fields that `expr` reads. */
vb_status vb_expr_narrow(uint8_t *bits, size_t first_bit, const vb_expr *expr,
                         const vb_column *rows, vb_error *error);

/* Which of some rows match, as far as their bounds tell. */
typedef enum vb_verdict {
    VB_MATCHES_NONE,
    VB_MATCHES_SOME, /* or the bounds leave it open */
    VB_MATCHES_ALL,
} vb_verdict;

/* The bounds of rows that all have that value, which may be null. */
vb_bounds vb_bounds_of_value(vb_kind kind, vb_value value);

/* Judges a test of one primitive column, usually by vb_test_judge. */
typedef vb_verdict (*vb_judge_fn)(const void *context, const vb_expr *test);

vb_verdict vb_expr_judge(const vb_expr *expr, vb_judge_fn judge, const void *context);
vb_verdict vb_test_judge(const vb_expr *test, vb_bounds bounds);

#endif
