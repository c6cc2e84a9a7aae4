#include "parquet/leaf_writer.h"

#include "base/checksum.h"

enum {
    MAX_PAGE_ROWS = 20000,
};

typedef struct page_entry {
    size_t size;
    size_t row_count;
} page_entry;

void vb_leaf_writer_release(vb_leaf_writer *writer)
{
    vb_page_builder_release(&writer->page);
    vb_buffer_release(&writer->pages);
    vb_buffer_release(&writer->page_entries);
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

/* The checksum has a fixed size so that pages of equal rows have equal sizes. A page map then holds
 * all the vectors of a row group in one entry. */
static vb_status append_page(vb_buffer *out, vb_leaf_writer *writer, vb_bytes body, int32_t type,
                             size_t count, int32_t encoding, vb_error *error)
{
    if (body.size > VB_PARQUET_MAX_DECODED_SIZE || count > INT32_MAX)
        return VB_FAIL(error, VB_INVALID_INPUT, "a value of \"%s\" is larger than 1 GiB",
                       writer->page.path->field->name);
    vb_bytes stored = body;
    if (writer->codec != VB_CODEC_NONE) {
        writer->scratch->compressed.size = 0;
        VB_TRY(vb_compress(&writer->scratch->compressed, writer->codec, body, error));
        stored = vb_buffer_view(&writer->scratch->compressed);
    }
    size_t start = out->size;
    vb_thrift_writer header = vb_thrift_begin(out);
    vb_thrift_put_i32(&header, 1, type);
    vb_thrift_put_i32(&header, 2, (int64_t)body.size);
    vb_thrift_put_i32(&header, 3, (int64_t)stored.size);
    vb_thrift_put_padded_i32(&header, 4, (int32_t)vb_crc32(0, stored));
    vb_thrift_writer details = vb_thrift_put_struct(&header, type == VB_PAGE_DATA ? 5 : 7);
    vb_thrift_put_i32(&details, 1, (int64_t)count);
    vb_thrift_put_i32(&details, 2, encoding);
    if (type == VB_PAGE_DATA) {
        vb_thrift_put_i32(&details, 3, VB_ENCODING_RLE);
        vb_thrift_put_i32(&details, 4, VB_ENCODING_RLE);
    }
    vb_thrift_end(&details);
    vb_thrift_end(&header);
    writer->original_size += out->size - start + body.size;
    if (stored.data)
        vb_buffer_append_bytes(out, stored);
    return vb_buffer_check(out, error);
}

static void pack_booleans(vb_buffer *out, vb_bytes bytes)
{
    size_t start = out->size;
    vb_buffer_append_zeros(out, vb_bits_size(bytes.size));
    if (!out->failed)
        vb_bits_pack(out->data + start, bytes.data, bytes.size);
}

static vb_status encode_values(int32_t *encoding, vb_buffer *body, vb_leaf_writer *writer,
                               vb_error *error)
{
    const vb_page_builder *page = &writer->page;
    bool is_boolean = page->element.physical == VB_PHYSICAL_BOOLEAN;
    if (!writer->is_vector && !is_boolean && page->value_count && !writer->dictionary.is_closed) {
        *encoding = VB_ENCODING_RLE_DICTIONARY;
        VB_TRY(vb_dictionary_encode(body, &writer->dictionary, page, error));
        if (!writer->dictionary.is_closed)
            return vb_buffer_check(body, error);
    }
    *encoding = VB_ENCODING_PLAIN;
    writer->plain_page_count++;
    if (is_boolean)
        pack_booleans(body, vb_buffer_view(&page->values));
    else
        vb_buffer_append_bytes(body, vb_buffer_view(&page->values));
    return vb_buffer_check(body, error);
}

static vb_status end_page(vb_leaf_writer *writer, vb_error *error)
{
    vb_page_builder *page = &writer->page;
    vb_buffer *body = &writer->scratch->body;
    body->size = 0;
    int32_t encoding;
    const vb_buffer *entries = &writer->dictionary.entries;
    size_t known = entries->size;
    VB_TRY(vb_page_builder_write_levels(body, page, error));
    VB_TRY(encode_values(&encoding, body, writer, error));
    vb_bytes unseen = vb_buffer_view(&page->values);
    if (encoding != VB_ENCODING_PLAIN && entries->data)
        unseen = vb_bytes_of(entries->data + known, entries->size - known);
    VB_TRY(vb_tally_add_page(&writer->chunk_tally, page, unseen, error));
    size_t start = writer->pages.size;
    VB_TRY(append_page(&writer->pages, writer, vb_buffer_view(body), VB_PAGE_DATA,
                       page->entry_count, encoding, error));
    page_entry entry = {writer->pages.size - start, page->row_count};
    vb_buffer_append(&writer->page_entries, &entry, sizeof entry);
    vb_page_builder_clear(page);
    return vb_buffer_check(&writer->page_entries, error);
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

size_t vb_leaf_writer_size(const vb_leaf_writer *writer)
{
    return writer->pages.size + writer->page.values.size + writer->dictionary.entries.size;
}

static void write_offset_index(vb_buffer *out, const vb_leaf_writer *writer, uint64_t offset)
{
    const page_entry *entries = (const page_entry *)writer->page_entries.data;
    size_t count = writer->page_entries.size / sizeof *entries;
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
    size_t page_count = writer->page_entries.size / sizeof(page_entry);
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

static void write_metadata(vb_buffer *out, const vb_leaf_writer *writer, uint64_t offset,
                           size_t dictionary_size)
{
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
    vb_thrift_put_i64(&metadata, 6, (int64_t)writer->original_size);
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

static vb_status write_dictionary(vb_leaf_writer *writer, vb_output *output, vb_error *error)
{
    vb_buffer *page = &writer->scratch->body;
    page->size = 0;
    VB_TRY(append_page(page, writer, vb_buffer_view(&writer->dictionary.entries),
                       VB_PAGE_DICTIONARY, writer->dictionary.count, VB_ENCODING_PLAIN, error));
    return vb_output_write(output, vb_buffer_view(page), error);
}

vb_status vb_leaf_writer_flush(vb_written_chunk *out, vb_arena *arena, vb_leaf_writer *writer,
                               vb_output *output, vb_buffer *indexes, vb_error *error)
{
    VB_TRY(end_page(writer, error));
    out->offset = output->size;
    if (writer->dictionary.count)
        VB_TRY(write_dictionary(writer, output, error));
    size_t dictionary_size = output->size - out->offset;
    out->offset_index.offset = indexes->size;
    write_offset_index(indexes, writer, output->size);
    out->offset_index.size = indexes->size - out->offset_index.offset;
    VB_TRY(vb_output_write(output, vb_buffer_view(&writer->pages), error));

    vb_buffer *metadata = &writer->scratch->body;
    metadata->size = 0;
    write_metadata(metadata, writer, out->offset, dictionary_size);
    VB_TRY(vb_buffer_check(metadata, error));
    out->metadata =
        vb_bytes_of(vb_arena_copy(arena, metadata->data, metadata->size), metadata->size);
    VB_TRY_ALLOC(out->metadata.data, error);
    out->original_size = writer->original_size;

    writer->file_size += (int64_t)(output->size - out->offset);
    writer->pages.size = writer->page_entries.size = 0;
    writer->original_size = writer->plain_page_count = 0;
    vb_dictionary_release(&writer->dictionary);
    return vb_tally_absorb(&writer->file_tally, &writer->chunk_tally, &writer->page.element, error);
}
