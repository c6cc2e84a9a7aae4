#include "parquet/footer.h"

#include "parquet/thrift.h"

enum {
    TRAILER_SIZE = 4 + VB_PARQUET_MAGIC_SIZE,
    FIRST_READ_SIZE = 32 << 10, /* most footers then come with the trailer */
};

static vb_status fail_damaged(vb_error *error)
{
    return VB_FAIL(error, VB_CORRUPT, "the Parquet footer is damaged");
}

static vb_bytes take_struct(vb_thrift_field *field)
{
    vb_cursor start = *field->cursor;
    vb_thrift_variant(field);
    return vb_cursor_take(&start, start.left - field->cursor->left);
}

/* `list` counts the pages of each type and encoding. */
static bool counts_only_indexed_pages(vb_thrift_field *list)
{
    bool has_dictionary = false;
    bool has_others = false;
    for (size_t left = vb_thrift_struct_list(list); left; left--) {
        int32_t type = VB_PAGE_DATA;
        int32_t encoding = VB_ENCODING_PLAIN;
        for (vb_thrift_field field = vb_thrift_fields(list->cursor); vb_thrift_next(&field);) {
            if (field.id == 1)
                type = vb_thrift_i32(&field);
            else if (field.id == 2)
                encoding = vb_thrift_i32(&field);
        }
        has_dictionary |= type == VB_PAGE_DICTIONARY;
        has_others |= type != VB_PAGE_DICTIONARY && !vb_encoding_is_indexed(encoding);
    }
    return has_dictionary && !has_others;
}

static void read_chunk_metadata(vb_parquet_chunk *chunk, vb_thrift_field field,
                                const vb_parquet_node *leaf)
{
    uint64_t dictionary_offset = 0;
    while (vb_thrift_next(&field)) {
        if (field.id == 1 && vb_thrift_size(&field) != leaf->element.physical)
            vb_cursor_fail(field.cursor);
        else if (field.id == 4)
            chunk->compression = vb_thrift_i32(&field);
        else if (field.id == 5)
            chunk->value_count = (int64_t)vb_thrift_size(&field);
        else if (field.id == 7)
            chunk->pages.size = vb_thrift_size(&field);
        else if (field.id == 9)
            chunk->pages.offset = vb_thrift_size(&field);
        else if (field.id == 11)
            dictionary_offset = vb_thrift_size(&field);
        else if (field.id == 12)
            chunk->statistics = take_struct(&field);
        else if (field.id == 13)
            chunk->is_all_indexed = counts_only_indexed_pages(&field);
    }
    /* Writers put 0 for a page that is not there. */
    if (dictionary_offset && (dictionary_offset < chunk->pages.offset || !chunk->pages.offset))
        chunk->pages.offset = dictionary_offset;
}

static vb_status read_chunk(vb_parquet_chunk *chunk, vb_cursor *cursor, const vb_parquet_node *leaf,
                            uint64_t file_size, vb_error *error)
{
    for (vb_thrift_field field = vb_thrift_fields(cursor); vb_thrift_next(&field);) {
        if (field.id == 1 && vb_thrift_binary(&field).size)
            return VB_FAIL(error, VB_UNSUPPORTED, "columns kept in other files are not supported");
        if (field.id == 8)
            return VB_FAIL(error, VB_UNSUPPORTED, "encrypted Parquet is not supported");
        if (field.id == 3)
            read_chunk_metadata(chunk, vb_thrift_struct(&field), leaf);
        else if (field.id == 4)
            chunk->offset_index.offset = vb_thrift_size(&field);
        else if (field.id == 5)
            chunk->offset_index.size = vb_thrift_size(&field);
    }
    if (cursor->failed || vb_file_range_end(chunk->pages) > file_size)
        return fail_damaged(error);
    return VB_OK;
}

static vb_status read_chunks(vb_parquet_row_group *group, vb_arena *arena, vb_thrift_field *list,
                             const vb_parquet *parquet, vb_error *error)
{
    size_t count = vb_thrift_struct_list(list);
    if (!parquet->tree.root.field || count != parquet->tree.leaves.count)
        return fail_damaged(error);
    VB_TRY_ALLOC(group->chunks = VB_NEW_ARRAY(arena, vb_parquet_chunk, count), error);
    for (size_t i = 0; i < count; i++)
        VB_TRY(read_chunk(&group->chunks[i], list->cursor, parquet->tree.leaves.items[i],
                          parquet->file->size, error));
    return VB_OK;
}

static bool counts_agree(const vb_parquet_row_group *group, const vb_parquet_tree *tree)
{
    int64_t rows = group->rows.row_count;
    for (size_t i = 0; i < tree->leaves.count; i++) {
        int64_t values = group->chunks[i].value_count;
        if (tree->leaves.items[i]->depth && rows ? values < rows : values != rows)
            return false;
    }
    return true;
}

static vb_status read_group(vb_parquet *parquet, vb_arena *arena, vb_cursor *cursor,
                            vb_error *error)
{
    vb_parquet_row_group group = {.rows.first_row = parquet->row_count};
    for (vb_thrift_field field = vb_thrift_fields(cursor); vb_thrift_next(&field);) {
        if (field.id == 1)
            VB_TRY(read_chunks(&group, arena, &field, parquet, error));
        else if (field.id == 3)
            group.rows.row_count = (int64_t)vb_thrift_size(&field);
    }
    if (!group.chunks || !counts_agree(&group, &parquet->tree) ||
        !VB_CHECKED_ADD(&parquet->row_count, parquet->row_count, group.rows.row_count))
        return fail_damaged(error);
    VB_TRY_ALLOC(VB_PUSH(arena, &parquet->groups, group), error);
    return VB_OK;
}

static vb_status read_schema(vb_parquet *parquet, vb_arena *arena, vb_thrift_field *list,
                             vb_error *error)
{
    size_t count = vb_thrift_struct_list(list);
    vb_element root = vb_element_read(list->cursor);
    if (!count || list->cursor->failed || parquet->tree.root.field)
        return fail_damaged(error);
    return vb_parquet_tree_read(&parquet->tree, arena, list->cursor, (size_t)root.child_count,
                                error);
}

static void read_key_value(vb_parquet *parquet, vb_cursor *cursor)
{
    vb_bytes key = {0};
    for (vb_thrift_field field = vb_thrift_fields(cursor); vb_thrift_next(&field);) {
        if (field.id == 1)
            key = vb_thrift_binary(&field);
    }
    if (vb_bytes_starts_with(key, vb_bytes_of_text("org.apache.spark.")))
        parquet->is_from_spark = true;
}

static vb_status read_orders(vb_parquet *parquet, vb_arena *arena, vb_thrift_field *list,
                             vb_error *error)
{
    size_t leaf_count = parquet->tree.leaves.count;
    size_t count = vb_thrift_struct_list(list);
    uint8_t *ordered = vb_bits_new(arena, count, false);
    VB_TRY_ALLOC(ordered, error);
    for (size_t i = 0; i < count; i++) {
        for (vb_thrift_field order = vb_thrift_fields(list->cursor); vb_thrift_next(&order);) {
            if (order.id == VB_ORDER_OF_TYPE || order.id == VB_ORDER_OF_IEEE_754)
                vb_bit_set(ordered, i);
        }
    }
    parquet->ordered_leaves = count && count == leaf_count ? ordered : NULL;
    return VB_OK;
}

static vb_status read_footer(vb_parquet *parquet, vb_arena *arena, vb_bytes footer, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(footer);
    int64_t stated_rows = -1;
    for (vb_thrift_field field = vb_thrift_fields(&cursor); vb_thrift_next(&field);) {
        if (field.id == 2) {
            VB_TRY(read_schema(parquet, arena, &field, error));
        } else if (field.id == 3) {
            stated_rows = vb_thrift_i64(&field);
        } else if (field.id == 4) {
            for (size_t left = vb_thrift_struct_list(&field); left; left--)
                VB_TRY(read_group(parquet, arena, &cursor, error));
        } else if (field.id == 5) {
            for (size_t left = vb_thrift_struct_list(&field); left; left--)
                read_key_value(parquet, &cursor);
        } else if (field.id == 7) {
            VB_TRY(read_orders(parquet, arena, &field, error));
        }
    }
    /* Early versions of parquet-rs left the total at 0. */
    if (cursor.failed || !parquet->tree.root.field ||
        (stated_rows && stated_rows != parquet->row_count))
        return fail_damaged(error);
    return VB_OK;
}

static vb_status read_trailer(uint32_t *footer_size, vb_bytes tail, uint64_t file_size,
                              vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(tail);
    vb_cursor_take(&cursor, tail.size - TRAILER_SIZE);
    *footer_size = vb_cursor_u32(&cursor);
    vb_bytes magic = vb_cursor_take(&cursor, VB_PARQUET_MAGIC_SIZE);
    if (vb_bytes_equal(magic, vb_bytes_of_text("PARE")))
        return VB_FAIL(error, VB_UNSUPPORTED, "encrypted Parquet is not supported");
    if (!vb_bytes_equal(magic, vb_bytes_of_text(VB_PARQUET_MAGIC)))
        return VB_FAIL(error, VB_CORRUPT,
                       "no Parquet footer at the end: the file is truncated, or is not Parquet");
    if ((uint64_t)*footer_size + TRAILER_SIZE + VB_PARQUET_MAGIC_SIZE > file_size)
        return fail_damaged(error);
    if (*footer_size > VB_PARQUET_MAX_FOOTER_SIZE)
        return VB_FAIL(error, VB_UNSUPPORTED, "the footer is over the limit of %d MiB",
                       VB_PARQUET_MAX_FOOTER_SIZE >> 20);
    return VB_OK;
}

/* The footer is copied out of the tail, since it may be kept for long. */
static vb_status load_footer(vb_bytes *out, vb_arena *arena, vb_file *file, vb_error *error)
{
    uint8_t tail[FIRST_READ_SIZE];
    size_t tail_size = VB_MIN(file->size, sizeof tail);
    VB_TRY(vb_file_read(tail, file, file->size - tail_size, tail_size, error));
    uint32_t size;
    VB_TRY_AT(read_trailer(&size, vb_bytes_of(tail, tail_size), file->size, error), error, "%s",
              file->path);
    if (size + TRAILER_SIZE > tail_size)
        return vb_file_load(out, arena, file, file->size - TRAILER_SIZE - size, size, error);
    *out = vb_bytes_of(vb_arena_copy(arena, tail + tail_size - TRAILER_SIZE - size, size), size);
    VB_TRY_ALLOC(out->data, error);
    return VB_OK;
}

vb_status vb_parquet_open(vb_parquet **out, vb_arena *arena, vb_file *file, vb_error *error)
{
    vb_bytes footer;
    VB_TRY(load_footer(&footer, arena, file, error));
    vb_parquet *parquet = VB_NEW(arena, vb_parquet);
    VB_TRY_ALLOC(parquet, error);
    parquet->file = file;
    VB_TRY_AT(read_footer(parquet, arena, footer, error), error, "%s", file->path);
    *out = parquet;
    return VB_OK;
}

vb_field *vb_parquet_schema(const vb_parquet *parquet)
{
    return parquet->tree.root.field;
}

int64_t vb_parquet_row_count(const vb_parquet *parquet)
{
    return parquet->row_count;
}

size_t vb_parquet_group_count(const vb_parquet *parquet)
{
    return parquet->groups.count;
}

vb_row_group vb_parquet_group(const vb_parquet *parquet, size_t group)
{
    return parquet->groups.items[group].rows;
}
