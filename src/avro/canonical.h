/* Texts that stand for a schema, whichever way it was written. */
#ifndef VB_AVRO_CANONICAL_H
#define VB_AVRO_CANONICAL_H

#include "avro/schema.h"

enum {
    VB_AVRO_MAX_FORM_SIZE = 2 * VB_AVRO_MAX_SCHEMA_SIZE,
};

/* What a form keeps beyond the specification's Parsing Canonical Form, which is 0. */
typedef enum vb_avro_form {
    VB_AVRO_KEEP_LOGICAL = 1 << 0,
    VB_AVRO_KEEP_DOC = 1 << 1,
    VB_AVRO_KEEP_DEFAULT = 1 << 2,
    VB_AVRO_KEEP_ALIASES = 1 << 3,
    VB_AVRO_KEEP_ORDER = 1 << 4,
    VB_AVRO_KEEP_OTHERS = 1 << 5, /* attributes that the specification does not know */
    VB_AVRO_KEEP_ALL = (1 << 6) - 1,
    /* Apache's Python library leaves a primitive that had attributes as an object, defines a fixed
     * again at each use, keeps the type "error", and keeps a field's stray `size` and its like. */
    VB_AVRO_AS_PYTHON = 1 << 6,
    /* Says where a type has no namespace. Parsed again, it would else get that of its record. */
    VB_AVRO_REREADABLE = 1 << 7,
} vb_avro_form;

/* The result is terminated. */
vb_status vb_avro_canonical(vb_bytes *out, vb_arena *arena, const vb_avro_schema *schema,
                            vb_avro_form form, vb_error *error);

/* Appends compact JSON, with the members of objects in the order of their keys if `sorted`. */
void vb_avro_json_write(vb_buffer *out, const vb_avro_json *json, bool sorted);

/* The specification's 64-bit Rabin fingerprint. */
uint64_t vb_avro_crc64(vb_bytes bytes);

#endif
