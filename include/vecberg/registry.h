/* A registry of Avro schemas: Vecberg's own store, or any server that speaks Confluent's API.
 * Several threads may use one at once. Reports are JSON, to be freed with vb_free.
 *
 * VB_NOT_FOUND means that the registry itself said it has no such thing. A registry that cannot be
 * reached, or that turns the caller away, is VB_IO: trying again may succeed. */
#ifndef VECBERG_REGISTRY_H
#define VECBERG_REGISTRY_H

#include <vecberg/avro.h>
#include <vecberg/catalog.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vb_registry vb_registry;

typedef struct vb_registry_options {
    /* A SQLite file, a postgresql:// address, or an http(s):// URL, which may hold a user and a
     * password. NULL: registry.db in the warehouse of `catalog`, which must be local. */
    const char *address;
    vb_catalog_options catalog;
    const char *token;  /* a bearer token for a URL */
    const char *client; /* names this producer or consumer in logs and metrics */
} vb_registry_options;

/* Nothing is touched until it is used, and a store is made by its first write. `options` may be
 * NULL. */
VB_API vb_status vb_registry_open(vb_registry **out, const vb_registry_options *options,
                                  vb_error *error);

/* Its schemas stay usable until they are released themselves. Accepts NULL. */
VB_API void vb_registry_close(vb_registry *registry);

/* False if it is reached by URL. */
VB_API bool vb_registry_is_store(const vb_registry *registry);

/* A registered schema whose named types another uses. */
typedef struct vb_schema_reference {
    const char *name; /* the full name of its type */
    const char *subject;
    int32_t version;
} vb_schema_reference;

typedef struct vb_proposal {
    const char *subject;
    const char *schema; /* its text */
    const vb_schema_reference *references;
    size_t reference_count;
    const char *note;             /* why it changed, or NULL */
    const char *business_version; /* or NULL */
} vb_proposal;

/* Runs the gate and stores nothing. The report has verdict ("same_canonical_form", "compatible" or
 * "incompatible"), changes, breaks [{path, kind, message, reader, writer}] and broken_consumers. */
VB_API vb_status vb_registry_check(char **json, vb_registry *registry, const vb_proposal *proposal,
                                   vb_error *error);

/* Adds a version, unless the subject has this schema already. The report has id, guid, subject,
 * version and report. One that fails the gate is VB_CONFLICT. */
VB_API vb_status vb_registry_register(char **json, vb_registry *registry,
                                      const vb_proposal *proposal, vb_error *error);

/* Records the schema with which `consumer` reads the subject, replacing its earlier one. From then
 * on the gate refuses what it could not read. VB_CONFLICT if it cannot read the latest version, and
 * VB_UNSUPPORTED if the registry is not Vecberg's. */
VB_API vb_status vb_registry_set_consumer(char **json, vb_registry *registry, const char *consumer,
                                          const vb_proposal *reader, vb_error *error);

/* What a client knows of a schema. It needs one digest, in hexadecimal; the rest may be zero. */
typedef struct vb_negotiation {
    const char *crc64;
    const char *md5;
    const char *sha256;
    uint64_t length;           /* of the canonical form */
    const char *canonical;     /* the form itself, which can stand for all of the above */
    const char *canonicalizer; /* that made it */
} vb_negotiation;

/* The report has outcome ("hit", "miss", "ambiguous" or "conflict"), ids, and for a hit id. */
VB_API vb_status vb_registry_negotiate(char **json, vb_registry *registry,
                                       const vb_negotiation *known, vb_error *error);

/* Release each with vb_avsc_release. A `version` of 0 is the latest. Ids and fingerprints are
 * cached. A fingerprint that is ambiguous or in conflict is VB_CONFLICT. */
VB_API vb_status vb_registry_schema_of_id(vb_avsc **out, vb_registry *registry, int32_t id,
                                          vb_error *error);
VB_API vb_status vb_registry_schema_of_crc64(vb_avsc **out, vb_registry *registry, uint64_t crc64,
                                             vb_error *error);
VB_API vb_status vb_registry_schema_of_subject(vb_avsc **out, vb_registry *registry,
                                               const char *subject, int32_t version,
                                               vb_error *error);

/* Takes the frame off a message and finds its writer, as the functions above do. `out` borrows from
 * `data`; release its writer. Bytes in no known framing are VB_CORRUPT. */
VB_API vb_status vb_registry_unframe(vb_message *out, vb_registry *registry, const void *data,
                                     size_t size, vb_error *error);

/* As vb_avsc_encode, in a frame. Confluent's needs a schema that came from this registry, and the
 * single-object one a fingerprint that is a hit for it. */
VB_API vb_status vb_registry_encode(vb_encoded *out, vb_registry *registry, const vb_avsc *schema,
                                    const char *json, vb_avro_dialect dialect, vb_framing framing,
                                    vb_error *error);

/* ---- The whole REST API, as docs/registry.md lists it, for a store as for a URL ---- */

typedef struct vb_registry_request {
    const char *method;
    const char *route;   /* as in "/subjects/{subject}/versions" */
    vb_pairs parameters; /* those of the route, and the query; not escaped */
    const char *body;    /* JSON, or NULL */
    /* For a server, which asks its store on behalf of others. */
    const char *client;
    /* Whether they may read, or write, a subject; a NULL subject is the registry's own settings.
     * What they may not read is left out of lists. NULL allows all. */
    bool (*allows)(void *context, const char *subject, bool write);
    void *context;
} vb_registry_request;

/* On failure, `code` is Confluent's error code, which starts with the HTTP status; it may be NULL.
 */
VB_API vb_status vb_registry_call(char **json, int *code, vb_registry *registry,
                                  const vb_registry_request *request, vb_error *error);

/* Sets the method and the route of one of those that a store answers. False past the last. */
VB_API bool vb_registry_route(vb_registry_request *out, size_t index);

#ifdef __cplusplus
}
#endif

#endif
