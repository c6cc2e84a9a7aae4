/* Asks a registry, be it a store or a URL. */
#ifndef VB_REGISTRY_CLIENT_H
#define VB_REGISTRY_CLIENT_H

#include "base/pairs.h"
#include "http/client.h"
#include "registry/cache.h"
#include "registry/store.h"

struct vb_registry {
    vb_arena arena;
    const char *client;
    vb_registry_store store; /* unused with a URL */
    const char *url;         /* with no slash at its end, or NULL */
    const char *authorization;
    vb_http_client *http;
    vb_schema_cache cache;
    /* Fingerprints that were checked before this may have been changed by a write of our own. */
    atomic_int_least64_t written_ns;
    atomic_size_t canonicalizer; /* the active one, as last heard */
};

typedef struct vb_registry_answer {
    json_t *json;     /* owned by the arena */
    const char *text; /* if it is a schema as it stands */
    int code;         /* of a failure; VB_CODE_NO_ROUTE if the server lacks the route */
} vb_registry_answer;

vb_status vb_registry_ask(vb_registry_answer *out, vb_arena *arena, vb_registry *registry,
                          const vb_registry_request *request, vb_error *error);

/* The same, with a body that may be NULL. */
vb_status vb_registry_send(vb_registry_answer *out, vb_arena *arena, vb_registry *registry,
                           const char *method, const char *route, vb_pairs parameters,
                           const json_t *body, vb_error *error);

/* Parses an entry that the registry gave. One reference to the result belongs to `arena`. */
vb_status vb_registry_parse(vb_avsc **out, vb_arena *arena, vb_registry *registry,
                            const json_t *entry, vb_error *error);

/* The same for the one at a route, without the cache. */
vb_status vb_registry_fetch(vb_avsc **out, vb_arena *arena, vb_registry *registry,
                            const char *route, vb_pairs parameters, vb_error *error);

/* As vb_registry_schema_of_id, for the frame of an id or of a GUID. */
vb_status vb_registry_schema_of_frame(vb_avsc **out, vb_registry *registry, vb_frame frame,
                                      vb_error *error);

/* Negotiates. A registry that knows no fingerprints is searched through. */
vb_status vb_registry_find_keys(json_t **out, vb_arena *arena, vb_registry *registry,
                                const json_t *known, vb_error *error);

/* The fingerprint under which messages of `schema` will be decoded rightly. */
vb_status vb_registry_safe_crc64(uint64_t *out, vb_arena *arena, vb_registry *registry,
                                 const vb_avsc *schema, vb_error *error);

#endif
