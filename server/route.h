/* Which handler answers a request. An API is one table of routes, and one line in route.c. */
#ifndef SERVER_ROUTE_H
#define SERVER_ROUTE_H

#include "request.h"

typedef enum server_admission {
    SERVER_WORK,    /* needs a token, and waits for its turn */
    SERVER_WATCHER, /* needs a token, and is answered also under overload */
    SERVER_PUBLIC,
} server_admission;

/* A handler sets the reply, or fails and leaves the error to its API. */
typedef struct server_route {
    const char *method;
    const char *path; /* as in "/subjects/{subject}/versions" */
    vb_status (*handle)(server_request *request, vb_error *error);
    server_admission admission;
} server_route;

typedef struct server_api {
    const server_route *routes; /* ends with a zeroed one */
    const char *content_type;
    /* The body that tells of a failure; it may change `reply.status`, which has been set. */
    json_t *(*explain)(server_request *request, const vb_error *error, json_t *message);
} server_api;

extern const server_api server_tables_api, server_status_api, server_assets_api,
    server_registry_api;

/* Fills that API's table with the routes that the library answers. */
void server_list_registry_routes(void);

/* Decodes the target and the query, and sets `route`. It sets `api` if the path is known. */
vb_status server_route_request(server_request *request, const char *target, vb_error *error);

/* Replaces the reply with one that tells of `error`. */
void server_explain(server_request *request, const vb_error *error);

/* {"error": {"status": 404, "code": "no_such_table", "message": "..."}}, for the APIs that are
 * Vecberg's own. */
json_t *server_explain_plainly(server_request *request, const vb_error *error, json_t *message);

#endif
