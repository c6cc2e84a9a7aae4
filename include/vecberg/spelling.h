/* "Did you mean", by the rule that the library's own errors use for tables and columns. */
#ifndef VECBERG_SPELLING_H
#define VECBERG_SPELLING_H

#include <vecberg/common.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The item of `known` that `typed` is probably a slip for, or a part of. NULL if none is near. */
VB_API const char *vb_nearest_name(const char *typed, vb_names known);

#ifdef __cplusplus
}
#endif

#endif
