#include "api/avro.h"

#include <stdlib.h>

#include "api/report.h"
#include "avro/binary.h"
#include "avro/decode.h"
#include "avro/encode.h"
#include "registry/compare.h"

vb_status vb_avsc_parse(vb_avsc **out, const char *text, vb_names references, vb_error *error)
{
    return vb_avsc_new(out, text, references, error);
}

void vb_avsc_release(vb_avsc *schema)
{
    vb_shared_release(schema);
}

const char *vb_avsc_text(const vb_avsc *schema)
{
    return schema->text;
}

const char *vb_avsc_canonical(const vb_avsc *schema)
{
    return (const char *)schema->canonical.data;
}

uint64_t vb_avsc_crc64(const vb_avsc *schema)
{
    return schema->crc64;
}

int32_t vb_avsc_id(const vb_avsc *schema)
{
    return schema->id;
}

vb_status vb_avsc_fingerprints(char **json, const vb_avsc *schema, const char *canonicalizer,
                               vb_error *error)
{
    *json = NULL;
    const vb_canonicalizer *chosen;
    VB_TRY(vb_canonicalizer_find(&chosen, canonicalizer, error));
    vb_arena arena = {0};
    vb_schema_keys keys;
    vb_status status = vb_keys_of_schema(&keys, &arena, schema, chosen, error);
    if (status == VB_OK)
        status = vb_report_deliver(json,
                                   json_pack("{ss ss ss sI ss ss}", "crc64", keys.crc64, "md5",
                                             keys.md5, "sha256", keys.sha256, "length",
                                             (json_int_t)strlen(keys.canonical), "canonicalizer",
                                             chosen->name, "canonical", keys.canonical),
                                   error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_avsc_breaks(char **json, const vb_avsc *writer, const vb_avsc *reader, vb_error *error)
{
    *json = NULL;
    vb_arena arena = {0};
    json_t *breaks;
    vb_status status = vb_compare_breaks(&breaks, &arena, writer, reader, false, error);
    if (status == VB_OK)
        status = vb_report_deliver(json, json_incref(breaks), error);
    vb_arena_release(&arena);
    return status;
}

/* ---- Encoding ---- */

static bool is_bare_bytes(const vb_avsc *schema, vb_framing framing)
{
    return framing == VB_FRAMING_CONFLUENT && schema->root->type == VB_AVRO_BYTES;
}

static vb_status check_size(size_t size, vb_status status, vb_error *error)
{
    if (size <= VB_AVRO_MAX_MESSAGE_SIZE)
        return VB_OK;
    return VB_FAIL(error, status, "the message is over the limit of %d bytes",
                   VB_AVRO_MAX_MESSAGE_SIZE);
}

static vb_status encode(vb_buffer *message, vb_framing framing, const vb_avsc *schema,
                        const char *json, vb_avro_dialect dialect, vb_error *error)
{
    size_t start = message->size;
    VB_TRY_ALLOC(vb_buffer_reserve(message, 1), error);
    VB_TRY(vb_avro_encode_text(message, schema->root, vb_bytes_of_text(json), dialect, error));
    if (is_bare_bytes(schema, framing)) {
        vb_cursor value = vb_cursor_over(vb_bytes_of(message->data + start, message->size - start));
        vb_cursor_varint(&value);
        memmove(message->data + start, value.next, value.left);
        message->size = start + value.left;
    }
    return check_size(message->size - start, VB_INVALID_INPUT, error);
}

vb_status vb_encoded_deliver(vb_encoded *out, vb_buffer *message, vb_framing framing,
                             const vb_avsc *schema, const char *json, vb_avro_dialect dialect,
                             vb_error *error)
{
    vb_status status = encode(message, framing, schema, json, dialect, error);
    if (status != VB_OK)
        vb_buffer_release(message);
    *out = (vb_encoded){message->data, message->size};
    return status;
}

vb_status vb_avsc_encode(vb_encoded *out, const vb_avsc *schema, const char *json,
                         vb_avro_dialect dialect, vb_error *error)
{
    return vb_encoded_deliver(out, &(vb_buffer){0}, VB_FRAMING_NONE, schema, json, dialect, error);
}

/* ---- Decoding ---- */

enum {
    KEPT_PLANS = 16,
};

typedef struct kept_plan {
    const vb_avsc *writer; /* held by the arena; NULL in an empty slot */
    vb_arena arena;
    vb_avro_plan plan;
} kept_plan;

struct vb_avro_decoder {
    const vb_avsc *reader;
    vb_datum_pool values;
    vb_buffer with_length; /* a copy of bare bytes */
    kept_plan plans[KEPT_PLANS];
    size_t plans_made;
};

vb_status vb_avro_decoder_new(vb_avro_decoder **out, vb_avsc *reader, vb_error *error)
{
    VB_TRY_ALLOC(*out = calloc(1, sizeof **out), error);
    (*out)->reader = reader ? vb_shared_retain(reader) : NULL;
    return VB_OK;
}

void vb_avro_decoder_free(vb_avro_decoder *decoder)
{
    if (!decoder)
        return;
    for (size_t i = 0; i < KEPT_PLANS; i++)
        vb_arena_release(&decoder->plans[i].arena);
    vb_arena_release(&decoder->values.arena);
    vb_buffer_release(&decoder->with_length);
    vb_shared_release(decoder->reader);
    free(decoder);
}

static vb_status plan_for(const vb_avro_plan **out, vb_avro_decoder *decoder, const vb_avsc *writer,
                          vb_error *error)
{
    for (kept_plan *kept = decoder->plans; kept < decoder->plans + KEPT_PLANS; kept++) {
        *out = &kept->plan;
        if (kept->writer == writer)
            return VB_OK;
    }
    kept_plan *kept = &decoder->plans[decoder->plans_made++ % KEPT_PLANS];
    kept->writer = NULL;
    vb_arena_release(&kept->arena);
    VB_TRY_ALLOC(vb_shared_give(&kept->arena, vb_shared_retain(writer)), error);
    VB_TRY(vb_avro_plan_decoding(&kept->plan, &kept->arena, writer->root,
                                 (decoder->reader ? decoder->reader : writer)->root, error));
    kept->writer = writer;
    *out = &kept->plan;
    return VB_OK;
}

vb_status vb_avro_decoder_read(const vb_datum **out, vb_avro_decoder *decoder,
                               const vb_message *message, vb_error *error)
{
    const vb_avro_plan *plan;
    vb_bytes bytes = vb_bytes_of(message->data, message->size);
    VB_TRY(check_size(bytes.size, VB_CORRUPT, error));
    VB_TRY(plan_for(&plan, decoder, message->writer, error));
    if (is_bare_bytes(message->writer, message->framing)) {
        vb_buffer_release(&decoder->with_length);
        vb_avro_write_bytes(&decoder->with_length, bytes);
        VB_TRY(vb_buffer_check(&decoder->with_length, error));
        bytes = vb_buffer_view(&decoder->with_length);
    }
    vb_cursor cursor = vb_cursor_over(bytes);
    VB_TRY(vb_avro_decode(out, &decoder->values, plan, &cursor, error));
    if (cursor.left)
        return VB_FAIL(error, VB_CORRUPT, "%zu bytes follow the value", cursor.left);
    return VB_OK;
}

vb_status vb_datum_json(char **json, const vb_datum *datum, vb_avro_dialect dialect,
                        vb_error *error)
{
    vb_buffer text = {0};
    vb_datum_write_json(&text, datum, dialect);
    *json = (char *)vb_buffer_text(&text);
    if (!*json)
        vb_buffer_release(&text);
    VB_TRY_ALLOC(*json, error);
    return VB_OK;
}
