/* How a snapshot names its index. */
#ifndef VB_VECTOR_BINDING_H
#define VB_VECTOR_BINDING_H

#include "iceberg/spec/metadata.h"

/* The version in the snapshot's own summary, or 0. */
int64_t vb_binding_version(const vb_snapshot *snapshot);

#endif
