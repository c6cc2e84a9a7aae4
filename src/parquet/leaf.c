#include "parquet/leaf.h"

#include "parquet/transcode.h"

enum {
    MAX_ENTRIES = VB_PARQUET_MAX_DECODED_SIZE / sizeof(int32_t),
    SHORT_RUN = 12, /* entries for each byte of encoded levels */
};

static void release(void *resource)
{
    vb_leaf_reader *reader = resource;
    for (vb_shape *shape = reader->shapes; shape; shape = shape->next)
        vb_shape_release(shape);
    vb_raw_values_release(&reader->values);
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
    VB_TRY(vb_page_reader_load(&page, pages, reader->node, error));
    VB_TRY(vb_transcode_to_plain(&page.values, &reader->transcoded, &reader->node->element,
                                 VB_ENCODING_PLAIN, count, error));
    vb_value_decoder decoder = vb_value_decoder_over(page.values, NULL);
    vb_raw_values_clear(&reader->dictionary);
    VB_TRY(vb_value_decoder_read(&reader->dictionary, &decoder, count, error));
    reader->dictionary_range =
        (vb_file_range){pages->header.offset, pages->next - pages->header.offset};
    reader->has_dictionary = true;
    return VB_OK;
}

static vb_status read_dictionary_from(vb_leaf_reader *reader, vb_page_reader *pages,
                                      vb_error *error)
{
    vb_page_reader_seek(pages, reader->dictionary_range, reader->pages.compression);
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
    vb_status status = read_dictionary_from(reader, &pages, error);
    vb_page_reader_release(&pages);
    return status;
}

static bool unpack_levels(uint8_t *out, vb_rle_decoder *decoder, size_t count, uint8_t highest)
{
    if (!highest) {
        memset(out, 0, count);
        return true;
    }
    uint32_t levels[VB_MAX_LEVEL_BLOCK];
    uint8_t found = 0;
    for (size_t size; count; count -= size, out += size) {
        size = VB_MIN(count, VB_COUNT(levels));
        if (vb_rle_read(levels, decoder, size) != size)
            return false;
        for (size_t i = 0; i < size; i++) {
            out[i] = (uint8_t)levels[i];
            found = VB_MAX(found, out[i]);
        }
    }
    return found <= highest;
}

static vb_status unpack_short_runs(vb_leaf_reader *reader, vb_error *error)
{
    vb_page *page = &reader->page;
    size_t count = reader->entries_left;
    reader->levels.size = 0;
    if ((page->repetitions.input.left + page->definitions.input.left) * SHORT_RUN <= count)
        return VB_OK;
    uint8_t *levels = vb_buffer_extend(&reader->levels, 2 * count);
    VB_TRY_ALLOC(levels, error);
    if (!unpack_levels(levels, &page->repetitions, count, reader->node->depth) ||
        !unpack_levels(levels + count, &page->definitions, count, reader->node->present_level))
        return VB_FAIL_PAGE(error, &reader->pages, "has damaged levels");
    return VB_OK;
}

static vb_status start_page(vb_leaf_reader *reader, vb_error *error)
{
    const vb_page_header *header = &reader->pages.header;
    VB_TRY(vb_page_reader_load(&reader->page, &reader->pages, reader->node, error));
    reader->entries_left = header->value_count;
    reader->repetitions_left = reader->definitions_left = 0;
    VB_TRY(unpack_short_runs(reader, error));
    if (!reader->wants_values)
        return VB_OK;
    bool is_indexed = header->encoding == VB_ENCODING_PLAIN_DICTIONARY ||
                      header->encoding == VB_ENCODING_RLE_DICTIONARY;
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
static vb_status next_page(vb_leaf_reader *reader, size_t *rows_left, bool keeps, vb_error *error)
{
    VB_TRY(vb_page_reader_next(&reader->pages, error));
    const vb_page_header *header = &reader->pages.header;
    if (header->type == VB_PAGE_DICTIONARY && reader->wants_values)
        return read_dictionary(reader, &reader->pages, error);
    if (!vb_page_is_data(header))
        return VB_OK;
    if (keeps || reader->node->depth || header->value_count > *rows_left)
        return start_page(reader, error);
    *rows_left -= header->value_count;
    return VB_OK;
}

/* Its count is 0 if the levels end too soon or are out of range. */
static inline vb_level_run peek_run(vb_leaf_reader *reader)
{
    if (!reader->repetitions_left)
        reader->repetitions_left = vb_rle_next_run(&reader->repetition, &reader->page.repetitions);
    if (!reader->definitions_left)
        reader->definitions_left = vb_rle_next_run(&reader->definition, &reader->page.definitions);
    vb_level_run run = {reader->repetition, reader->definition, reader->entries_left};
    run.count = VB_MIN(run.count, VB_MIN(reader->repetitions_left, reader->definitions_left));
    if (run.repetition > reader->node->depth || run.definition > reader->node->present_level)
        run.count = 0;
    return run;
}

/* An item can only be added to a list that has one already. */
static inline bool may_follow(const vb_leaf_reader *reader, uint32_t last_definition,
                              uint32_t repetition, uint32_t definition)
{
    return VB_MIN(definition, last_definition) >= reader->item_levels[repetition];
}

static inline vb_status count_entries(vb_leaf_reader *reader, size_t count, vb_error *error)
{
    reader->entry_count += count;
    if (reader->entry_count > MAX_ENTRIES)
        return VB_FAIL(error, VB_UNSUPPORTED, "a few rows hold more than %d values", MAX_ENTRIES);
    return VB_OK;
}

static inline vb_status keep_run(vb_leaf_reader *reader, vb_level_run run, vb_error *error)
{
    if (!may_follow(reader, reader->last_definition, run.repetition, run.definition))
        return VB_FAIL_PAGE(error, &reader->pages, "has damaged levels");
    reader->last_definition = run.definition;
    VB_TRY(count_entries(reader, run.count, error));
    for (vb_shape *shape = reader->shapes; shape; shape = shape->next)
        vb_shape_add(shape, run);
    return VB_OK;
}

static vb_status advance_by_runs(size_t *present, vb_leaf_reader *reader, size_t *rows_left,
                                 bool keeps, vb_error *error)
{
    while (reader->entries_left) {
        vb_level_run run = peek_run(reader);
        if (!run.count)
            return VB_FAIL_PAGE(error, &reader->pages, "has damaged levels");
        if (run.repetition == 0) {
            if (!*rows_left)
                break;
            run.count = VB_MIN(run.count, *rows_left);
            *rows_left -= run.count;
        }
        if (keeps)
            VB_TRY(keep_run(reader, run, error));
        *present += run.definition == reader->node->present_level ? run.count : 0;
        reader->entries_left -= run.count;
        reader->repetitions_left -= run.count;
        reader->definitions_left -= run.count;
    }
    return VB_OK;
}

static size_t count_equal(const uint8_t *levels, size_t count, uint8_t level)
{
    uint16_t found = 0;
    for (size_t i = 0; i < count; i++)
        found = (uint16_t)(found + (levels[i] == level));
    return found;
}

static vb_level_block take_block(vb_leaf_reader *reader, size_t *rows_left)
{
    size_t total = reader->levels.size / 2;
    const uint8_t *next = reader->levels.data + total - reader->entries_left;
    vb_level_block block = {next, next + total,
                            VB_MIN(reader->entries_left, (size_t)VB_MAX_LEVEL_BLOCK)};
    size_t rows = count_equal(next, block.count, 0);
    while (rows > *rows_left)
        rows -= next[--block.count] == 0;
    *rows_left -= rows;
    reader->entries_left -= block.count;
    return block;
}

static vb_status keep_block(vb_leaf_reader *reader, vb_level_block block, vb_error *error)
{
    bool is_valid =
        may_follow(reader, reader->last_definition, *block.repetitions, *block.definitions);
    for (size_t i = 1; reader->node->depth && i < block.count; i++)
        is_valid &= may_follow(reader, block.definitions[i - 1], block.repetitions[i],
                               block.definitions[i]);
    if (!is_valid)
        return VB_FAIL_PAGE(error, &reader->pages, "has damaged levels");
    reader->last_definition = block.definitions[block.count - 1];
    VB_TRY(count_entries(reader, block.count, error));
    for (vb_shape *shape = reader->shapes; shape; shape = shape->next)
        vb_shape_add_block(shape, block);
    return VB_OK;
}

static vb_status advance_by_blocks(size_t *present, vb_leaf_reader *reader, size_t *rows_left,
                                   bool keeps, vb_error *error)
{
    for (vb_level_block block; (block = take_block(reader, rows_left)).count;) {
        if (keeps)
            VB_TRY(keep_block(reader, block, error));
        *present += count_equal(block.definitions, block.count, reader->node->present_level);
    }
    return VB_OK;
}

/* Stops at the end of the page, or where a row starts that is not wanted. */
static vb_status advance_in_page(vb_leaf_reader *reader, size_t *rows_left, bool keeps,
                                 vb_error *error)
{
    size_t present = 0;
    VB_TRY(reader->levels.size ? advance_by_blocks(&present, reader, rows_left, keeps, error)
                               : advance_by_runs(&present, reader, rows_left, keeps, error));
    if (!reader->wants_values)
        return VB_OK;
    return keeps ? vb_value_decoder_read(&reader->values, &reader->decoder, present, error)
                 : vb_value_decoder_skip(&reader->decoder, reader->values.width, present, error);
}

static vb_status advance(vb_leaf_reader *reader, size_t rows_left, bool keeps, vb_error *error)
{
    for (;;) {
        if (reader->entries_left)
            VB_TRY(advance_in_page(reader, &rows_left, keeps, error));
        /* A row with lists may go on in the next page. */
        if (reader->entries_left || (!rows_left && !reader->node->depth) ||
            !vb_page_reader_has_next(&reader->pages))
            break;
        VB_TRY(next_page(reader, &rows_left, keeps, error));
    }
    if (rows_left)
        return VB_FAIL(error, VB_CORRUPT, "the pages hold fewer rows than the footer says");
    return VB_OK;
}

vb_status vb_leaf_reader_read(vb_leaf_reader *reader, size_t row_count, vb_error *error)
{
    return advance(reader, row_count, true, error);
}

vb_status vb_leaf_reader_skip(vb_leaf_reader *reader, size_t row_count, vb_error *error)
{
    return advance(reader, row_count, false, error);
}

size_t vb_leaf_reader_byte_size(const vb_leaf_reader *reader)
{
    size_t width = reader->values.width;
    return width ? reader->entry_count * width
                 : reader->entry_count * sizeof(int32_t) + reader->values.data.size;
}
