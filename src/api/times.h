/* The times and ages that callers write. */
#ifndef VB_API_TIMES_H
#define VB_API_TIMES_H

#include <stdint.h>

#include "base/error.h"

/* ISO 8601 with a zone, or milliseconds since 1970. */
vb_status vb_parse_time(int64_t *milliseconds, const char *text, vb_error *error);

/* A whole number and a unit: `30d`. */
vb_status vb_parse_age(int64_t *milliseconds, const char *text, vb_error *error);

/* The first millisecond that is not older than an age, or than a time in ISO 8601. */
vb_status vb_parse_cutoff(int64_t *milliseconds, const char *text, int64_t now_ms, vb_error *error);

#endif
