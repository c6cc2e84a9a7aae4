/* Lists of keys and values. */
#ifndef VB_BASE_PAIRS_H
#define VB_BASE_PAIRS_H

#include <vecberg/common.h>

#include "base/arena.h"

typedef VB_LIST(vb_pair) vb_pair_list;

/* A literal: `VB_PAIRS({"Accept", "text/plain"}, {"Range", range})`. */
#define VB_PAIRS(...)                                                                              \
    ((vb_pairs){(const vb_pair[]){__VA_ARGS__},                                                    \
                sizeof((const vb_pair[]){__VA_ARGS__}) / sizeof(vb_pair)})

static inline vb_pairs vb_pair_list_view(const vb_pair_list *list)
{
    return (vb_pairs){list->items, list->count};
}

/* The value of the last pair with that key, or NULL. */
const char *vb_pairs_get(vb_pairs pairs, const char *key);

/* Appends the pairs that have a value, borrowing their texts. False if memory has run out. */
bool vb_pair_list_add(vb_pair_list *list, vb_arena *arena, vb_pairs pairs);

/* A copy that borrows nothing. Pairs with no value are left out. */
vb_status vb_pairs_copy(vb_pairs *out, vb_arena *arena, vb_pairs pairs, vb_error *error);

#endif
