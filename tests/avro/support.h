/* Schemas and values for the tests of Avro. Their JSON is written with ' in place of ". */
#ifndef TEST_AVRO_SUPPORT_H
#define TEST_AVRO_SUPPORT_H

#include "avro/encode.h"
#include "io/local.h"
#include "support/test.h"

#define BYTES(literal) vb_bytes_of(literal, sizeof(literal) - 1)
#define RECORD(name, fields) "{'type':'record','name':'" name "','fields':[" fields "]}"
#define FIELD(name, type) "{'name':'" name "','type':" type "}"
#define ARRAY(items) "{'type':'array','items':" items "}"
#define MAP(values) "{'type':'map','values':" values "}"
#define ENUM(name, symbols) "{'type':'enum','name':'" name "','symbols':" symbols "}"
#define LOGICAL(type, name) "{'type':'" type "','logicalType':'" name "'}"
#define DECIMAL(precision, scale)                                                                  \
    "{'type':'bytes','logicalType':'decimal','precision':" #precision ",'scale':" #scale "}"

static inline const char *requoted(const char *text)
{
    char *copy = vb_arena_strdup(&test_arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static inline vb_bytes json_of(const char *text)
{
    return vb_bytes_of_text(requoted(text));
}

static inline const vb_avro_schema *schema_of(const char *text)
{
    const vb_avro_schema *schema;
    ASSERT_OK(vb_avro_schema_parse(&schema, &test_arena, json_of(text), NULL, &test_error));
    return schema;
}

static inline vb_bytes encoded(const vb_avro_schema *schema, const char *json)
{
    vb_buffer *out = vb_buffer_new(&test_arena);
    ASSERT_OK(vb_avro_encode_text(out, schema, json_of(json), VB_AVRO_PLAIN, &test_error));
    return vb_buffer_view(out);
}

static inline vb_bytes shared_file(const char *name)
{
    vb_bytes bytes;
    ASSERT_OK(vb_io_load(&bytes, &test_arena, vb_local_io(), test_shared_path(name), &test_error));
    return bytes;
}

/* Records of two fields each, `levels` deep, so that a value holds 2^levels of `leaf`. */
static inline const char *doubling_schema(const char *leaf, const char *attributes, int levels)
{
    const char *text = vb_arena_format(&test_arena, RECORD("R0", FIELD("a", "%s")), leaf);
    for (int i = 1; i <= levels; i++)
        text = vb_arena_format(&test_arena,
                               RECORD("R%d", FIELD("a", "%s%s") "," FIELD("b", "'R%d'%s")), i, text,
                               attributes, i - 1, attributes);
    return text;
}

#endif
