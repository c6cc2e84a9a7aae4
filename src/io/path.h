/* How paths relate, going by their text. */
#ifndef VB_IO_PATH_H
#define VB_IO_PATH_H

#include "base/buffer.h"

/* Replaces the contents of `out` with one spelling of `path`, and gives it; NULL if memory has run
 * out. */
const char *vb_path_normalize(vb_buffer *out, const char *path);

/* The same, into `arena`. NULL gives NULL. */
const char *vb_path_normalized(vb_arena *arena, const char *path);

/* A copy with no slash at the end. NULL if memory has run out. */
const char *vb_folder_trimmed(vb_arena *arena, const char *folder);

/* For normalized paths: what follows `folder` and a slash, or NULL if `path` may lie elsewhere. */
const char *vb_path_within(const char *path, const char *folder);

/* Whether a part of a relative path starts with `_` or `.`, other than a partition's folder. */
bool vb_path_is_hidden(const char *relative);

const char *vb_path_name(const char *path);

#endif
