/* The functions from a column's value to a partition's value. */
#ifndef VB_ICEBERG_SPEC_TRANSFORM_H
#define VB_ICEBERG_SPEC_TRANSFORM_H

#include "column/value.h"

typedef enum vb_transform_kind {
    VB_TRANSFORM_IDENTITY,
    VB_TRANSFORM_BUCKET,
    VB_TRANSFORM_TRUNCATE,
    VB_TRANSFORM_YEAR,
    VB_TRANSFORM_MONTH,
    VB_TRANSFORM_DAY,
    VB_TRANSFORM_HOUR,
    VB_TRANSFORM_VOID,
    VB_TRANSFORM_UNKNOWN, /* readers do not prune by it, and writers refuse it */
} vb_transform_kind;

typedef struct vb_transform {
    vb_transform_kind kind;
    int32_t width;    /* the number of buckets, or what is truncated to */
    const char *text; /* as metadata spells it: `day`, `bucket[16]` */
} vb_transform;

/* Reads the spelling of metadata, which it borrows. */
vb_transform vb_transform_parse(const char *text);

/* Whether it is defined on the type of `source`. */
bool vb_transform_accepts(vb_transform transform, const vb_field *source);

/* An optional field of the result's type, with no name or id. A day is a date. */
vb_field vb_transform_result(vb_transform transform, const vb_field *source);

/* For a transform that accepts `source`. Null gives null. The result may borrow from `value`. */
vb_value vb_transform_apply(vb_transform transform, const vb_field *source, vb_value value);

/* The first `length` characters of a string, or bytes of anything else. */
vb_bytes vb_truncate_bytes(vb_kind kind, vb_bytes bytes, size_t length);

/* Whether a <= b implies transform(a) <= transform(b). */
bool vb_transform_keeps_order(vb_transform transform);

/* Appends a result as people read it: `2026-03` for a month, `null` for null. */
void vb_transform_write(vb_buffer *out, vb_transform transform, const vb_field *result,
                        vb_value value);

#endif
