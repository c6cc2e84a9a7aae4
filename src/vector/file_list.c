#include "vector/file_list.h"

#include "base/cursor.h"

bool vb_file_identity_equal(const vb_file_identity *a, const vb_file_identity *b)
{
    return a->size == b->size && a->rows == b->rows && a->snapshot_id == b->snapshot_id &&
           strcmp(a->path, b->path) == 0;
}

uint32_t vb_file_list_rows(const vb_file_list *list)
{
    if (list->count == 0)
        return 0;
    const vb_listed_file *last = &list->items[list->count - 1];
    return last->first_ordinal + (uint32_t)last->identity.rows;
}

static void append_sized(vb_buffer *out, vb_bytes bytes)
{
    vb_buffer_append_varint(out, bytes.size);
    vb_buffer_append_bytes(out, bytes);
}

void vb_file_list_encode(vb_buffer *out, const vb_file_list *list, const char *table_uuid,
                         int32_t field_id)
{
    vb_buffer_append_varint(out, VB_FILE_LIST_VERSION);
    append_sized(out, vb_bytes_of_text(table_uuid));
    vb_buffer_append_zigzag(out, field_id);
    vb_buffer_append_varint(out, list->count);
    for (size_t i = 0; i < list->count; i++) {
        const vb_listed_file *file = &list->items[i];
        append_sized(out, vb_bytes_of_text(file->identity.path));
        vb_buffer_append_zigzag(out, file->identity.size);
        vb_buffer_append_zigzag(out, file->identity.rows);
        vb_buffer_append_zigzag(out, file->identity.snapshot_id);
        vb_buffer_append_zigzag(out, file->skipped);
        vb_buffer_append_varint(out, file->page_maps.count);
        for (size_t j = 0; j < file->page_maps.count; j++) {
            vb_buffer_append_zigzag(out, file->page_maps.items[j].field_id);
            append_sized(out, file->page_maps.items[j].bytes);
        }
    }
}

static vb_bytes take_sized(vb_cursor *cursor)
{
    return vb_cursor_take(cursor, vb_cursor_varint(cursor));
}

/* False if memory has run out. */
static bool read_file(vb_listed_file *out, vb_arena *arena, vb_cursor *cursor, uint32_t ordinal)
{
    *out = (vb_listed_file){.first_ordinal = ordinal};
    out->identity.path = vb_arena_text(arena, take_sized(cursor));
    out->identity.size = vb_cursor_zigzag(cursor);
    out->identity.rows = vb_cursor_zigzag(cursor);
    out->identity.snapshot_id = vb_cursor_zigzag(cursor);
    out->skipped = vb_cursor_zigzag(cursor);
    if (out->skipped < 0 || out->skipped > out->identity.rows ||
        out->identity.rows > (int64_t)VB_MAX_SEGMENT_ROWS - ordinal)
        vb_cursor_fail(cursor);
    for (uint64_t left = vb_cursor_varint(cursor); left && !cursor->failed; left--) {
        vb_stored_page_map map = {.field_id = (int32_t)vb_cursor_zigzag(cursor)};
        map.bytes = take_sized(cursor);
        if (!VB_PUSH(arena, &out->page_maps, map))
            return false;
    }
    return out->identity.path != NULL;
}

vb_status vb_file_list_decode(vb_file_list *out, vb_arena *arena, vb_bytes bytes,
                              const char *table_uuid, int32_t field_id, vb_error *error)
{
    *out = (vb_file_list){0};
    vb_cursor cursor = vb_cursor_over(bytes);
    if (vb_cursor_varint(&cursor) > VB_FILE_LIST_VERSION)
        return VB_FAIL(error, VB_UNSUPPORTED, "its list of files needs a later Vecberg");
    bool is_ours = vb_bytes_equal(take_sized(&cursor), vb_bytes_of_text(table_uuid));
    if (!is_ours || vb_cursor_zigzag(&cursor) != field_id)
        return VB_FAIL(error, VB_CORRUPT, "it belongs to another table or column");
    for (uint64_t left = vb_cursor_varint(&cursor); left && !cursor.failed; left--) {
        vb_listed_file file;
        VB_TRY_ALLOC(read_file(&file, arena, &cursor, vb_file_list_rows(out)), error);
        VB_TRY_ALLOC(VB_PUSH(arena, out, file), error);
    }
    if (cursor.failed || cursor.left)
        return VB_FAIL(error, VB_CORRUPT, "its list of files is damaged");
    return VB_OK;
}
