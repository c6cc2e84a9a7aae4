/* Avro schemas and their values. */
#ifndef VECBERG_AVRO_H
#define VECBERG_AVRO_H

#include <stdbool.h>
#include <stdint.h>

#include <vecberg/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A parsed schema, named after the extension of its files. Threads may share it. */
typedef struct vb_avsc vb_avsc;

/* `references` are the texts of schemas whose named types it uses, each after those that it needs.
 * A bad schema is VB_INVALID_INPUT, with the place. */
VB_API vb_status vb_avsc_parse(vb_avsc **out, const char *text, vb_names references,
                               vb_error *error);

/* Accepts NULL. */
VB_API void vb_avsc_release(vb_avsc *schema);

/* As it was given. */
VB_API const char *vb_avsc_text(const vb_avsc *schema);

/* The specification's Parsing Canonical Form, and its CRC-64-AVRO. */
VB_API const char *vb_avsc_canonical(const vb_avsc *schema);
VB_API uint64_t vb_avsc_crc64(const vb_avsc *schema);

/* Its id in the registry that it came from; else 0. */
VB_API int32_t vb_avsc_id(const vb_avsc *schema);

/* A JSON object, freed with vb_free: canonical, length, canonicalizer, and in hexadecimal crc64
 * (as a number is written), md5 and sha256. `canonicalizer` is "spec-1", "python-1" for the form of
 * Apache's Python library, or NULL for the first. */
VB_API vb_status vb_avsc_fingerprints(char **json, const vb_avsc *schema, const char *canonicalizer,
                                      vb_error *error);

/* A JSON array of {path, kind, message}, freed with vb_free: all that keeps `reader` from reading
 * what `writer` may write. It is empty if they are compatible. */
VB_API vb_status vb_avsc_breaks(char **json, const vb_avsc *writer, const vb_avsc *reader,
                                vb_error *error);

/* How values are written as JSON. In each, bytes are a string of the characters U+0000 to U+00FF,
 * and NaN and the infinities are the strings "NaN", "Infinity" and "-Infinity". */
typedef enum vb_avro_dialect {
    /* As people write JSON. A union is its value, and takes the first branch that fits, but text
     * prefers string to bytes, a number double to float, and an integer a branch that does not
     * round it; {"$bytes": "..."} is only ever bytes.
     * Logical types are text, such as "12.50" and "2026-03-01", or else what is stored. */
    VB_AVRO_PLAIN,
    /* The specification's JSON encoding: a union is {"branch": value}, and logical types are what
     * is stored. */
    VB_AVRO_TAGGED,
    /* That of defaults in a schema: plain unions, but logical types are what is stored. */
    VB_AVRO_DEFAULTS,
} vb_avro_dialect;

typedef enum vb_framing {
    VB_FRAMING_NONE,
    VB_FRAMING_CONFLUENT, /* 0, then the schema's id in four bytes; also read: 1, then its GUID */
    VB_FRAMING_SINGLE_OBJECT, /* 0xc3 0x01, then its CRC-64-AVRO */
} vb_framing;

typedef struct vb_encoded {
    uint8_t *data; /* free it with vb_free */
    size_t size;
} vb_encoded;

/* Encodes one value with no framing. An absent field takes its default, and an unknown one is
 * refused. Errors name the place, and never quote a value. */
VB_API vb_status vb_avsc_encode(vb_encoded *out, const vb_avsc *schema, const char *json,
                                vb_avro_dialect dialect, vb_error *error);

typedef enum vb_avro_type {
    VB_AVRO_NULL,
    VB_AVRO_BOOLEAN,
    VB_AVRO_INT,
    VB_AVRO_LONG,
    VB_AVRO_FLOAT,
    VB_AVRO_DOUBLE,
    VB_AVRO_BYTES,
    VB_AVRO_STRING,
    VB_AVRO_FIXED,
    VB_AVRO_ENUM,
    VB_AVRO_RECORD,
    VB_AVRO_ARRAY,
    VB_AVRO_MAP,
    VB_AVRO_UNION,
} vb_avro_type;

/* A decoded value, in the reader's schema. A union is the value of its branch. */
typedef struct vb_datum {
    vb_avro_type type;
    int32_t branch; /* of its union, or -1 */
    size_t count;   /* of bytes, fields, items or a map's entries */
    union {
        int64_t integer;              /* boolean, int, long */
        double real;                  /* float, double */
        const char *bytes;            /* bytes, string, fixed, an enum's symbol; not terminated */
        const struct vb_datum *items; /* a map has each key, and then its value */
    };
    const struct vb_avro_schema *schema; /* for the functions below */
} vb_datum;

VB_API const char *vb_datum_field_name(const vb_datum *record, size_t index);

/* As schemas spell it, or NULL. The datum holds what is stored. `scale` is set for a decimal. */
VB_API const char *vb_datum_logical_type(int32_t *scale, const vb_datum *datum);

/* Free it with vb_free. */
VB_API vb_status vb_datum_json(char **json, const vb_datum *datum, vb_avro_dialect dialect,
                               vb_error *error);

/* One encoded value, without its frame. */
typedef struct vb_message {
    vb_avsc *writer;
    const void *data;
    size_t size;
    vb_framing framing; /* that it came in: in Confluent's, "bytes" has no length before it */
} vb_message;

/* Reads what other schemas wrote as `reader` sees it. It is for one thread at a time. */
typedef struct vb_avro_decoder vb_avro_decoder;

/* With no `reader`, each message is read as its writer sees it. */
VB_API vb_status vb_avro_decoder_new(vb_avro_decoder **out, vb_avsc *reader, vb_error *error);

/* Accepts NULL. */
VB_API void vb_avro_decoder_free(vb_avro_decoder *decoder);

/* The value borrows from the message's bytes, and holds until the next call. Bytes that are not
 * exactly one value are VB_CORRUPT; a value that the reader cannot take is VB_INVALID_INPUT. */
VB_API vb_status vb_avro_decoder_read(const vb_datum **out, vb_avro_decoder *decoder,
                                      const vb_message *message, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
