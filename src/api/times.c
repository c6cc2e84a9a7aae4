#include "api/times.h"

#include <errno.h>
#include <stdlib.h>

#include "column/calendar.h"
#include "column/utf8.h"

vb_status vb_parse_time(int64_t *milliseconds, const char *text, vb_error *error)
{
    char *end = NULL;
    errno = 0;
    *milliseconds = strtoll(text, &end, 10);
    if (end != text && !*end && errno == 0)
        return VB_OK;
    int64_t microseconds = 0;
    vb_bytes bytes = vb_bytes_of_text(text);
    const char *reason = vb_temporal_parse(&microseconds, VB_KIND_TIMESTAMPTZ, bytes);
    if (reason)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the time \"%s\" %s; write it as 2026-12-22T09:00Z, or in milliseconds "
                       "since 1970",
                       vb_excerpt_of(bytes).text, reason);
    *milliseconds = microseconds / 1000 - (microseconds % 1000 < 0);
    return VB_OK;
}

vb_status vb_parse_age(int64_t *milliseconds, const char *text, vb_error *error)
{
    static const struct {
        const char *name;
        int64_t milliseconds;
    } units[] = {{"ms", 1},      {"s", 1000},     {"m", 60000},
                 {"h", 3600000}, {"d", 86400000}, {"w", 604800000}};
    size_t digits = strspn(text, "0123456789");
    for (size_t i = 0; digits && i < VB_COUNT(units); i++)
        if (strcmp(text + digits, units[i].name) == 0 &&
            VB_CHECKED_MULTIPLY(milliseconds, strtoll(text, NULL, 10), units[i].milliseconds))
            return VB_OK;
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "\"%s\" is not an age: write a whole number and ms, s, m, h, d or w, as in 30d",
                   vb_excerpt_of(vb_bytes_of_text(text)).text);
}

vb_status vb_parse_cutoff(int64_t *milliseconds, const char *text, int64_t now_ms, vb_error *error)
{
    if (*text && strchr(text + 1, '-'))
        return vb_parse_time(milliseconds, text, error);
    int64_t age_ms = 0;
    VB_TRY(vb_parse_age(&age_ms, text, error));
    *milliseconds = now_ms - age_ms + 1;
    return VB_OK;
}
