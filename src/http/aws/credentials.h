/* AWS credentials, found as AWS's own tools find them, at their first use, and renewed before they
 * expire. Any number of threads may use them at once, also after a fork. */
#ifndef VB_HTTP_AWS_CREDENTIALS_H
#define VB_HTTP_AWS_CREDENTIALS_H

#include "http/sigv4.h"

/* Gives properties that hold fresh keys, as a REST catalog vends them. Any thread may call it. */
typedef vb_status (*vb_aws_renew_fn)(vb_pairs *out, vb_arena *arena, void *context,
                                     vb_error *error);

typedef struct vb_aws_options {
    /* `access-key-id`, `secret-access-key`, `session-token`, `session-token-expires-at-ms`,
     * `profile-name`, `role-arn`, `role-session-name` and `region`: after `prefix`, or else after
     * `client.`. */
    vb_pairs properties;
    const char *prefix;    /* such as "s3." or "rest." */
    vb_aws_renew_fn renew; /* optional: for when the keys in `properties` run out */
    void *renew_context;
} vb_aws_options;

typedef struct vb_aws_credentials vb_aws_credentials;

/* Copies `options`, and looks nothing up yet. Released with `arena`. */
vb_status vb_aws_credentials_new(vb_aws_credentials **out, vb_arena *arena,
                                 const vb_aws_options *options, vb_error *error);

/* Keys that are valid now, copied into `arena`. */
vb_status vb_aws_credentials_get(vb_aws_keys *out, vb_arena *arena, vb_aws_credentials *credentials,
                                 vb_error *error);

/* For when a service says that the keys have expired: the next use finds them anew. */
void vb_aws_credentials_forget(vb_aws_credentials *credentials);

/* From the properties, the environment or the profile; else us-east-1. */
vb_status vb_aws_region(const char **out, vb_arena *arena, const vb_aws_options *options,
                        vb_error *error);

/* The address of S3, from the environment or the profile; else NULL. Keys in the properties are not
 * sent where a profile with keys of its own points. */
vb_status vb_aws_s3_endpoint(const char **out, vb_arena *arena, const vb_aws_options *options,
                             vb_error *error);

typedef struct vb_aws_signer {
    vb_aws_credentials *credentials;
    vb_sigv4_scope scope;
} vb_aws_signer;

/* A request's `authorize`, with a vb_aws_signer as its context. */
vb_status vb_aws_authorize(vb_pair_list *headers, vb_arena *arena, const vb_http_request *request,
                           void *signer, vb_error *error);

#endif
