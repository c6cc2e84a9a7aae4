/* Which paths belong to a table, going by their text. */
#ifndef VB_ICEBERG_MAINTAIN_FOLDERS_H
#define VB_ICEBERG_MAINTAIN_FOLDERS_H

#include "base/buffer.h"

/* Replaces the contents of `out` with one spelling of `path`, and gives it; NULL if memory has run
 * out. */
const char *vb_path_normalize(vb_buffer *out, const char *path);

/* For normalized paths: what follows `folder` and a slash, or NULL if `path` may lie elsewhere. */
const char *vb_path_within(const char *path, const char *folder);

/* Whether a part of a relative path starts with `_` or `.`, other than a partition's folder. */
bool vb_path_is_hidden(const char *relative);

const char *vb_path_name(const char *path);

#endif
