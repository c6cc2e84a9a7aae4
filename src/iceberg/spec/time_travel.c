/* Finds the snapshot that a read asks for by id, by name or by time. */
#include <inttypes.h>

#include "column/calendar.h"
#include "iceberg/spec/metadata.h"

/* Whether a snapshot made after `earlier`, and before `until_ms`, has expired. Each commit takes
 * the next sequence number, so one that is missing tells. */
static bool lacks_sequence_number(const vb_metadata *metadata, const vb_snapshot *earlier,
                                  int64_t until_ms)
{
    int64_t last = metadata->last_sequence_number;
    for (size_t i = 0; i < metadata->snapshot_count; i++) {
        const vb_snapshot *other = metadata->snapshots[i];
        if (other->timestamp_ms >= until_ms && other->sequence_number > earlier->sequence_number)
            last = VB_MIN(last, other->sequence_number - 1);
    }
    int64_t retained = 0;
    for (size_t i = 0; i < metadata->snapshot_count; i++) {
        int64_t number = metadata->snapshots[i]->sequence_number;
        retained += number > earlier->sequence_number && number <= last;
    }
    return retained < last - earlier->sequence_number;
}

/* Whether entries may have been cut from the log after the one at `index`, which is of `snapshot`.
 * Java cuts all that comes before an expired entry, but PyIceberg only the entry itself. */
static bool may_precede_gap(const vb_metadata *metadata, size_t index, const vb_snapshot *snapshot)
{
    if (index + 1 == metadata->snapshot_log.count)
        return snapshot != metadata->current;
    const vb_log_entry *entry = &metadata->snapshot_log.items[index + 1];
    const vb_snapshot *next = vb_metadata_snapshot(metadata, entry->snapshot_id);
    if (!next || next->parent_id == snapshot->id)
        return false;
    if (next == snapshot)
        return true;
    if (snapshot->sequence_number > 0)
        return lacks_sequence_number(metadata, snapshot, entry->timestamp_ms);
    bool is_rollback = vb_metadata_descends(metadata, snapshot, next->id);
    return !is_rollback && !vb_metadata_parent(metadata, next);
}

static void write_time(vb_buffer *out, int64_t time_ms)
{
    int64_t microseconds = 0;
    if (VB_CHECKED_MULTIPLY(&microseconds, time_ms, 1000))
        vb_temporal_write(out, VB_KIND_TIMESTAMPTZ, microseconds);
    else
        vb_buffer_format(out, "%" PRId64 " ms", time_ms);
}

static vb_status refuse_time(const vb_log_entries *log, int64_t time_ms, vb_error *error)
{
    vb_buffer text = {0};
    write_time(&text, time_ms);
    if (log->count == 0) {
        vb_buffer_append_text(&text, ": the table has no history");
    } else if (time_ms < log->items[0].timestamp_ms) {
        vb_buffer_append_text(&text, ": the retained history starts at ");
        write_time(&text, log->items[0].timestamp_ms);
    } else {
        vb_buffer_append_text(&text, ": snapshots from around that time have expired");
    }
    const char *reason = vb_buffer_text(&text);
    vb_error_set(error, VB_NOT_FOUND, "there is no snapshot as of %s", reason ? reason : "then");
    vb_buffer_release(&text);
    return VB_NOT_FOUND;
}

static vb_status find_by_time(const vb_snapshot **out, const vb_metadata *metadata, int64_t time_ms,
                              vb_error *error)
{
    const vb_log_entries *log = &metadata->snapshot_log;
    size_t count = log->count;
    while (count && log->items[count - 1].timestamp_ms > time_ms)
        count--;
    *out = count ? vb_metadata_snapshot(metadata, log->items[count - 1].snapshot_id) : NULL;
    if (!*out || (log->items[count - 1].timestamp_ms < time_ms &&
                  may_precede_gap(metadata, count - 1, *out)))
        return refuse_time(log, time_ms, error);
    return VB_OK;
}

vb_status vb_metadata_resolve(const vb_snapshot **snapshot, const vb_schema **schema,
                              const vb_metadata *metadata, const vb_snapshot_choice *choice,
                              vb_error *error)
{
    if (choice->by_id + choice->by_time + (choice->ref != NULL) > 1)
        return VB_FAIL(error, VB_INVALID_INPUT, "give only one of a snapshot id, a ref and a time");
    *schema = metadata->schema;
    if (choice->by_time) {
        VB_TRY(find_by_time(snapshot, metadata, choice->as_of_ms, error));
    } else if (choice->by_id) {
        *snapshot = vb_metadata_snapshot(metadata, choice->snapshot_id);
        if (!*snapshot)
            return VB_FAIL(error, VB_NOT_FOUND,
                           "there is no snapshot %" PRId64 "; it may have expired",
                           choice->snapshot_id);
    } else {
        const char *name = vb_branch_or_main(choice->ref);
        *snapshot = vb_metadata_head(metadata, name);
        if (!*snapshot && strcmp(name, VB_MAIN_BRANCH) != 0)
            return VB_FAIL(error, VB_NOT_FOUND, "there is no branch or tag \"%s\"", name);
        if (!*snapshot || !vb_metadata_ref(metadata, name)->is_tag)
            return VB_OK;
    }
    const vb_schema *own = vb_metadata_schema(metadata, (*snapshot)->schema_id);
    *schema = own ? own : metadata->schema;
    return VB_OK;
}
