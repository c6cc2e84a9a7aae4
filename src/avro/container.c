#include "avro/container.h"

#include "base/checksum.h"
#include "base/map.h"
#include "base/random.h"

enum {
    SYNC_SIZE = 16,
    LONGEST_LONG = 10,
    READ_SIZE = 256 << 10,
    WRITTEN_BLOCK_SIZE = 64 << 10,
};

static const char *const codec_names[] = {
    [VB_CODEC_NONE] = "null",
    [VB_CODEC_DEFLATE] = "deflate",
    [VB_CODEC_SNAPPY] = "snappy",
    [VB_CODEC_ZSTD] = "zstandard",
};

/* ---- Reading ---- */

struct vb_avro_reader {
    vb_avro_source source;
    vb_cursor input; /* over the source's start, or over `window` */
    vb_buffer *window;
    vb_map metadata;
    const vb_avro_schema *schema;
    vb_codec codec;
    uint8_t sync[SYNC_SIZE];
    vb_buffer *unpacked;
    vb_cursor block;
    uint64_t values_left; /* in the block */
    uint64_t values_given;
};

/* Brings `size` bytes under the input cursor, or all that are left. The window grows only as bytes
 * arrive, so a false size costs no memory. */
static vb_status fill(vb_avro_reader *reader, size_t size, vb_error *error)
{
    if (reader->input.left >= size || !reader->source.read || reader->input.failed)
        return VB_OK;
    vb_buffer *window = reader->window;
    window->size = 0;
    VB_TRY_ALLOC(vb_buffer_reserve(window, window->data ? 0 : reader->input.left), error);
    if (reader->input.left)
        memmove(window->data, reader->input.next, reader->input.left);
    window->size = reader->input.left;
    while (window->size < size && reader->source.read) {
        size_t count = READ_SIZE;
        VB_TRY_ALLOC(vb_buffer_reserve(window, count), error);
        VB_TRY(reader->source.read(window->data + window->size, &count, reader->source.context,
                                   error));
        window->size += count;
        if (count == 0)
            reader->source.read = NULL;
    }
    reader->input = vb_cursor_over(vb_buffer_view(window));
    return VB_OK;
}

static vb_status check_input(const vb_avro_reader *reader, vb_error *error)
{
    return reader->input.failed ? VB_FAIL(error, VB_CORRUPT, "the Avro file is cut short") : VB_OK;
}

/* Reads a size and that many bytes, leaving `following` more under the cursor. */
static vb_status read_sized(vb_bytes *out, vb_avro_reader *reader, size_t following,
                            vb_error *error)
{
    VB_TRY(fill(reader, LONGEST_LONG, error));
    uint64_t size = (uint64_t)vb_cursor_zigzag(&reader->input);
    if (size > VB_AVRO_MAX_BLOCK_SIZE)
        return VB_FAIL(error, VB_CORRUPT, "an Avro block claims more than the limit of %d bytes",
                       VB_AVRO_MAX_BLOCK_SIZE);
    VB_TRY(fill(reader, size + following, error));
    *out = vb_cursor_take(&reader->input, size);
    return check_input(reader, error);
}

static vb_status read_metadata(vb_avro_reader *reader, vb_arena *arena, vb_error *error)
{
    for (uint64_t left = 0;;) {
        VB_TRY(fill(reader, (size_t)2 * LONGEST_LONG, error));
        if (!vb_avro_next_item(&reader->input, &left))
            return check_input(reader, error);
        vb_bytes bytes;
        VB_TRY(read_sized(&bytes, reader, 0, error));
        vb_map_entry *entry = vb_map_entry_for(&reader->metadata, arena, bytes);
        VB_TRY_ALLOC(entry, error);
        VB_TRY(read_sized(&bytes, reader, 0, error));
        VB_TRY_ALLOC(entry->pointer = vb_arena_text(arena, bytes), error);
    }
}

static vb_status choose_codec(vb_avro_reader *reader, vb_error *error)
{
    const char *name = vb_avro_reader_metadata(reader, "avro.codec");
    if (!name)
        return VB_OK;
    for (size_t i = 0; i < VB_COUNT(codec_names); i++) {
        if (codec_names[i] && strcmp(codec_names[i], name) == 0) {
            reader->codec = (vb_codec)i;
            return VB_OK;
        }
    }
    return VB_FAIL(error, VB_UNSUPPORTED,
                   "the Avro codec \"%s\" is not supported; use deflate, snappy or zstandard",
                   name);
}

static vb_status parse_schema(vb_avro_reader *reader, vb_arena *arena, vb_error *error)
{
    const char *text = vb_avro_reader_metadata(reader, "avro.schema");
    if (!text)
        return VB_FAIL(error, VB_CORRUPT, "the Avro file has no schema");
    vb_avro_parse_options options = {.lenient = true};
    if (vb_avro_schema_parse(&reader->schema, arena, vb_bytes_of_text(text), &options, error) ==
        VB_OK)
        return VB_OK;
    if (error->status == VB_INVALID_INPUT)
        error->status = VB_CORRUPT;
    return VB_FAIL_AT(error, "the Avro file's schema");
}

vb_status vb_avro_reader_open(vb_avro_reader **out, vb_arena *arena, vb_avro_source source,
                              vb_error *error)
{
    vb_avro_reader *reader = VB_NEW(arena, vb_avro_reader);
    VB_TRY_ALLOC(*out = reader, error);
    reader->source = source;
    reader->input = vb_cursor_over(source.start);
    reader->window = vb_buffer_new(arena);
    reader->unpacked = vb_buffer_new(arena);
    VB_TRY_ALLOC(reader->window && reader->unpacked, error);

    vb_bytes magic = vb_bytes_of_text(VB_AVRO_MAGIC);
    VB_TRY(fill(reader, magic.size, error));
    if (!vb_bytes_equal(vb_cursor_take(&reader->input, magic.size), magic))
        return VB_FAIL(error, VB_CORRUPT, "it does not start as an Avro container file does");
    VB_TRY(read_metadata(reader, arena, error));
    VB_TRY(fill(reader, SYNC_SIZE, error));
    vb_cursor_copy(reader->sync, &reader->input, SYNC_SIZE);
    VB_TRY(check_input(reader, error));
    VB_TRY(choose_codec(reader, error));
    return parse_schema(reader, arena, error);
}

const vb_avro_schema *vb_avro_reader_schema(const vb_avro_reader *reader)
{
    return reader->schema;
}

const char *vb_avro_reader_metadata(const vb_avro_reader *reader, const char *key)
{
    const vb_map_entry *entry = vb_map_find(&reader->metadata, vb_bytes_of_text(key));
    return entry ? entry->pointer : NULL;
}

/* A snappy block ends with this. */
static uint32_t big_endian_crc(vb_bytes bytes)
{
    return __builtin_bswap32(vb_crc32(0, bytes));
}

static vb_status unpack(vb_bytes *bytes, vb_avro_reader *reader, vb_error *error)
{
    bool has_crc = reader->codec == VB_CODEC_SNAPPY;
    vb_cursor stored = vb_cursor_over(*bytes);
    vb_bytes packed = vb_cursor_take(&stored, stored.left - (has_crc ? sizeof(uint32_t) : 0));
    reader->unpacked->size = 0;
    VB_TRY(vb_decompress(reader->unpacked, reader->codec, packed, VB_AVRO_MAX_BLOCK_SIZE, error));
    *bytes = vb_buffer_view(reader->unpacked);
    if (has_crc && vb_cursor_u32(&stored) != big_endian_crc(*bytes))
        return VB_FAIL(error, VB_CORRUPT, "an Avro block does not match its checksum");
    return VB_OK;
}

static vb_status read_block(vb_avro_reader *reader, vb_error *error)
{
    uint64_t count = (uint64_t)vb_cursor_zigzag(&reader->input);
    vb_bytes bytes;
    VB_TRY(read_sized(&bytes, reader, SYNC_SIZE, error));
    vb_bytes sync = vb_cursor_take(&reader->input, SYNC_SIZE);
    VB_TRY(check_input(reader, error));
    if (!vb_bytes_equal(sync, vb_bytes_of(reader->sync, SYNC_SIZE)))
        return VB_FAIL(error, VB_CORRUPT, "an Avro block does not end with the file's marker");
    if (reader->codec != VB_CODEC_NONE)
        VB_TRY(unpack(&bytes, reader, error));
    if (count > (reader->schema->is_empty ? VB_AVRO_MAX_EMPTY_VALUES : bytes.size))
        return VB_FAIL(error, VB_CORRUPT, "an Avro block claims more records than it can hold");
    reader->block = vb_cursor_over(bytes);
    reader->values_left = count;
    return VB_OK;
}

vb_status vb_avro_reader_next(vb_cursor **out, vb_avro_reader *reader, vb_error *error)
{
    *out = NULL;
    if (reader->block.failed)
        return VB_FAIL(error, VB_CORRUPT, "record %ju does not match the file's schema",
                       (uintmax_t)reader->values_given);
    while (reader->values_left == 0) {
        if (reader->block.left)
            return VB_FAIL(error, VB_CORRUPT, "an Avro block has stray bytes after record %ju",
                           (uintmax_t)reader->values_given);
        VB_TRY(fill(reader, LONGEST_LONG, error));
        if (reader->input.left == 0)
            return check_input(reader, error);
        VB_TRY_AT(read_block(reader, error), error, "after record %ju",
                  (uintmax_t)reader->values_given);
    }
    reader->values_left--;
    reader->values_given++;
    *out = &reader->block;
    return VB_OK;
}

/* ---- Writing ---- */

struct vb_avro_writer {
    vb_buffer *file;
    vb_buffer *block;
    vb_buffer *packed;
    int64_t value_count; /* in the block */
    vb_codec codec;
    uint8_t sync[SYNC_SIZE];
};

vb_status vb_avro_writer_new(vb_avro_writer **out, vb_arena *arena, vb_buffer *file,
                             vb_bytes schema, vb_pairs metadata, vb_codec codec, vb_error *error)
{
    if (codec >= VB_COUNT(codec_names) || !codec_names[codec])
        return VB_FAIL(error, VB_UNSUPPORTED, "Avro's codecs are deflate, snappy and zstandard");
    vb_avro_writer *writer = VB_NEW(arena, vb_avro_writer);
    VB_TRY_ALLOC(*out = writer, error);
    *writer = (vb_avro_writer){file, vb_buffer_new(arena), vb_buffer_new(arena), .codec = codec};
    VB_TRY_ALLOC(writer->block && writer->packed, error);
    VB_TRY(vb_random_bytes(writer->sync, SYNC_SIZE, error));

    vb_buffer_append_text(file, VB_AVRO_MAGIC);
    vb_avro_begin_items(file, 2 + metadata.count);
    vb_avro_write_text(file, "avro.schema");
    vb_avro_write_bytes(file, schema);
    vb_avro_write_text(file, "avro.codec");
    vb_avro_write_text(file, codec_names[codec]);
    for (size_t i = 0; i < metadata.count; i++) {
        vb_avro_write_text(file, metadata.items[i].key);
        vb_avro_write_text(file, metadata.items[i].value);
    }
    vb_avro_end_items(file);
    vb_buffer_append(file, writer->sync, SYNC_SIZE);
    return vb_buffer_check(file, error);
}

vb_buffer *vb_avro_writer_block(const vb_avro_writer *writer)
{
    return writer->block;
}

vb_status vb_avro_writer_end_value(vb_avro_writer *writer, vb_error *error)
{
    writer->value_count++;
    if (writer->block->size >= WRITTEN_BLOCK_SIZE || writer->value_count == WRITTEN_BLOCK_SIZE)
        return vb_avro_writer_flush(writer, error);
    return vb_buffer_check(writer->block, error);
}

vb_status vb_avro_writer_flush(vb_avro_writer *writer, vb_error *error)
{
    VB_TRY(vb_buffer_check(writer->block, error));
    if (writer->value_count == 0)
        return VB_OK;
    vb_bytes values = vb_buffer_view(writer->block);
    writer->packed->size = 0;
    VB_TRY(vb_compress(writer->packed, writer->codec, values, error));
    if (writer->codec == VB_CODEC_SNAPPY)
        vb_buffer_append_u32(writer->packed, big_endian_crc(values));
    const char *packed = vb_buffer_text(writer->packed);
    VB_TRY_ALLOC(packed, error);

    vb_buffer_append_zigzag(writer->file, writer->value_count);
    vb_avro_write_bytes(writer->file, vb_bytes_of(packed, writer->packed->size));
    vb_buffer_append(writer->file, writer->sync, SYNC_SIZE);
    writer->block->size = 0;
    writer->value_count = 0;
    return vb_buffer_check(writer->file, error);
}
