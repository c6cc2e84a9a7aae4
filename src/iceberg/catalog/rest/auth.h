/* How requests to a REST catalog prove who sends them: a bearer token, a password, OAuth2 client
 * credentials, and SigV4 on top of any of these. For any number of threads, also after a fork. */
#ifndef VB_ICEBERG_CATALOG_REST_AUTH_H
#define VB_ICEBERG_CATALOG_REST_AUTH_H

#include "http/client.h"
#include "iceberg/spec/properties.h"

typedef struct vb_rest_auth vb_rest_auth;

/* Reads PyIceberg's keys. `base_url` ends in `/v1`. Borrows its arguments, and is released with
 * `arena`. */
vb_status vb_rest_auth_new(vb_rest_auth **out, vb_arena *arena, vb_http_client *client,
                           const char *base_url, const vb_properties *properties, vb_error *error);

/* A request's `authorize`, with a vb_rest_auth as its context. */
vb_status vb_rest_authorize(vb_pair_list *headers, vb_arena *arena, const vb_http_request *request,
                            void *context, vb_error *error);

/* For when the server has turned a request away. False if asking again would send the same. */
bool vb_rest_auth_forget(vb_rest_auth *auth);

#endif
