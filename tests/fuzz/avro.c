/* Avro schemas, their resolution, and values as bytes and as JSON. Containers are in files.c. */
#include "fuzz/avro_samples.h"
#include "fuzz/fuzz.h"

static void release_schema(void *schema)
{
    vb_avsc_release(schema);
}

static void free_decoder(void *decoder)
{
    vb_avro_decoder_free(decoder);
}

static vb_status take_schema(vb_avsc **out, vb_arena *arena, vb_cursor *input, vb_error *error)
{
    VB_TRY(vb_avsc_parse(out, fuzz_take_text(arena, input), (vb_names){0}, error));
    assert_true(vb_arena_defer(arena, release_schema, *out));
    return VB_OK;
}

static void seed_schemas(void)
{
    for (size_t i = 0; i < VB_COUNT(avro_samples); i++)
        FUZZ_SEED_TEXTS(avro_samples[i].writer, avro_samples[i].reader);
}

/* A schema, and another that is to read what it writes. */
static vb_status compare_schemas(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    vb_avsc *writer;
    vb_avsc *reader;
    char *json;
    VB_TRY(take_schema(&writer, arena, &cursor, error));
    VB_TRY(vb_avsc_fingerprints(&json, writer, "python-1", error));
    vb_free(json);
    ASSERT_OK(vb_avsc_breaks(&json, writer, writer, error));
    assert_string_equal(json, "[]");
    vb_free(json);
    VB_TRY(take_schema(&reader, arena, &cursor, error));
    VB_TRY(vb_avsc_breaks(&json, writer, reader, error));
    vb_free(json);
    return VB_OK;
}

static vb_status decode(vb_arena *arena, vb_avsc *writer, vb_avsc *reader, vb_bytes bytes,
                        vb_error *error)
{
    vb_avro_decoder *decoder;
    VB_TRY(vb_avro_decoder_new(&decoder, reader, error));
    assert_true(vb_arena_defer(arena, free_decoder, decoder));
    const vb_datum *value;
    VB_TRY(vb_avro_decoder_read(&value, decoder,
                                &(vb_message){writer, bytes.data, .size = bytes.size}, error));
    for (vb_avro_dialect dialect = VB_AVRO_PLAIN; dialect <= VB_AVRO_TAGGED; dialect++) {
        char *json;
        VB_TRY(vb_datum_json(&json, value, dialect, error));
        vb_free(json);
    }
    return VB_OK;
}

static void seed_messages(void)
{
    for (size_t i = 0; i < VB_COUNT(avro_samples); i++) {
        vb_buffer *input = vb_buffer_new(&test_arena);
        vb_buffer_format(input, "%s%c%s%c", double_quoted(avro_samples[i].writer), 0,
                         double_quoted(avro_samples[i].reader), 0);
        append_sample_value(input, &avro_samples[i]);
        fuzz_seed(vb_buffer_view(input));
    }
}

/* The writer's schema, the reader's, and a value. */
static vb_status decode_message(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    vb_avsc *writer;
    vb_avsc *reader;
    VB_TRY(take_schema(&writer, arena, &cursor, error));
    VB_TRY(take_schema(&reader, arena, &cursor, error));
    const vb_bytes bytes = vb_cursor_take(&cursor, cursor.left);
    decode(arena, writer, NULL, bytes, error);
    return decode(arena, writer, reader, bytes, error);
}

static void seed_values(void)
{
    for (size_t i = 0; i < VB_COUNT(avro_samples); i++)
        FUZZ_SEED_TEXTS(avro_samples[i].writer, avro_samples[i].value);
}

/* A schema and a value in JSON. What is encoded must not be called damaged. */
static vb_status encode_value(vb_arena *arena, vb_bytes input, vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(input);
    vb_avsc *schema;
    VB_TRY(take_schema(&schema, arena, &cursor, error));
    const char *json = fuzz_take_text(arena, &cursor);
    vb_encoded encoded;
    if (vb_avsc_encode(&encoded, schema, json, VB_AVRO_TAGGED, error) != VB_OK)
        VB_TRY(vb_avsc_encode(&encoded, schema, json, VB_AVRO_PLAIN, error));
    vb_status status = decode(arena, schema, NULL, vb_bytes_of(encoded.data, encoded.size), error);
    vb_free(encoded.data);
    if (status == VB_CORRUPT)
        fail_msg("%s", error->message);
    return status;
}

const fuzz_target fuzz_avro_targets[] = {
    {"avro_schema", seed_schemas, compare_schemas},
    {"avro_binary", seed_messages, decode_message},
    {"avro_json", seed_values, encode_value},
    {0},
};
