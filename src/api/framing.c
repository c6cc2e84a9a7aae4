/* The few bytes before a message that name its schema. */
#include "api/avro.h"
#include "base/cursor.h"
#include "registry/client.h"

enum {
    CONFLUENT_MAGIC = 0,
    SINGLE_OBJECT_MAGIC = 0xc3,
    SINGLE_OBJECT_VERSION = 1,
};

vb_status vb_registry_unframe(vb_message *out, vb_registry *registry, const void *data, size_t size,
                              vb_error *error)
{
    *out = (vb_message){0};
    vb_cursor cursor = vb_cursor_over(vb_bytes_of(data, size));
    uint8_t magic = vb_cursor_u8(&cursor);
    uint64_t key = 0;
    if (magic == CONFLUENT_MAGIC)
        key = __builtin_bswap32(vb_cursor_u32(&cursor));
    else if (magic == SINGLE_OBJECT_MAGIC && vb_cursor_u8(&cursor) == SINGLE_OBJECT_VERSION)
        key = vb_cursor_u64(&cursor);
    else
        vb_cursor_fail(&cursor);
    if (cursor.failed)
        return VB_FAIL(error, VB_CORRUPT,
                       "the message is in neither Confluent's framing nor Avro's for one object");
    out->data = cursor.next;
    out->size = cursor.left;
    out->framing = magic == CONFLUENT_MAGIC ? VB_FRAMING_CONFLUENT : VB_FRAMING_SINGLE_OBJECT;
    return magic == CONFLUENT_MAGIC
               ? vb_registry_schema_of_id(&out->writer, registry, (int32_t)key, error)
               : vb_registry_schema_of_crc64(&out->writer, registry, key, error);
}

vb_status vb_registry_encode(vb_encoded *out, vb_registry *registry, const vb_avsc *schema,
                             const char *json, vb_avro_dialect dialect, vb_framing framing,
                             vb_error *error)
{
    *out = (vb_encoded){0};
    vb_buffer message = {0};
    if (framing == VB_FRAMING_CONFLUENT) {
        if (!schema->id)
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "Confluent's framing needs an id: get the schema from the registry");
        vb_buffer_append_u8(&message, CONFLUENT_MAGIC);
        vb_buffer_append_u32(&message, __builtin_bswap32((uint32_t)schema->id));
    } else if (framing == VB_FRAMING_SINGLE_OBJECT) {
        uint64_t crc64;
        vb_arena arena = {0};
        vb_status status = vb_registry_safe_crc64(&crc64, &arena, registry, schema, error);
        vb_arena_release(&arena);
        VB_TRY(status);
        vb_buffer_append_u8(&message, SINGLE_OBJECT_MAGIC);
        vb_buffer_append_u8(&message, SINGLE_OBJECT_VERSION);
        vb_buffer_append_u64(&message, crc64);
    }
    return vb_encoded_deliver(out, &message, framing, schema, json, dialect, error);
}
