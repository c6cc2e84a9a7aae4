/* Every store behind one vb_io, which picks by a path's scheme: local files, or S3. */
#ifndef VB_IO_STORE_H
#define VB_IO_STORE_H

#include "http/aws/credentials.h"
#include "io/io.h"

/* Takes PyIceberg's `s3.*` and `client.*` keys, and copies them. `renew` is optional: it is asked
 * for new properties when the keys in these run out. Nothing is read or checked until a path needs
 * it. The store is released with `arena`, after all its files are closed. */
vb_status vb_store_new(vb_io **out, vb_arena *arena, vb_pairs properties, vb_aws_renew_fn renew,
                       void *renew_context, vb_error *error);

#endif
