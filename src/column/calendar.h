/* Dates and times as ISO 8601 text: the part of literal.h that knows the calendar. */
#ifndef VB_COLUMN_CALENDAR_H
#define VB_COLUMN_CALENDAR_H

#include "column/value.h"

static inline bool vb_kind_is_temporal(vb_kind kind)
{
    return kind >= VB_KIND_DATE && kind <= VB_KIND_TIMESTAMPTZ_NS;
}

static inline bool vb_kind_has_zone(vb_kind kind)
{
    return kind == VB_KIND_TIMESTAMPTZ || kind == VB_KIND_TIMESTAMPTZ_NS;
}

/* How many nanoseconds one unit of a temporal kind lasts. */
int64_t vb_temporal_unit(vb_kind kind);

/* Each is NULL, or why there is no such value, as the end of a sentence about it. */
const char *vb_temporal_from_nanoseconds(int64_t *out, vb_kind kind, vb_int128 nanoseconds);
const char *vb_temporal_parse(int64_t *out, vb_kind kind, vb_bytes text);

void vb_temporal_write(vb_buffer *out, vb_kind kind, int64_t value);

#endif
