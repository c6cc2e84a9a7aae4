#include "iceberg/spec/snapshot.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/skim.h"

/* One allocation, since a table may have tens of thousands. The summary's settings are followed by
 * the names of manifests, the text, and the strings taken from it. */
typedef struct shared_snapshot {
    vb_snapshot snapshot;
    atomic_size_t references;
    vb_setting settings[];
} shared_snapshot;

/* The members that need memory, as text. */
typedef struct snapshot_parts {
    vb_bytes manifest_list;
    vb_bytes summary;
    vb_bytes manifests;
} snapshot_parts;

static size_t count_entries(vb_bytes *text, vb_skim *skim, bool is_object)
{
    size_t start = skim->position;
    size_t count = 0;
    vb_bytes name = {0};
    while (is_object ? vb_skim_member(skim, &count, &name) : vb_skim_element(skim, &count))
        vb_skim_value(skim);
    *text = vb_bytes_of(skim->text.data + start, skim->position - start);
    return count;
}

static vb_status read_members(vb_snapshot *snapshot, snapshot_parts *parts, vb_error *error)
{
    vb_skim skim = {.text = snapshot->text};
    vb_bytes name = {0};
    for (size_t index = 0; vb_skim_member(&skim, &index, &name);) {
        if (vb_skim_is(name, "snapshot-id"))
            snapshot->id = vb_skim_integer(&skim, VB_NO_SNAPSHOT);
        else if (vb_skim_is(name, "parent-snapshot-id"))
            snapshot->parent_id = vb_skim_integer(&skim, VB_NO_SNAPSHOT);
        else if (vb_skim_is(name, "sequence-number"))
            snapshot->sequence_number = vb_skim_integer(&skim, 0);
        else if (vb_skim_is(name, "timestamp-ms"))
            snapshot->timestamp_ms = vb_skim_integer(&skim, -1);
        else if (vb_skim_is(name, "schema-id"))
            snapshot->schema_id = (int32_t)vb_skim_integer(&skim, -1);
        else if (vb_skim_is(name, "first-row-id"))
            snapshot->first_row_id = vb_skim_integer(&skim, -1);
        else if (vb_skim_is(name, "manifest-list"))
            parts->manifest_list = vb_skim_value(&skim);
        else if (vb_skim_is(name, "summary"))
            snapshot->summary.count = count_entries(&parts->summary, &skim, true);
        else if (vb_skim_is(name, "manifests"))
            snapshot->manifest_count = count_entries(&parts->manifests, &skim, false);
        else if (!vb_skim_is(vb_skim_value(&skim), "null") && vb_skim_is(name, "key-id"))
            snapshot->encrypted = true;
    }
    VB_TRY(vb_skim_finish(&skim, error));
    if (vb_skim_is(parts->manifest_list, "null"))
        parts->manifest_list.size = 0;
    if (snapshot->id == VB_NO_SNAPSHOT || snapshot->timestamp_ms < 0 ||
        (!parts->manifest_list.size && !parts->manifests.size))
        return VB_FAIL(error, VB_CORRUPT,
                       "a snapshot lacks its snapshot-id, timestamp-ms or manifest-list");
    return VB_OK;
}

/* Takes the string from `*room`, which becomes NULL if it is malformed. */
static const char *keep(char **room, vb_bytes value)
{
    const char *kept = *room;
    *room = *room ? vb_skim_unquote(*room, value) : NULL;
    return kept;
}

static bool fill_strings(shared_snapshot *shared, const snapshot_parts *parts)
{
    vb_snapshot *snapshot = &shared->snapshot;
    const char **manifests = (const char **)(shared->settings + snapshot->summary.count);
    char *room = (char *)(manifests + snapshot->manifest_count);
    snapshot->text.data = memcpy(room, snapshot->text.data, snapshot->text.size);
    room += snapshot->text.size;

    vb_skim skim = {.text = parts->summary};
    vb_bytes name = {0};
    for (size_t count = 0; vb_skim_member(&skim, &count, &name);) {
        shared->settings[count - 1].key = keep(&room, vb_bytes_of(name.data - 1, name.size + 2));
        shared->settings[count - 1].value = keep(&room, vb_skim_value(&skim));
    }
    skim = (vb_skim){.text = parts->manifests};
    for (size_t count = 0; vb_skim_element(&skim, &count);)
        manifests[count - 1] = keep(&room, vb_skim_value(&skim));
    if (parts->manifest_list.size)
        snapshot->manifest_list = keep(&room, parts->manifest_list);
    snapshot->summary.items = shared->settings;
    snapshot->manifests = manifests;
    return room != NULL;
}

vb_status vb_snapshot_parse(const vb_snapshot **out, vb_bytes text, vb_error *error)
{
    vb_snapshot snapshot = {.id = VB_NO_SNAPSHOT,
                            .parent_id = VB_NO_SNAPSHOT,
                            .timestamp_ms = -1,
                            .schema_id = -1,
                            .first_row_id = -1,
                            .text = text};
    snapshot_parts parts = {0};
    VB_TRY(read_members(&snapshot, &parts, error));
    snapshot.summary.capacity = snapshot.summary.count;
    shared_snapshot *shared =
        malloc(sizeof *shared + snapshot.summary.count * sizeof(vb_setting) +
               snapshot.manifest_count * sizeof(char *) + text.size + parts.summary.size +
               parts.manifests.size + parts.manifest_list.size + 1);
    VB_TRY_ALLOC(shared, error);
    shared->snapshot = snapshot;
    atomic_init(&shared->references, 1);
    if (!fill_strings(shared, &parts)) {
        free(shared);
        return VB_FAIL(error, VB_CORRUPT, "a string in a snapshot is malformed");
    }
    const char *operation = vb_properties_get(&shared->snapshot.summary, "operation");
    shared->snapshot.operation = operation ? operation : "";
    *out = &shared->snapshot;
    return VB_OK;
}

const vb_snapshot *vb_snapshot_retain(const vb_snapshot *snapshot)
{
    atomic_fetch_add(&((shared_snapshot *)snapshot)->references, 1);
    return snapshot;
}

void vb_snapshot_release(const vb_snapshot *snapshot)
{
    shared_snapshot *shared = (shared_snapshot *)snapshot;
    if (shared && atomic_fetch_sub(&shared->references, 1) == 1)
        free(shared);
}

int64_t vb_snapshot_count(const vb_snapshot *snapshot, const char *key)
{
    int64_t count = -1;
    vb_error ignored;
    if (vb_properties_integer(&count, &snapshot->summary, key, -1, &ignored) != VB_OK)
        return -1;
    return count < 0 ? -1 : count;
}
