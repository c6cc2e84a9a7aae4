/* Making a restricted handle. */
#include <stdlib.h>

#include "api/access.h"
#include "expr/filter_key.h"

static bool keep_params(const vb_param **items, size_t count, vb_arena *arena, bool in_list)
{
    vb_param *copies = VB_NEW_ARRAY(arena, vb_param, count);
    for (size_t i = 0; copies && i < count; i++) {
        vb_param *param = &copies[i];
        *param = (*items)[i];
        param->name = vb_arena_strdup(arena, !in_list && param->name ? param->name : "");
        bool is_kept = param->name != NULL;
        if (param->type == VB_PARAM_LIST) {
            param->size = in_list ? 0 : param->size; /* it is refused when it is used */
            is_kept &= keep_params(&param->items, param->size, arena, true);
        } else if (param->type > VB_PARAM_REAL) {
            param->data = vb_arena_text(arena, vb_bytes_of(param->data, param->size));
            is_kept &= param->data != NULL;
        }
        if (!is_kept)
            return false;
    }
    *items = copies;
    return copies != NULL;
}

static bool keep_restriction(vb_restriction *self, vb_arena *arena)
{
    const char **names = VB_NEW_ARRAY(arena, const char *, self->columns.count);
    for (size_t i = 0; names && i < self->columns.count; i++) {
        names[i] = vb_arena_strdup(arena, self->columns.items[i]);
        if (!names[i])
            return false;
    }
    self->columns.items = names;
    vb_filter *filter = &self->row_filter;
    if (!names || !filter->text)
        return names != NULL;
    filter->text = vb_arena_strdup(arena, filter->text);
    return filter->text && keep_params(&filter->params.items, filter->params.count, arena, false);
}

static vb_status make_key(vb_access *access, vb_arena *arena, vb_error *error)
{
    const vb_names columns = access->restriction.columns;
    vb_bytes filter;
    VB_TRY(vb_filter_key(&filter, arena, &access->restriction.row_filter, error));
    vb_buffer *key = vb_buffer_new(arena);
    VB_TRY_ALLOC(key, error);
    vb_buffer_append_u8(key, 0xff); /* which starts no filter, as it is not UTF-8 */
    vb_buffer_append_varint(key, filter.size);
    vb_buffer_append(key, filter.data, filter.size);
    vb_buffer_append_varint(key, columns.count);
    for (size_t i = 0; i < columns.count; i++)
        vb_buffer_append(key, columns.items[i], strlen(columns.items[i]) + 1);
    access->key = vb_buffer_view(key);
    return vb_buffer_check(key, error);
}

static vb_status restrict_in(vb_table **out, vb_arena *arena, vb_table *table,
                             const vb_restriction *restriction, vb_error *error)
{
    vb_table *handle = VB_NEW(arena, vb_table);
    vb_access *access = VB_NEW(arena, vb_access);
    VB_TRY_ALLOC(handle && access && vb_table_hold(arena, table), error);
    access->restriction = *restriction;
    VB_TRY_ALLOC(keep_restriction(&access->restriction, arena), error);
    VB_TRY(make_key(access, arena, error));
    access->arena = *arena;
    *handle = (vb_table){.whole = table, .access = access, .references = 1};
    *out = handle;
    return VB_OK;
}

vb_status vb_table_restrict(vb_table **out, vb_table *table, const vb_restriction *restriction,
                            vb_error *error)
{
    *out = NULL;
    VB_TRY(vb_table_check_whole(table, error));
    vb_arena arena = {0};
    vb_status status = restrict_in(out, &arena, table, restriction, error);
    if (status != VB_OK)
        vb_arena_release(&arena);
    return status;
}
