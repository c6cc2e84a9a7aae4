#include "parquet/leaf_writer.h"

enum {
    MAX_PAGE_ROWS = 20000,
};

void vb_leaf_writer_release(vb_leaf_writer *writer)
{
    vb_page_builder_release(&writer->page);
    vb_stored_pages_release(&writer->pages);
    vb_stored_pages_release(&writer->dictionary_page);
    vb_dictionary_release(&writer->dictionary);
    vb_tally_release(&writer->chunk_tally);
    vb_tally_release(&writer->file_tally);
}

const char *vb_repeated_group_name(vb_kind kind)
{
    return kind == VB_KIND_LIST ? "list" : kind == VB_KIND_MAP ? "key_value" : NULL;
}

const char *vb_stored_name(const vb_field *parent, size_t child)
{
    if (parent->kind == VB_KIND_STRUCT)
        return parent->children[child].name;
    return parent->kind == VB_KIND_LIST ? "element" : child ? "value" : "key";
}

static vb_status queue_page(vb_leaf_writer *writer, vb_page_draft *draft, vb_error *error)
{
    if (draft->parts[0].size + draft->parts[1].size > VB_PARQUET_MAX_DECODED_SIZE ||
        draft->entry_count > INT32_MAX)
        return VB_FAIL(error, VB_INVALID_INPUT, "a value of \"%s\" is larger than 1 GiB",
                       writer->page.path->field->name);
    draft->codec = writer->codec;
    return vb_page_queue_add(&writer->scratch->queue, draft, error);
}

static void pack_booleans(vb_buffer *out, vb_bytes bytes)
{
    size_t start = out->size;
    vb_buffer_append_zeros(out, vb_bits_size(bytes.size));
    if (!out->failed)
        vb_bits_pack(out->data + start, bytes.data, bytes.size);
}

/* Appends them to `body`, or else sets the second part of the draft. */
static vb_status encode_values(vb_page_draft *draft, vb_buffer *body, vb_leaf_writer *writer,
                               vb_error *error)
{
    const vb_page_builder *page = &writer->page;
    bool is_boolean = page->element.physical == VB_PHYSICAL_BOOLEAN;
    if (!writer->is_vector && !is_boolean && page->value_count && !writer->dictionary.is_closed) {
        draft->encoding = VB_ENCODING_RLE_DICTIONARY;
        VB_TRY(vb_dictionary_encode(body, &writer->dictionary, page, error));
        if (!writer->dictionary.is_closed)
            return vb_buffer_check(body, error);
    }
    draft->encoding = VB_ENCODING_PLAIN;
    writer->plain_page_count++;
    if (is_boolean)
        pack_booleans(body, vb_buffer_view(&page->values));
    else
        draft->parts[1] = vb_buffer_view(&page->values);
    return vb_buffer_check(body, error);
}

static vb_status end_page(vb_leaf_writer *writer, vb_error *error)
{
    vb_page_builder *page = &writer->page;
    vb_buffer *body = &writer->scratch->body;
    body->size = 0;
    vb_page_draft draft = {&writer->pages, .type = VB_PAGE_DATA, .entry_count = page->entry_count,
                           .row_count = page->row_count};
    const vb_buffer *entries = &writer->dictionary.entries;
    size_t known = entries->size;
    VB_TRY(vb_page_builder_write_levels(body, page, error));
    VB_TRY(encode_values(&draft, body, writer, error));
    vb_bytes unseen = vb_buffer_view(&page->values);
    if (draft.encoding != VB_ENCODING_PLAIN && entries->data)
        unseen = vb_bytes_of(entries->data + known, entries->size - known);
    VB_TRY(vb_tally_add_page(&writer->chunk_tally, page, unseen, error));
    draft.parts[0] = vb_buffer_view(body);
    VB_TRY(queue_page(writer, &draft, error));
    vb_page_builder_clear(page);
    return VB_OK;
}

/* An empty page takes one row whatever its size. */
static size_t rows_that_fit(const vb_leaf_writer *writer, const vb_column *rows, size_t first,
                            size_t count)
{
    const vb_page_builder *page = &writer->page;
    size_t low = page->row_count == 0;
    size_t high = VB_MIN(count, MAX_PAGE_ROWS - page->row_count);
    while (low < high) {
        size_t middle = high - (high - low) / 2;
        if (page->weight + vb_page_builder_weigh(page, rows, first, middle) <= writer->page_bytes)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

vb_status vb_leaf_writer_add(vb_leaf_writer *writer, const vb_column *rows, size_t first,
                             size_t count, vb_error *error)
{
    while (count) {
        size_t taken = rows_that_fit(writer, rows, first, count);
        VB_TRY(vb_page_builder_add(&writer->page, rows, first, taken, error));
        first += taken;
        count -= taken;
        if (count)
            VB_TRY(end_page(writer, error));
    }
    return VB_OK;
}

vb_status vb_leaf_writer_end_chunk(vb_leaf_writer *writer, vb_error *error)
{
    VB_TRY(end_page(writer, error));
    vb_page_draft draft = {&writer->dictionary_page, .type = VB_PAGE_DICTIONARY,
                           .encoding = VB_ENCODING_PLAIN, .entry_count = writer->dictionary.count,
                           .parts = {vb_buffer_view(&writer->dictionary.entries)}};
    return draft.entry_count ? queue_page(writer, &draft, error) : VB_OK;
}

size_t vb_leaf_writer_size(const vb_leaf_writer *writer)
{
    return writer->pages.size + writer->page.values.size + writer->dictionary.entries.size;
}

static void write_offset_index(vb_buffer *out, const vb_leaf_writer *writer, uint64_t offset)
{
    const vb_page_extent *entries = (const vb_page_extent *)writer->pages.extents.data;
    size_t count = writer->pages.extents.size / sizeof *entries;
    vb_thrift_writer index = vb_thrift_begin(out);
    vb_thrift_put_list(&index, 1, VB_THRIFT_STRUCT, count);
    size_t first_row = 0;
    for (size_t i = 0; i < count; i++) {
        vb_thrift_writer location = vb_thrift_begin(out);
        vb_thrift_put_i64(&location, 1, (int64_t)offset);
        vb_thrift_put_i32(&location, 2, (int64_t)entries[i].size);
        vb_thrift_put_i64(&location, 3, (int64_t)first_row);
        vb_thrift_end(&location);
        offset += entries[i].size;
        first_row += entries[i].row_count;
    }
    vb_thrift_end(&index);
}

static void write_path(vb_thrift_writer *metadata, const vb_page_builder *page)
{
    size_t length = (size_t)(page->leaf - page->path) + 1 + page->leaf->depth;
    vb_thrift_put_list(metadata, 3, VB_THRIFT_BINARY, length);
    vb_thrift_append_binary(metadata->out, vb_bytes_of_text(page->path->field->name));
    for (const vb_path_step *step = page->path; step < page->leaf; step++) {
        const char *group = vb_repeated_group_name(step->field->kind);
        if (group)
            vb_thrift_append_binary(metadata->out, vb_bytes_of_text(group));
        vb_thrift_append_binary(metadata->out,
                                vb_bytes_of_text(vb_stored_name(step->field, step[1].index)));
    }
}

/* Some readers take a chunk with a dictionary to have no other pages, unless this says so. */
static void write_page_counts(vb_thrift_writer *metadata, const vb_leaf_writer *writer)
{
    size_t page_count = writer->pages.extents.size / sizeof(vb_page_extent);
    const size_t counts[][3] = {
        {VB_PAGE_DICTIONARY, VB_ENCODING_PLAIN, 1},
        {VB_PAGE_DATA, VB_ENCODING_RLE_DICTIONARY, page_count - writer->plain_page_count},
        {VB_PAGE_DATA, VB_ENCODING_PLAIN, writer->plain_page_count},
    };
    size_t length = writer->plain_page_count ? 3 : 2;
    vb_thrift_put_list(metadata, 13, VB_THRIFT_STRUCT, length);
    for (size_t i = 0; i < length; i++) {
        vb_thrift_writer entry = vb_thrift_begin(metadata->out);
        for (int32_t id = 1; id <= 3; id++)
            vb_thrift_put_i32(&entry, id, (int64_t)counts[i][id - 1]);
        vb_thrift_end(&entry);
    }
}

static void write_metadata(vb_buffer *out, const vb_leaf_writer *writer,
                           const vb_written_chunk *chunk)
{
    const uint64_t offset = chunk->offset;
    const size_t dictionary_size = writer->dictionary_page.size;
    vb_thrift_writer metadata = vb_thrift_begin(out);
    vb_thrift_put_i32(&metadata, 1, writer->page.element.physical);
    vb_thrift_put_list(&metadata, 2, VB_THRIFT_I32, dictionary_size ? 3 : 2);
    vb_buffer_append_zigzag(out, VB_ENCODING_PLAIN);
    vb_buffer_append_zigzag(out, VB_ENCODING_RLE);
    if (dictionary_size)
        vb_buffer_append_zigzag(out, VB_ENCODING_RLE_DICTIONARY);
    write_path(&metadata, &writer->page);
    vb_thrift_put_i32(&metadata, 4, writer->compression);
    vb_thrift_put_i64(&metadata, 5, writer->chunk_tally.entry_count);
    vb_thrift_put_i64(&metadata, 6, (int64_t)chunk->original_size);
    vb_thrift_put_i64(&metadata, 7, (int64_t)(dictionary_size + writer->pages.size));
    vb_thrift_put_i64(&metadata, 9, (int64_t)(offset + dictionary_size));
    if (dictionary_size)
        vb_thrift_put_i64(&metadata, 11, (int64_t)offset);
    vb_thrift_writer statistics = vb_thrift_put_struct(&metadata, 12);
    vb_tally_write(&statistics, &writer->chunk_tally, &writer->page.element);
    vb_thrift_end(&statistics);
    if (dictionary_size)
        write_page_counts(&metadata, writer);
}

vb_status vb_leaf_writer_flush(vb_written_chunk *out, vb_arena *arena, vb_leaf_writer *writer,
                               vb_output *output, vb_buffer *indexes, vb_error *error)
{
    out->offset = output->size;
    out->original_size = writer->dictionary_page.original_size + writer->pages.original_size;
    if (writer->dictionary_page.size)
        VB_TRY(vb_stored_pages_write(output, &writer->dictionary_page, error));
    out->offset_index.offset = indexes->size;
    write_offset_index(indexes, writer, output->size);
    out->offset_index.size = indexes->size - out->offset_index.offset;
    VB_TRY(vb_stored_pages_write(output, &writer->pages, error));

    vb_buffer *metadata = &writer->scratch->body;
    metadata->size = 0;
    write_metadata(metadata, writer, out);
    VB_TRY(vb_buffer_check(metadata, error));
    out->metadata =
        vb_bytes_of(vb_arena_copy(arena, metadata->data, metadata->size), metadata->size);
    VB_TRY_ALLOC(out->metadata.data, error);

    writer->file_size += (int64_t)(output->size - out->offset);
    writer->plain_page_count = 0;
    vb_stored_pages_release(&writer->pages);
    vb_stored_pages_release(&writer->dictionary_page);
    vb_dictionary_release(&writer->dictionary);
    return vb_tally_absorb(&writer->file_tally, &writer->chunk_tally, &writer->page.element, error);
}
