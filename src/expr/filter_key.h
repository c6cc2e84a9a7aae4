/* A filter's text and parameters as bytes, to recognise it when it comes again. */
#ifndef VB_EXPR_FILTER_KEY_H
#define VB_EXPR_FILTER_KEY_H

#include <vecberg/filter.h>

#include "base/buffer.h"

/* Empty if it is NULL or has no text. */
vb_status vb_filter_key(vb_bytes *out, vb_arena *arena, const vb_filter *filter, vb_error *error);

#endif
