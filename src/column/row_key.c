#include "column/row_key.h"

static void write_items(vb_buffer *out, const vb_column *column, size_t row)
{
    size_t first = (size_t)column->offsets[row];
    size_t count = (size_t)column->offsets[row + 1] - first;
    vb_buffer_append_u64(out, count);
    for (size_t child = 0; child < column->field->child_count; child++) {
        const vb_column *items = &column->children[child];
        if (items->field->kind == VB_KIND_FLOAT) { /* vectors, which are most of the bytes */
            for (size_t i = first; i < first + count; i++) {
                uint32_t bits = UINT32_MAX;
                if (!vb_column_is_null(items, i))
                    memcpy(&bits, (const float *)items->values + i, sizeof bits);
                vb_buffer_append_u32(out, bits);
            }
            continue;
        }
        for (size_t i = first; i < first + count; i++)
            vb_column_write_key(out, items, i);
    }
}

void vb_column_write_key(vb_buffer *out, const vb_column *column, size_t row)
{
    vb_kind kind = column->field->kind;
    bool is_null = vb_column_is_null(column, row);
    vb_buffer_append_u8(out, is_null);
    if (is_null)
        return;
    if (kind == VB_KIND_LIST || kind == VB_KIND_MAP) {
        write_items(out, column, row);
    } else if (kind == VB_KIND_STRUCT) {
        for (size_t i = 0; i < column->field->child_count; i++) {
            if (vb_column_is_null(&column->children[i], row))
                continue;
            vb_buffer_append_u32(out, (uint32_t)column->children[i].field->id);
            vb_column_write_key(out, &column->children[i], row);
        }
        vb_buffer_append_u32(out, 0);
    } else {
        vb_value_write_key(out, kind, vb_column_value(column, row));
    }
}
