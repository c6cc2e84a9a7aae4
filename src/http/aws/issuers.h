/* The services that issue temporary keys. Keys live in `arena`. */
#ifndef VB_HTTP_AWS_ISSUERS_H
#define VB_HTTP_AWS_ISSUERS_H

#include "http/sigv4.h"
#include "http/xml.h"

typedef struct vb_aws_role {
    const char *arn;
    const char *session_name; /* or NULL */
    const char *external_id;  /* or NULL */
    const char *region;       /* of the token service */
} vb_aws_role;

/* Trades `keys` for the role's. */
vb_status vb_aws_assume_role(vb_aws_keys *keys, vb_arena *arena, const vb_aws_role *role,
                             vb_error *error);

vb_status vb_aws_web_identity_keys(vb_aws_keys *out, vb_arena *arena, const vb_aws_role *role,
                                   const char *token_file, vb_error *error);

/* Each leaves `out` alone if the environment has no such source, or turns it off. */
vb_status vb_aws_container_keys(vb_aws_keys *out, vb_arena *arena, vb_error *error);
vb_status vb_aws_instance_keys(vb_aws_keys *out, vb_arena *arena, vb_error *error);

/* Whether a container's token may be sent there: over TLS, or to an agent on this machine. */
bool vb_aws_is_container_address(const char *url);

/* Milliseconds since 1970 of an ISO 8601 time with a zone. Accepts NULL, which is no time. */
bool vb_aws_parse_time(int64_t *out, const char *text);

#endif
