/* A configured connection to an Iceberg REST service, for any number of threads. */
#ifndef VB_ICEBERG_CATALOG_REST_SERVICE_H
#define VB_ICEBERG_CATALOG_REST_SERVICE_H

#include "iceberg/catalog/rest/auth.h"

enum {
    VB_REST_BAD_REQUEST = 400,
    VB_REST_FORBIDDEN = 403,
    VB_REST_NOT_FOUND = 404,
    VB_REST_UNSUPPORTED = 406,
    VB_REST_CONFLICT = 409,
    VB_REST_NOT_IMPLEMENTED = 501,
};

typedef struct vb_rest_service {
    vb_http_client *client;
    vb_rest_auth *auth;
    vb_pairs headers;
    const char *url;       /* of its resources, with the prefix */
    const char *separator; /* of a namespace's levels, escaped */
} vb_rest_service;

/* Asks the service for its configuration, and merges that into `properties`. */
vb_status vb_rest_service_open(vb_rest_service *out, vb_arena *arena, vb_properties *properties,
                               vb_error *error);

/* Appends a dotted namespace as a path or a query holds it. */
void vb_rest_write_namespace(vb_buffer *out, const vb_rest_service *service, vb_bytes space);

/* `/namespaces/<space>/<collection>`, then `/<table>` unless that is NULL. NULL if memory has run
 * out, which a call with that path then reports. */
const char *vb_rest_path(vb_arena *arena, const vb_rest_service *service, const char *space,
                         const char *collection, const char *table);

typedef struct vb_rest_call {
    const char *method;
    const char *path;   /* escaped, with any query */
    const json_t *body; /* or NULL */
    const char *token; /* a table's own, which is tried before the catalog's credentials; or NULL */
} vb_rest_call;

/* Any reply but a success is a failure in the server's words, with its status in `out`, which is 0
 * if there was none. A call other than GET is sent at most once, and is VB_COMMIT_UNKNOWN if the
 * server may have acted on it. */
vb_status vb_rest_send(vb_http_response *out, vb_arena *arena, const vb_rest_service *service,
                       vb_rest_call call, vb_error *error);

/* A reply may hold secrets, so the error for one that is not JSON quotes nothing of it. */
vb_status vb_rest_parse(json_t **out, vb_arena *arena, vb_bytes text, vb_error *error);

#endif
