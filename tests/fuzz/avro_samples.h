/* Schemas of every type, each with one that can read it and with a value. */
#ifndef TEST_FUZZ_AVRO_SAMPLES_H
#define TEST_FUZZ_AVRO_SAMPLES_H

#include "fuzz/fuzz.h"

#define RECORD(fields) "{'type':'record','name':'a.R','fields':[" fields "]}"
#define FIELD(name, type) "{'name':'" name "','type':" type "}"
#define LOGICAL(type, name) "{'type':'" type "','logicalType':'" name "'}"
#define DECIMAL(type) "{'type':" type ",'logicalType':'decimal','precision':4,'scale':2}"
#define SAME(schema) schema, schema

typedef struct avro_sample {
    const char *writer;
    const char *reader;
    const char *value;
} avro_sample;

/* clang-format off */
static const avro_sample avro_samples[] = {
    {RECORD(FIELD("a", "'int'") "," FIELD("b", "['null','string']") "," FIELD("c", "'float'")),
     RECORD("{'name':'z','aliases':['a'],'type':'double'}," FIELD("b", "['bytes','null']") ","
            "{'name':'d','type':{'type':'map','values':'long'},'default':{'k':1}}"),
     "{'a':1,'b':'\\u00e9','c':1.5e3}"},
    {RECORD(FIELD("e", "{'type':'enum','name':'E','symbols':['A','B']}")),
     RECORD(FIELD("e", "{'type':'enum','name':'F','namespace':'b','aliases':['a.E'],"
                       "'symbols':['A'],'default':'A'}")),
     "{'e':'B'}"},
    {SAME(RECORD(FIELD("v", "{'type':'array','items':'float'}") ","
                 FIELD("m", "{'type':'map','values':['boolean','double']}"))),
     "{'v':[1,'NaN'],'m':{'k':true,'l':2}}"},
    {SAME(RECORD(FIELD("p", DECIMAL("'bytes'")) ","
                 FIELD("q", DECIMAL("'fixed','name':'F','size':2")) ","
                 FIELD("u", LOGICAL("string", "uuid")))),
     "{'p':'12.50','q':'-0.01','u':'f79c3e09-677c-4bbd-a479-3f349cb785e7'}"},
    {SAME(RECORD(FIELD("d", LOGICAL("int", "date")) "," FIELD("t", LOGICAL("int", "time-millis")) ","
                 FIELD("s", LOGICAL("long", "timestamp-millis")) ","
                 FIELD("l", LOGICAL("long", "local-timestamp-nanos")))),
     "{'d':'2026-03-01','t':'10:30:00','s':'2026-03-01T10:30:00Z','l':5}"},
    /* The rest are not records that a table can hold. */
    {SAME(RECORD(FIELD("next", "['null','R']") "," FIELD("n", "{'type':'array','items':'null'}"))),
     "{'next':{'next':null,'n':[]},'n':[null]}"},
    {"['int',{'type':'fixed','name':'D','size':12,'logicalType':'duration'}]", "'long'", "7"},
};
/* clang-format on */

enum {
    AVRO_SAMPLES_OF_ROWS = 5,
};

static inline const char *double_quoted(const char *text)
{
    char *copy = vb_arena_strdup(&test_arena, text);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    return copy;
}

static inline void append_sample_value(vb_buffer *out, const avro_sample *sample)
{
    vb_avsc *schema;
    vb_encoded encoded;
    ASSERT_OK(vb_avsc_parse(&schema, double_quoted(sample->writer), (vb_names){0}, &test_error));
    ASSERT_OK(
        vb_avsc_encode(&encoded, schema, double_quoted(sample->value), VB_AVRO_PLAIN, &test_error));
    vb_buffer_append(out, encoded.data, encoded.size);
    vb_free(encoded.data);
    vb_avsc_release(schema);
}

#endif
