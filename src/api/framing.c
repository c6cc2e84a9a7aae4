/* Messages in a frame, whose schemas a registry knows. */
#include "api/avro.h"
#include "registry/client.h"

vb_status vb_registry_unframe(vb_message *out, vb_registry *registry, const void *data, size_t size,
                              vb_error *error)
{
    *out = (vb_message){0};
    const vb_frame frame = vb_frame_read(vb_bytes_of(data, size));
    if (frame.kind == VB_FRAME_NONE)
        return VB_FAIL(error, VB_CORRUPT,
                       "the message is in neither Confluent's framing nor Avro's for one object");
    const size_t frame_size = vb_frame_size(frame.kind);
    out->data = (const uint8_t *)data + frame_size;
    out->size = size - frame_size;
    out->framing = frame.kind == VB_FRAME_CRC64 ? VB_FRAMING_SINGLE_OBJECT : VB_FRAMING_CONFLUENT;
    return frame.kind == VB_FRAME_CRC64
               ? vb_registry_schema_of_crc64(&out->writer, registry, frame.number, error)
               : vb_registry_schema_of_frame(&out->writer, registry, frame, error);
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
        vb_frame_write(&message, VB_FRAME_ID, (uint32_t)schema->id);
    } else if (framing == VB_FRAMING_SINGLE_OBJECT) {
        uint64_t crc64;
        vb_arena arena = {0};
        vb_status status = vb_registry_safe_crc64(&crc64, &arena, registry, schema, error);
        vb_arena_release(&arena);
        VB_TRY(status);
        vb_frame_write(&message, VB_FRAME_CRC64, crc64);
    }
    return vb_encoded_deliver(out, &message, framing, schema, json, dialect, error);
}
