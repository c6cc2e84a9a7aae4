/* A set of the values that rows have in some columns. Here null equals null. */
#ifndef VB_EXPR_KEYS_H
#define VB_EXPR_KEYS_H

#include "expr/expr.h"

/* Once nothing more is added, threads may share it. */
typedef struct vb_key_set vb_key_set;

/* Lives in `arena`, which must stay where it is, and borrows from `schema`. The fields must be
 * primitives outside lists and maps. */
vb_status vb_key_set_new(vb_key_set **out, vb_arena *arena, const vb_field *schema,
                         const int32_t *ids, size_t count, vb_error *error);

/* Adds the key of each row with `mark`, which is not negative; a key keeps the highest of its
 * marks. `repeated` may be NULL; it is set to the first row whose key was in the set already, or to
 * SIZE_MAX. */
vb_status vb_key_set_add(size_t *repeated, vb_key_set *set, const vb_column *rows, int64_t mark,
                         vb_error *error);

size_t vb_key_set_count(const vb_key_set *set);

/* Gives the mark of each row's key, or -1 if it is not in the set. `mask` is NULL, or has a byte
 * for each row: those with a zero are skipped, and their marks left unset. */
vb_status vb_key_set_find(int64_t *marks, const vb_key_set *set, const vb_column *rows,
                          const uint8_t *mask, vb_error *error);

/* Matches the rows whose key is in `set`, which it borrows and which must not grow any more. It
 * prunes as well as an IN list of each column does. */
vb_status vb_expr_of_keys(const vb_expr **out, vb_arena *arena, const vb_key_set *set,
                          vb_error *error);

#endif
