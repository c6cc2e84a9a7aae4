/* The order in which sources of credentials are tried. Results live in `arena`. */
#ifndef VB_HTTP_AWS_CHAIN_H
#define VB_HTTP_AWS_CHAIN_H

#include "http/aws/credentials.h"

/* The keys of the first source that has any, traded for those of the role if one is set. */
vb_status vb_aws_find_keys(vb_aws_keys *out, vb_arena *arena, const vb_aws_options *options,
                           vb_error *error);

/* The property `name`, after the prefix or after `client.`; NULL if it is unset or empty. */
const char *vb_aws_property(const vb_aws_options *options, const char *name);

#endif
