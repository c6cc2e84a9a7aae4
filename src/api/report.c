#include "api/report.h"

#include <inttypes.h>

#include "column/calendar.h"
#include "iceberg/spec/snapshot.h"

json_t *vb_report_snapshot_id(int64_t id)
{
    return id == VB_NO_SNAPSHOT ? json_null() : json_sprintf("%" PRId64, id);
}

json_t *vb_report_count(int64_t count)
{
    return count < 0 ? json_null() : json_integer(count);
}

json_t *vb_report_time(int64_t milliseconds)
{
    int64_t microseconds = 0;
    if (__builtin_mul_overflow(milliseconds, 1000, &microseconds))
        return json_null();
    vb_buffer text = {0};
    vb_temporal_write(&text, VB_KIND_TIMESTAMPTZ, microseconds);
    return vb_report_text(&text);
}

json_t *vb_report_properties(const vb_properties *properties)
{
    vb_arena arena = {0};
    vb_error ignored;
    json_t *object = NULL;
    bool made = vb_properties_to_json(&object, &arena, properties, &ignored) == VB_OK;
    object = made ? json_incref(object) : NULL;
    vb_arena_release(&arena);
    return object;
}

json_t *vb_report_text(vb_buffer *text)
{
    json_t *string = json_string(vb_buffer_text(text));
    vb_buffer_release(text);
    return string;
}

vb_status vb_report_deliver(char **out, json_t *report, vb_error *error)
{
    vb_buffer text = {0};
    *out = NULL;
    VB_TRY_ALLOC(report, error);
    vb_json_write(&text, report);
    json_decref(report);
    if (!vb_buffer_text(&text)) {
        vb_buffer_release(&text);
        return VB_FAIL_MEMORY(error);
    }
    *out = (char *)text.data;
    return VB_OK;
}

vb_commit_result vb_report_upkeep(const vb_commit_outcome *outcome)
{
    return (vb_commit_result){.snapshot_id =
                                  outcome->snapshot_id == VB_NO_SNAPSHOT ? 0 : outcome->snapshot_id,
                              .retries = outcome->retries};
}
