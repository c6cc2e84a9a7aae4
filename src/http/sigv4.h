/* AWS Signature Version 4. libcurl's own signs some paths and queries wrongly. */
#ifndef VB_HTTP_SIGV4_H
#define VB_HTTP_SIGV4_H

#include "http/client.h"

typedef struct vb_aws_keys {
    const char *id;
    const char *secret;
    const char *token;  /* or NULL */
    int64_t expires_ms; /* 0: never, or unknown */
} vb_aws_keys;

typedef struct vb_sigv4_scope {
    const char *region;
    const char *service;
} vb_sigv4_scope;

/* Signs the request and all of `headers`, and adds to them. The URL is escaped as by http/url.h. An
 * Authorization header that is there already becomes Original-Authorization, as Iceberg's REST
 * catalogs expect. */
vb_status vb_sigv4_sign(vb_pair_list *headers, vb_arena *arena, const vb_http_request *request,
                        const vb_aws_keys *keys, vb_sigv4_scope scope, int64_t now_ms,
                        vb_error *error);

#endif
