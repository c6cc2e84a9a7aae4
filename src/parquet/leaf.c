#include "parquet/leaf.h"

#include "parquet/entries.h"
#include "parquet/room.h"
#include "parquet/transcode.h"

static void release(void *resource)
{
    vb_leaf_reader *reader = resource;
    for (vb_shape *shape = reader->shapes; shape; shape = shape->next)
        vb_shape_release(shape);
    vb_raw_values_release(&reader->values);
    vb_room_release(&reader->dictionary.data);
    vb_raw_values_release(&reader->dictionary);
    vb_page_reader_release(&reader->pages);
    vb_buffer_release(&reader->transcoded);
    vb_buffer_release(&reader->levels);
}

vb_leaf_reader *vb_leaf_reader_new(vb_arena *arena, const vb_parquet_node *node, vb_file *file)
{
    vb_leaf_reader *reader = VB_NEW(arena, vb_leaf_reader);
    if (!reader || !vb_arena_defer(arena, release, reader))
        return NULL;
    reader->node = node;
    reader->pages.file = file;
    reader->values.width = reader->dictionary.width = vb_element_width(&node->element);
    for (; node; node = node->parent)
        reader->item_levels[node->depth] = node->slot_level;
    return reader;
}

void vb_leaf_reader_seek(vb_leaf_reader *reader, const vb_page_span *span)
{
    vb_page_reader_seek(&reader->pages, span->pages, span->compression);
    if (!span->dictionary.size || span->dictionary.offset != reader->dictionary_range.offset)
        reader->has_dictionary = false;
    reader->dictionary_range = span->dictionary;
    reader->entries_left = 0;
    reader->last_definition = 0;
}

static vb_status read_dictionary(vb_leaf_reader *reader, vb_page_reader *pages, vb_error *error)
{
    vb_page page;
    size_t count = pages->header.value_count;
    int32_t encoding = pages->header.encoding;
    if (encoding != VB_ENCODING_PLAIN && encoding != VB_ENCODING_PLAIN_DICTIONARY)
        return VB_FAIL(error, VB_UNSUPPORTED, "encoding %d is not supported for dictionaries",
                       encoding);
    VB_TRY(vb_page_reader_load(&page, pages, reader->node, error));
    VB_TRY(vb_transcode_to_plain(&page.values, &reader->transcoded, &reader->node->element,
                                 VB_ENCODING_PLAIN, count, error));
    vb_value_decoder decoder = vb_value_decoder_over(page.values, NULL);
    vb_raw_values_clear(&reader->dictionary);
    VB_TRY_ALLOC(vb_room_reserve(&reader->dictionary.data, page.values.size + VB_SHORT_COPY),
                 error);
    VB_TRY(vb_value_decoder_read(&reader->dictionary, &decoder, count, error));
    reader->dictionary_range =
        (vb_file_range){pages->header.offset, pages->next - pages->header.offset};
    reader->has_dictionary = true;
    return VB_OK;
}

static vb_status read_next_as_dictionary(vb_leaf_reader *reader, vb_page_reader *pages,
                                         vb_error *error)
{
    if (vb_page_reader_has_next(pages))
        VB_TRY(vb_page_reader_next(pages, error));
    if (pages->header.type != VB_PAGE_DICTIONARY)
        return VB_FAIL_PAGE(error, &reader->pages, "has no dictionary");
    return read_dictionary(reader, pages, error);
}

/* Put off until a page needs it, since writers fall back to PLAIN when a dictionary fills. */
static vb_status fetch_dictionary(vb_leaf_reader *reader, vb_error *error)
{
    vb_page_reader pages = {.file = reader->pages.file, .read_ahead = SIZE_MAX};
    vb_page_reader_seek(&pages, reader->dictionary_range, reader->pages.compression);
    vb_status status = read_next_as_dictionary(reader, &pages, error);
    vb_page_reader_release(&pages);
    return status;
}

static vb_status start_page(vb_leaf_reader *reader, vb_error *error)
{
    const vb_page_header *header = &reader->pages.header;
    VB_TRY(vb_page_reader_load(&reader->page, &reader->pages, reader->node, error));
    VB_TRY(vb_entries_start(reader, error));
    if (!reader->wants_values)
        return VB_OK;
    bool is_indexed = vb_encoding_is_indexed(header->encoding);
    if (!is_indexed && reader->needs_indices)
        return VB_FAIL_PAGE(error, &reader->pages, "is not encoded as the footer says");
    if (!is_indexed)
        VB_TRY(vb_transcode_to_plain(&reader->page.values, &reader->transcoded,
                                     &reader->node->element, header->encoding, header->value_count,
                                     error));
    else if (!reader->has_dictionary)
        VB_TRY(fetch_dictionary(reader, error));
    reader->decoder =
        vb_value_decoder_over(reader->page.values, is_indexed ? &reader->dictionary : NULL);
    return VB_OK;
}

/* A page with no lists has a row for each entry, so it can be skipped by its header. */
static vb_status next_page(vb_leaf_reader *reader, vb_row_pass *pass, vb_error *error)
{
    VB_TRY(vb_page_reader_next(&reader->pages, error));
    const vb_page_header *header = &reader->pages.header;
    if (header->type == VB_PAGE_DICTIONARY && reader->wants_values)
        return read_dictionary(reader, &reader->pages, error);
    if (!vb_page_is_data(header))
        return VB_OK;
    if (pass->keeps || reader->node->depth || header->value_count > pass->rows_left)
        return start_page(reader, error);
    pass->rows_left -= header->value_count;
    return VB_OK;
}

static vb_status advance(vb_leaf_reader *reader, vb_row_pass pass, vb_error *error)
{
    for (;;) {
        if (reader->entries_left)
            VB_TRY(vb_entries_advance(reader, &pass, error));
        /* A row with lists may go on in the next page. */
        if (reader->entries_left || (!pass.rows_left && !reader->node->depth) ||
            !vb_page_reader_has_next(&reader->pages))
            break;
        VB_TRY(next_page(reader, &pass, error));
    }
    if (pass.rows_left)
        return VB_FAIL(error, VB_CORRUPT, "the pages hold fewer rows than the footer says");
    return VB_OK;
}

vb_status vb_leaf_reader_read(vb_leaf_reader *reader, size_t row_count, vb_error *error)
{
    return advance(reader, (vb_row_pass){.rows_left = row_count, .keeps = true}, error);
}

vb_status vb_leaf_reader_pick(vb_leaf_reader *reader, const uint8_t *selection, size_t first,
                              size_t row_count, vb_error *error)
{
    return advance(reader, (vb_row_pass){row_count, true, selection, first, first}, error);
}

vb_status vb_leaf_reader_skip(vb_leaf_reader *reader, size_t row_count, vb_error *error)
{
    return advance(reader, (vb_row_pass){.rows_left = row_count}, error);
}

vb_status vb_leaf_reader_load_dictionary(vb_leaf_reader *reader, vb_error *error)
{
    return read_next_as_dictionary(reader, &reader->pages, error);
}

size_t vb_leaf_reader_byte_size(const vb_leaf_reader *reader)
{
    size_t width = reader->values.width;
    return width ? reader->entry_count * width
                 : reader->entry_count * sizeof(int32_t) + reader->values.data.size;
}
