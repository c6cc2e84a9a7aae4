#include "puffin/reader.h"

#include "base/arithmetic.h"
#include "base/cursor.h"
#include "base/json.h"

enum {
    TRAILER_SIZE = 12, /* the size of the JSON, the flags and the magic */
    SMALLEST_FILE = 2 * VB_PUFFIN_MAGIC_SIZE + TRAILER_SIZE,
    TAIL_READ_SIZE = 64 << 10,
    FLAG_COMPRESSED = 1,
    MAX_UNPACKED_BLOB_SIZE = 1 << 30,
};

static bool take_magic(vb_cursor *cursor)
{
    return vb_bytes_equal(vb_cursor_take(cursor, VB_PUFFIN_MAGIC_SIZE),
                          vb_bytes_of_text(VB_PUFFIN_MAGIC));
}

static vb_cursor last_bytes(vb_bytes bytes, size_t size)
{
    return vb_cursor_over(vb_bytes_of(bytes.data + bytes.size - size, size));
}

static vb_status unpack(vb_bytes *bytes, vb_arena *arena, vb_codec codec, size_t limit,
                        vb_error *error)
{
    vb_buffer *unpacked = vb_buffer_new(arena);
    VB_TRY_ALLOC(unpacked, error);
    VB_TRY(vb_decompress(unpacked, codec, *bytes, limit, error));
    *bytes = vb_buffer_view(unpacked);
    return VB_OK;
}

static vb_status fail_framing(const vb_file *file, vb_error *error)
{
    return VB_FAIL(error, VB_CORRUPT, "%s: it is cut short, damaged or not a Puffin file",
                   file->path);
}

/* `start` is where the footer begins, and so where blobs must end. */
static vb_status load_footer(vb_bytes *json, uint64_t *start, vb_arena *arena, vb_file *file,
                             vb_error *error)
{
    if (file->size < SMALLEST_FILE)
        return fail_framing(file, error);
    vb_bytes tail;
    uint64_t tail_size = VB_MIN(file->size, (uint64_t)TAIL_READ_SIZE);
    VB_TRY(vb_file_load(&tail, arena, file, file->size - tail_size, tail_size, error));
    vb_cursor trailer = last_bytes(tail, TRAILER_SIZE);
    uint32_t json_size = vb_cursor_u32(&trailer);
    uint32_t flags = vb_cursor_u32(&trailer);
    if (!take_magic(&trailer) || json_size > file->size - SMALLEST_FILE)
        return fail_framing(file, error);
    if (json_size > VB_PUFFIN_MAX_FOOTER_SIZE)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: the footer is over the limit of %d MiB",
                       file->path, VB_PUFFIN_MAX_FOOTER_SIZE >> 20);
    if (flags & ~(uint32_t)FLAG_COMPRESSED)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: the Puffin flags 0x%x are not supported",
                       file->path, flags);

    size_t footer_size = VB_PUFFIN_MAGIC_SIZE + (size_t)json_size + TRAILER_SIZE;
    *start = file->size - footer_size;
    if (footer_size > tail.size)
        VB_TRY(vb_file_load(&tail, arena, file, *start, footer_size, error));
    vb_cursor footer = last_bytes(tail, footer_size);
    if (!take_magic(&footer))
        return fail_framing(file, error);
    *json = vb_cursor_take(&footer, json_size);
    if (flags & FLAG_COMPRESSED)
        VB_TRY_AT(unpack(json, arena, VB_CODEC_LZ4_FRAME, VB_PUFFIN_MAX_FOOTER_SIZE, error), error,
                  "%s: the footer", file->path);
    return VB_OK;
}

static vb_status parse_properties(vb_pairs *out, vb_arena *arena, const json_t *owner,
                                  vb_error *error)
{
    json_t *object = json_object_get(owner, "properties");
    vb_pair *pairs = VB_NEW_ARRAY(arena, vb_pair, json_object_size(object));
    VB_TRY_ALLOC(pairs, error);
    *out = (vb_pairs){pairs, 0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        vb_pair pair = {json_object_iter_key(at), json_string_value(json_object_iter_value(at))};
        if (!pair.value)
            return VB_FAIL(error, VB_CORRUPT, "the property \"%s\" is not a string", pair.key);
        pairs[out->count++] = pair;
    }
    return VB_OK;
}

static vb_status parse_fields(vb_puffin_blob *blob, vb_arena *arena, const json_t *array,
                              vb_error *error)
{
    blob->field_count = json_array_size(array);
    int32_t *ids = VB_NEW_ARRAY(arena, int32_t, blob->field_count);
    VB_TRY_ALLOC(blob->field_ids = ids, error);
    bool valid = json_is_array(array);
    for (size_t i = 0; i < blob->field_count; i++) {
        const json_t *id = json_array_get(array, i);
        ids[i] = (int32_t)json_integer_value(id);
        valid &= json_is_integer(id) && ids[i] == json_integer_value(id);
    }
    return valid ? VB_OK : VB_FAIL(error, VB_CORRUPT, "\"fields\" is not an array of field ids");
}

static vb_status parse_codec(vb_codec *out, const char *name, vb_error *error)
{
    if (!name)
        *out = VB_CODEC_NONE;
    else if (strcmp(name, "lz4") == 0)
        *out = VB_CODEC_LZ4_FRAME;
    else if (strcmp(name, "zstd") == 0)
        *out = VB_CODEC_ZSTD;
    else
        return VB_FAIL(error, VB_UNSUPPORTED, "the codec \"%s\" is not supported", name);
    return VB_OK;
}

static vb_status parse_blob(vb_puffin_blob *blob, vb_arena *arena, const json_t *json, uint64_t end,
                            vb_error *error)
{
    json_t *fields;
    json_int_t snapshot_id;
    json_int_t sequence_number;
    json_int_t offset;
    json_int_t length;
    VB_TRY(vb_json_unpack(json, error, "{ss so sI sI sI sI}", "type", &blob->type, "fields",
                          &fields, "snapshot-id", &snapshot_id, "sequence-number", &sequence_number,
                          "offset", &offset, "length", &length));
    blob->snapshot_id = snapshot_id;
    blob->sequence_number = sequence_number;
    blob->offset = (uint64_t)offset;
    blob->length = (uint64_t)length;
    if (blob->offset < VB_PUFFIN_MAGIC_SIZE || blob->offset > end ||
        blob->length > end - blob->offset)
        return VB_FAIL(error, VB_CORRUPT, "it lies outside the file's data");
    VB_TRY(parse_fields(blob, arena, fields, error));
    VB_TRY(parse_codec(&blob->codec, json_string_value(json_object_get(json, "compression-codec")),
                       error));
    return parse_properties(&blob->properties, arena, json, error);
}

static vb_status parse_footer(vb_puffin_footer *out, vb_arena *arena, vb_bytes text, uint64_t end,
                              vb_error *error)
{
    json_t *json;
    VB_TRY(vb_json_parse(&json, arena, text, error));
    const json_t *array = json_object_get(json, "blobs");
    if (!json_is_array(array))
        return VB_FAIL(error, VB_CORRUPT, "it has no array of \"blobs\"");
    out->blob_count = json_array_size(array);
    vb_puffin_blob *blobs = VB_NEW_ARRAY(arena, vb_puffin_blob, out->blob_count);
    VB_TRY_ALLOC(out->blobs = blobs, error);
    for (size_t i = 0; i < out->blob_count; i++)
        VB_TRY_AT(parse_blob(&blobs[i], arena, json_array_get(array, i), end, error), error,
                  "blob %zu", i + 1);
    return parse_properties(&out->properties, arena, json, error);
}

vb_status vb_puffin_read_footer(vb_puffin_footer *out, vb_arena *arena, vb_file *file,
                                vb_error *error)
{
    vb_bytes text;
    uint64_t start;
    VB_TRY(load_footer(&text, &start, arena, file, error));
    VB_TRY_AT(parse_footer(out, arena, text, start, error), error, "%s: the footer", file->path);
    return VB_OK;
}

vb_status vb_puffin_read_blob(vb_bytes *out, vb_arena *arena, vb_file *file,
                              const vb_puffin_blob *blob, vb_error *error)
{
    VB_TRY(vb_file_load(out, arena, file, blob->offset, blob->length, error));
    if (blob->codec != VB_CODEC_NONE)
        VB_TRY_AT(unpack(out, arena, blob->codec, MAX_UNPACKED_BLOB_SIZE, error), error,
                  "%s: the blob at %ju", file->path, (uintmax_t)blob->offset);
    return VB_OK;
}
