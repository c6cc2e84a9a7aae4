/* A parsed schema that can be shared, and the keys under which a registry finds it. */
#ifndef VB_REGISTRY_AVSC_H
#define VB_REGISTRY_AVSC_H

#include <jansson.h>

#include "avro/canonical.h"
#include "base/shared.h"

struct vb_avsc {
    vb_shared shared;
    const char *text;
    const vb_avro_schema *root;
    vb_bytes canonical;
    uint64_t crc64;
    int32_t id;
};

vb_status vb_avsc_new(vb_avsc **out, const char *text, vb_names references, vb_error *error);

/* Finds the registered version that a reference names, with Confluent's members, in `arena`. */
typedef struct vb_version_source {
    vb_status (*find)(json_t **out, vb_arena *arena, void *context, const char *subject,
                      int64_t version, vb_error *error);
    void *context;
} vb_version_source;

enum {
    VB_MAX_REFERENCES = 200, /* direct or not */
};

/* Parses an object with Confluent's members: schema, schemaType, references and id. One reference
 * to the result belongs to `arena`. */
vb_status vb_avsc_load(vb_avsc **out, vb_arena *arena, const json_t *entry,
                       vb_version_source source, vb_error *error);

typedef struct vb_canonicalizer {
    const char *name; /* with its version: what it writes never changes */
    vb_avro_form form;
} vb_canonicalizer;

enum {
    VB_CANONICALIZER_COUNT = 2,
};

/* The specification's comes first. */
extern const vb_canonicalizer vb_canonicalizers[VB_CANONICALIZER_COUNT];

/* NULL names the first. */
vb_status vb_canonicalizer_find(const vb_canonicalizer **out, const char *name, vb_error *error);

/* A canonical form and its digests, in hexadecimal. */
typedef struct vb_schema_keys {
    const char *canonical;
    const char *crc64;
    const char *md5;
    const char *sha256;
} vb_schema_keys;

vb_status vb_keys_of_text(vb_schema_keys *out, vb_arena *arena, const char *canonical,
                          vb_error *error);
vb_status vb_keys_of_schema(vb_schema_keys *out, vb_arena *arena, const vb_avsc *schema,
                            const vb_canonicalizer *canonicalizer, vb_error *error);

/* A text that stands alone: the schema with all its attributes, and its references written in. */
vb_status vb_avsc_whole(const char **out, vb_arena *arena, const vb_avsc *schema, vb_error *error);

/* A digest of the canonical form with its logical types: writers that share it decode alike. */
vb_status vb_avsc_meaning(const char **out, vb_arena *arena, const vb_avsc *schema,
                          vb_error *error);

#endif
