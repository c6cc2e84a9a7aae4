#include "expr/filter_key.h"

static void write_param_key(vb_buffer *out, const vb_param *param)
{
    vb_buffer_append_u8(out, (uint8_t)param->type);
    if (param->type == VB_PARAM_NULL)
        return;
    if (param->type <= VB_PARAM_REAL) {
        vb_buffer_append_u64(out, (uint64_t)param->integer);
        return;
    }
    vb_buffer_append_varint(out, param->size);
    if (param->type != VB_PARAM_LIST)
        vb_buffer_append(out, param->data, param->size);
    for (size_t i = 0; param->type == VB_PARAM_LIST && i < param->size; i++) {
        if (param->items[i].type != VB_PARAM_LIST)
            write_param_key(out, &param->items[i]);
    }
}

vb_status vb_filter_key(vb_bytes *out, vb_arena *arena, const vb_filter *filter, vb_error *error)
{
    *out = (vb_bytes){0};
    if (!filter || !filter->text)
        return VB_OK;
    vb_buffer *key = vb_buffer_new(arena);
    VB_TRY_ALLOC(key, error);
    vb_buffer_append(key, filter->text, strlen(filter->text) + 1);
    for (size_t i = 0; i < filter->params.count; i++) {
        const vb_param *param = &filter->params.items[i];
        const char *name = param->name ? param->name : "";
        vb_buffer_append(key, name, strlen(name) + 1);
        write_param_key(key, param);
    }
    *out = vb_buffer_view(key);
    return vb_buffer_check(key, error);
}
