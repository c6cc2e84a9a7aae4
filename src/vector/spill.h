#ifndef VB_VECTOR_SPILL_H
#define VB_VECTOR_SPILL_H

#include "ann/algorithm.h"

/* A nameless temporary file, made at the first write and gone with `arena` or with the process. */
vb_status vb_spill_new(vb_ann_spill *out, vb_arena *arena, vb_error *error);

#endif
