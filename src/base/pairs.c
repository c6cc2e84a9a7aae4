#include "base/pairs.h"

const char *vb_pairs_get(vb_pairs pairs, const char *key)
{
    for (size_t i = pairs.count; i-- > 0;) {
        if (strcmp(pairs.items[i].key, key) == 0)
            return pairs.items[i].value;
    }
    return NULL;
}

bool vb_pair_list_add(vb_pair_list *list, vb_arena *arena, vb_pairs pairs)
{
    for (size_t i = 0; i < pairs.count; i++) {
        if (pairs.items[i].value && !VB_PUSH(arena, list, pairs.items[i]))
            return false;
    }
    return true;
}

vb_status vb_pairs_copy(vb_pairs *out, vb_arena *arena, vb_pairs pairs, vb_error *error)
{
    vb_pair_list list = {0};
    for (size_t i = 0; i < pairs.count; i++) {
        if (!pairs.items[i].value)
            continue;
        vb_pair copy = {vb_arena_strdup(arena, pairs.items[i].key),
                        vb_arena_strdup(arena, pairs.items[i].value)};
        VB_TRY_ALLOC(copy.key && copy.value && VB_PUSH(arena, &list, copy), error);
    }
    *out = vb_pair_list_view(&list);
    return VB_OK;
}
