/* Amazon S3, and the stores that speak its protocol. */
#ifndef VB_IO_S3_S3_H
#define VB_IO_S3_S3_H

#include "http/aws/credentials.h"
#include "io/io.h"

/* What follows `s3://`, `s3a://` or `s3n://`; NULL for another scheme. */
const char *vb_s3_path(const char *location);

/* Checks the settings, and sends nothing. Released with `arena`. */
vb_status vb_s3_new(vb_io **out, vb_arena *arena, const vb_aws_options *options, vb_error *error);

#endif
