#include "iceberg/commit/summary.h"

#define ENGINE_KEY "engine-name"
#define ENGINE_NAME "vecberg"

static const struct measure_keys {
    const char *added;
    const char *removed;
    const char *total;
} KEYS[VB_MEASURE_COUNT] = {
    [VB_MEASURE_DATA_FILES] = {"added-data-files", "deleted-data-files", "total-data-files"},
    [VB_MEASURE_DELETE_FILES] = {"added-delete-files", "removed-delete-files",
                                 "total-delete-files"},
    [VB_MEASURE_RECORDS] = {"added-records", "deleted-records", "total-records"},
    [VB_MEASURE_BYTES] = {"added-files-size", "removed-files-size", "total-files-size"},
    [VB_MEASURE_POSITION_DELETES] = {"added-position-deletes", "removed-position-deletes",
                                     "total-position-deletes"},
    [VB_MEASURE_EQUALITY_DELETES] = {"added-equality-deletes", "removed-equality-deletes",
                                     "total-equality-deletes"},
    [VB_MEASURE_POSITION_DELETE_FILES] = {"added-position-delete-files",
                                          "removed-position-delete-files", NULL},
    [VB_MEASURE_EQUALITY_DELETE_FILES] = {"added-equality-delete-files",
                                          "removed-equality-delete-files", NULL},
    [VB_MEASURE_DELETION_VECTORS] = {"added-dvs", "removed-dvs", NULL},
};

/* Counts come from files, so they may be anything; a sum that does not fit wraps. */
static void increase(int64_t *sum, int64_t amount)
{
    (void)VB_CHECKED_ADD(sum, *sum, amount);
}

static void measure(vb_measures *sums, const vb_data_file *file)
{
    bool is_vector = file->format == VB_FILE_PUFFIN;
    increase(&sums->of[VB_MEASURE_BYTES], is_vector ? file->content_size : file->size);
    sums->of[file->content == VB_CONTENT_DATA ? VB_MEASURE_DATA_FILES : VB_MEASURE_DELETE_FILES]++;
    switch (file->content) {
    case VB_CONTENT_DATA:
        increase(&sums->of[VB_MEASURE_RECORDS], file->record_count);
        break;
    case VB_CONTENT_POSITION_DELETES:
        increase(&sums->of[VB_MEASURE_POSITION_DELETES], file->record_count);
        sums->of[is_vector ? VB_MEASURE_DELETION_VECTORS : VB_MEASURE_POSITION_DELETE_FILES]++;
        break;
    case VB_CONTENT_EQUALITY_DELETES:
        increase(&sums->of[VB_MEASURE_EQUALITY_DELETES], file->record_count);
        sums->of[VB_MEASURE_EQUALITY_DELETE_FILES]++;
        break;
    }
}

vb_status vb_change_tally_add(vb_change_tally *tally, vb_measures *side, const vb_attempt *attempt,
                              const vb_data_file *file, vb_error *error)
{
    measure(side, file);
    const vb_partition_spec *spec = vb_metadata_spec(attempt->metadata, file->spec_id);
    vb_buffer key = {0};
    if (spec)
        vb_partition_write_key(&key, spec, file->partition);
    bool noted =
        !key.failed && vb_map_entry_for(&tally->partitions, attempt->arena, vb_buffer_view(&key));
    vb_buffer_release(&key);
    VB_TRY_ALLOC(noted, error);
    return VB_OK;
}

static bool is_reserved(const char *key)
{
    for (size_t i = 0; i < VB_MEASURE_COUNT; i++) {
        if (strcmp(key, KEYS[i].added) == 0 || strcmp(key, KEYS[i].removed) == 0 ||
            (KEYS[i].total && strcmp(key, KEYS[i].total) == 0))
            return true;
    }
    return strcmp(key, "operation") == 0 || strcmp(key, ENGINE_KEY) == 0;
}

vb_status vb_summary_check(const vb_properties *summary, vb_error *error)
{
    for (size_t i = 0; i < summary->count; i++) {
        if (is_reserved(summary->items[i].key))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "the snapshot property \"%s\" is set by the commit itself",
                           summary->items[i].key);
    }
    return VB_OK;
}

static const char *operation_of(const vb_change *change, const vb_change_tally *tally)
{
    if (change->is_replace)
        return "replace";
    if (!change->removed.count && !tally->added.of[VB_MEASURE_DELETE_FILES])
        return "append";
    return tally->added.of[VB_MEASURE_DATA_FILES] ? "overwrite" : "delete";
}

/* Turns the parent's totals into the snapshot's. False if one is missing or cannot be right. */
static bool apply_tally(vb_measures *totals, const vb_change_tally *tally)
{
    for (size_t i = 0; i < VB_MEASURE_COUNT && KEYS[i].total; i++) {
        int64_t *total = &totals->of[i];
        if (*total < 0 || !VB_CHECKED_ADD(total, *total, tally->added.of[i]) ||
            !VB_CHECKED_SUBTRACT(total, *total, tally->removed.of[i]) || *total < 0)
            return false;
    }
    return true;
}

static vb_status measure_entry(void *sums, const vb_manifest_entry *entry, vb_error *error)
{
    (void)error;
    measure(sums, &entry->file);
    return VB_OK;
}

static vb_status find_totals(vb_measures *out, const vb_attempt *attempt,
                             const vb_change_tally *tally, vb_error *error)
{
    *out = (vb_measures){0};
    for (size_t i = 0; attempt->parent && i < VB_MEASURE_COUNT && KEYS[i].total; i++)
        out->of[i] = vb_snapshot_count(attempt->parent, KEYS[i].total);
    if (apply_tally(out, tally))
        return VB_OK;

    *out = (vb_measures){0};
    vb_manifests manifests = {0};
    VB_TRY(vb_snapshot_manifests(&manifests, attempt->arena, attempt->io, attempt->parent, error));
    const vb_manifest_read_options options = {.live_only = true, .select_metrics = true};
    for (size_t i = 0; i < manifests.count; i++)
        VB_TRY(vb_manifest_visit(attempt->io, &manifests.items[i], &options, measure_entry, out,
                                 error));
    if (!apply_tally(out, tally))
        return VB_FAIL(error, VB_CORRUPT, "the sizes of the table's files do not add up");
    return VB_OK;
}

static vb_status set_unless_zero(vb_properties *out, vb_arena *arena, const char *key,
                                 int64_t count, vb_error *error)
{
    return count ? vb_properties_set_integer(out, arena, key, count, error) : VB_OK;
}

const vb_properties *vb_carried_summary(const vb_metadata *metadata, const vb_snapshot *snapshot)
{
    for (; snapshot; snapshot = vb_metadata_parent(metadata, snapshot)) {
        const char *engine = vb_properties_get(&snapshot->summary, ENGINE_KEY);
        if (engine && strcmp(engine, ENGINE_NAME) == 0)
            return &snapshot->summary;
    }
    return NULL;
}

static vb_status carry_forward(vb_properties *out, const vb_attempt *attempt, vb_error *error)
{
    const vb_properties *earlier = vb_carried_summary(attempt->metadata, attempt->parent);
    for (size_t i = 0; earlier && i < earlier->count; i++) {
        const vb_setting *setting = &earlier->items[i];
        if (strncmp(setting->key, VB_CARRIED_PREFIX, strlen(VB_CARRIED_PREFIX)) == 0)
            VB_TRY(vb_properties_set(out, attempt->arena, setting->key, setting->value, error));
    }
    return vb_properties_set(out, attempt->arena, ENGINE_KEY, ENGINE_NAME, error);
}

vb_status vb_summary_make(vb_properties *out, const vb_attempt *attempt,
                          const vb_change_tally *tally, vb_error *error)
{
    vb_arena *arena = attempt->arena;
    vb_measures totals;
    VB_TRY(find_totals(&totals, attempt, tally, error));

    VB_TRY(vb_properties_set(out, arena, "operation", operation_of(attempt->change, tally), error));
    for (size_t i = 0; i < VB_MEASURE_COUNT; i++) {
        VB_TRY(set_unless_zero(out, arena, KEYS[i].added, tally->added.of[i], error));
        VB_TRY(set_unless_zero(out, arena, KEYS[i].removed, tally->removed.of[i], error));
        if (KEYS[i].total)
            VB_TRY(vb_properties_set_integer(out, arena, KEYS[i].total, totals.of[i], error));
    }
    VB_TRY(set_unless_zero(out, arena, "changed-partition-count",
                           (int64_t)tally->partitions.entries.count, error));
    VB_TRY(carry_forward(out, attempt, error));
    VB_TRY(vb_properties_set_all(out, arena, &attempt->change->summary, error));
    return vb_properties_set_all(out, arena, &attempt->summary, error);
}
