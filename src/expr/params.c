/* Parameters enter the tree as finished literals, so nothing in them is ever taken for SQL. */
#include "column/real.h"
#include "column/utf8.h"
#include "expr/syntax.h"

vb_status vb_params_index(vb_map *out, vb_arena *arena, vb_params params, vb_error *error)
{
    for (size_t i = 0; i < params.count; i++) {
        if (!params.items[i].name)
            return VB_FAIL(error, VB_INVALID_INPUT, "parameter %zu has no name", i + 1);
        vb_bytes name = vb_bytes_of_text(params.items[i].name);
        vb_map_entry *entry = vb_map_entry_for(out, arena, name);
        VB_TRY_ALLOC(entry, error);
        if (entry->pointer)
            return VB_FAIL(error, VB_INVALID_INPUT, "the parameter :%s is given twice",
                           vb_excerpt_of(name).text);
        entry->pointer = (void *)&params.items[i];
    }
    return VB_OK;
}

static vb_status spell_number(vb_syntax *out, vb_arena *arena, const vb_param *param,
                              vb_error *error)
{
    vb_buffer text = {0};
    out->kind = VB_SYNTAX_NUMBER;
    out->detail = param->type == VB_PARAM_REAL;
    if (param->type == VB_PARAM_REAL)
        vb_real_write(&text, param->real, false);
    else
        vb_buffer_format(&text, "%jd", (intmax_t)param->integer);
    out->text.size = text.size;
    out->text.data = text.failed ? NULL : vb_arena_copy(arena, text.data, text.size);
    vb_buffer_release(&text);
    VB_TRY_ALLOC(out->text.data, error);
    return VB_OK;
}

static vb_status list_syntax(vb_syntax *out, vb_arena *arena, const vb_param *list, vb_error *error)
{
    vb_syntax *items = vb_arena_alloc(arena, list->size, sizeof *items);
    VB_TRY_ALLOC(items, error);
    for (size_t i = 0; i < list->size; i++) {
        if (list->items[i].type == VB_PARAM_LIST)
            return VB_FAIL(error, VB_INVALID_INPUT, "a list cannot hold lists");
        VB_TRY(vb_param_syntax(&items[i], arena, &list->items[i], out->at, error));
    }
    *out = (vb_syntax){VB_SYNTAX_LIST, .at = out->at, .children = items, .count = list->size};
    return VB_OK;
}

vb_status vb_param_syntax(vb_syntax *out, vb_arena *arena, const vb_param *param, uint32_t at,
                          vb_error *error)
{
    *out = (vb_syntax){.kind = VB_SYNTAX_NULL, .at = at};
    switch (param->type) {
    case VB_PARAM_NULL:
        return VB_OK;
    case VB_PARAM_BOOLEAN:
        out->kind = VB_SYNTAX_BOOLEAN;
        out->detail = param->integer != 0;
        return VB_OK;
    case VB_PARAM_INTEGER:
    case VB_PARAM_REAL:
        return spell_number(out, arena, param, error);
    case VB_PARAM_LIST:
        return list_syntax(out, arena, param, error);
    case VB_PARAM_DECIMAL:
    case VB_PARAM_TEXT:
    case VB_PARAM_BYTES:
        out->kind = param->type == VB_PARAM_DECIMAL ? VB_SYNTAX_NUMBER
                    : param->type == VB_PARAM_TEXT  ? VB_SYNTAX_TEXT
                                                    : VB_SYNTAX_BYTES;
        out->text = vb_bytes_of(param->size ? param->data : "", param->size);
        return VB_OK;
    }
    return VB_FAIL(error, VB_INVALID_INPUT, "%d is not a type of parameter", (int)param->type);
}
