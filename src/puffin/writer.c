#include "puffin/writer.h"

#include "base/arithmetic.h"
#include "base/json.h"

enum {
    BUFFER_SIZE = 1 << 20,
};

struct vb_puffin_writer {
    vb_output *output; /* NULL once it is finished */
    vb_buffer pending;
    uint64_t flushed;
    uint64_t blob_offset;
    json_t *blobs;
};

static void release_writer(void *resource)
{
    vb_puffin_writer *writer = resource;
    vb_output_discard(writer->output);
    vb_buffer_release(&writer->pending);
    json_decref(writer->blobs);
}

vb_status vb_puffin_writer_new(vb_puffin_writer **out, vb_arena *arena, vb_io *io, const char *path,
                               vb_error *error)
{
    vb_puffin_writer *writer = VB_NEW(arena, vb_puffin_writer);
    VB_TRY_ALLOC(writer && vb_arena_defer(arena, release_writer, writer), error);
    VB_TRY_ALLOC(writer->blobs = json_array(), error);
    vb_buffer_append_text(&writer->pending, VB_PUFFIN_MAGIC);
    vb_output *output;
    VB_TRY(vb_io_create(&output, io, path, error));
    writer->output = output;
    *out = writer;
    return VB_OK;
}

uint64_t vb_puffin_position(const vb_puffin_writer *writer)
{
    return writer->flushed + writer->pending.size;
}

uint64_t vb_puffin_begin_blob(vb_puffin_writer *writer, size_t alignment)
{
    uint64_t position = vb_puffin_position(writer);
    writer->blob_offset = vb_round_up(position, alignment ? alignment : 1);
    vb_buffer_append_zeros(&writer->pending, writer->blob_offset - position);
    return writer->blob_offset;
}

static vb_status write_through(vb_puffin_writer *writer, vb_bytes bytes, vb_error *error)
{
    writer->flushed += bytes.size;
    return bytes.size ? vb_output_write(writer->output, bytes, error) : VB_OK;
}

static vb_status flush(vb_puffin_writer *writer, vb_error *error)
{
    VB_TRY(vb_buffer_check(&writer->pending, error));
    vb_bytes pending = vb_buffer_view(&writer->pending);
    writer->pending.size = 0;
    return write_through(writer, pending, error);
}

vb_status vb_puffin_append(vb_puffin_writer *writer, vb_bytes bytes, vb_error *error)
{
    if (writer->pending.size + bytes.size > BUFFER_SIZE)
        VB_TRY(flush(writer, error));
    if (bytes.size >= BUFFER_SIZE)
        return write_through(writer, bytes, error);
    vb_buffer_append_bytes(&writer->pending, bytes);
    return vb_buffer_check(&writer->pending, error);
}

/* NULL if memory has run out, as in jansson, whose functions pass that on. */
static json_t *properties_json(vb_pairs properties)
{
    json_t *object = json_object();
    for (size_t i = 0; i < properties.count; i++) {
        const vb_pair *pair = &properties.items[i];
        if (json_object_set_new(object, pair->key, json_string(pair->value)) != 0) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

static json_t *fields_json(const vb_puffin_blob *blob)
{
    json_t *array = json_array();
    for (size_t i = 0; i < blob->field_count; i++)
        array = vb_json_push(array, json_integer(blob->field_ids[i]));
    return array;
}

vb_status vb_puffin_end_blob(vb_puffin_blob *blob, vb_puffin_writer *writer, vb_error *error)
{
    VB_TRY(vb_buffer_check(&writer->pending, error));
    blob->offset = writer->blob_offset;
    blob->length = vb_puffin_position(writer) - writer->blob_offset;
    blob->codec = VB_CODEC_NONE;
    json_t *json =
        json_pack("{ss so sI sI sI sI so}", "type", blob->type, "fields", fields_json(blob),
                  "snapshot-id", (json_int_t)blob->snapshot_id, "sequence-number",
                  (json_int_t)blob->sequence_number, "offset", (json_int_t)blob->offset, "length",
                  (json_int_t)blob->length, "properties", properties_json(blob->properties));
    VB_TRY_ALLOC(json_array_append_new(writer->blobs, json) == 0, error);
    return VB_OK;
}

vb_status vb_puffin_add_blob(vb_puffin_blob *blob, vb_puffin_writer *writer, vb_bytes bytes,
                             vb_error *error)
{
    vb_puffin_begin_blob(writer, 1);
    VB_TRY(vb_puffin_append(writer, bytes, error));
    return vb_puffin_end_blob(blob, writer, error);
}

static vb_status append_footer(vb_puffin_writer *writer, vb_pairs properties, vb_error *error)
{
    vb_buffer *out = &writer->pending;
    vb_buffer_append_text(out, VB_PUFFIN_MAGIC);
    size_t start = out->size;
    json_t *footer =
        json_pack("{sO so}", "blobs", writer->blobs, "properties", properties_json(properties));
    bool built = json_object_set_new(json_object_get(footer, "properties"), "created-by",
                                     json_string("Vecberg " VB_VERSION)) == 0;
    if (built)
        vb_json_write(out, footer);
    json_decref(footer);
    VB_TRY_ALLOC(built, error);
    size_t size = out->size - start;
    if (size > VB_PUFFIN_MAX_FOOTER_SIZE)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: the footer would exceed the limit of %d bytes",
                       writer->output->path, VB_PUFFIN_MAX_FOOTER_SIZE);
    vb_buffer_append_u32(out, (uint32_t)size);
    vb_buffer_append_u32(out, 0); /* no flags */
    vb_buffer_append_text(out, VB_PUFFIN_MAGIC);
    return VB_OK;
}

vb_status vb_puffin_finish(uint64_t *file_size, vb_puffin_writer *writer, vb_pairs properties,
                           vb_error *error)
{
    VB_TRY(append_footer(writer, properties, error));
    VB_TRY(flush(writer, error));
    if (file_size)
        *file_size = writer->flushed;
    vb_output *output = writer->output;
    writer->output = NULL;
    return vb_output_finish(output, error);
}
