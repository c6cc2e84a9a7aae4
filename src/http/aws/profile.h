/* The profiles in AWS's shared `config` and `credentials` files, and its environment. */
#ifndef VB_HTTP_AWS_PROFILE_H
#define VB_HTTP_AWS_PROFILE_H

#include "base/pairs.h"

/* The settings of a profile; none if it, or the files, do not exist. */
vb_status vb_aws_profile_read(vb_pairs *out, vb_arena *arena, const char *name, vb_error *error);

/* The text of a small local file, such as a token, without the line end. */
vb_status vb_aws_read_text(char **out, vb_arena *arena, const char *path, vb_error *error);

/* NULL if the variable is unset or empty. */
const char *vb_aws_environment(const char *name);

/* The address of `service`, such as "S3", if the environment gives one; else NULL. */
const char *vb_aws_environment_endpoint(const char *service);

/* Whether the text is safe to put in the name of a host, as a region. */
bool vb_aws_is_region(const char *text);

/* The domain of the services in a region. */
const char *vb_aws_domain(const char *region);

#endif
