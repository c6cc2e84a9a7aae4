/* Java merges all small manifests into one, and so rewrites a growing file every hundred commits.
 * Here an older manifest joins only if it is no larger than the newer ones together, so that an
 * entry is rewritten a logarithmic number of times. */
#include "iceberg/commit/merge.h"

#include "base/map.h"

typedef struct vb_manifest_merge {
    vb_map inputs; /* by path */
    vb_manifests outputs;
} vb_manifest_merge;

typedef struct merge_planner {
    vb_manifest_output *output;
    vb_arena *arena;
    int64_t min_count;
    int64_t target_size;
} merge_planner;

static int64_t live_files(const vb_manifest *manifest)
{
    return (int64_t)manifest->added_files + manifest->existing_files;
}

static bool is_candidate(const merge_planner *planner, const vb_manifest *manifest)
{
    const vb_partition_spec *spec = vb_metadata_spec(planner->output->metadata, manifest->spec_id);
    return manifest->added_snapshot_id != planner->output->snapshot_id &&
           manifest->size < planner->target_size / 2 && spec &&
           !vb_partition_spec_opaque_field(spec);
}

/* How many of the newest manifests are worth merging. */
static size_t choose_count(const vb_manifests *newest_first)
{
    size_t count = 0;
    int64_t newer_files = 0;
    for (size_t i = 0; i < newest_first->count; i++) {
        if (live_files(&newest_first->items[i]) <= newer_files)
            count = i + 1;
        newer_files += live_files(&newest_first->items[i]);
    }
    return count;
}

static vb_status copy_entry(void *series, const vb_manifest_entry *entry, vb_error *error)
{
    if (entry->status == VB_ENTRY_DELETED)
        return VB_OK;
    vb_manifest_entry existing = *entry;
    existing.status = VB_ENTRY_EXISTING;
    return vb_manifest_series_add(series, &existing, error);
}

static vb_status copy_manifests(vb_manifest_merge *merge, vb_manifest_series *series,
                                const vb_manifest *newest_first, size_t count, vb_error *error)
{
    const vb_manifest_output *output = series->output;
    while (count--) {
        const vb_manifest *input = &newest_first[count];
        VB_TRY_ALLOC(vb_map_entry_for(&merge->inputs, output->arena, vb_bytes_of_text(input->path)),
                     error);
        VB_TRY(vb_manifest_visit_whole(output->io, output->metadata, input, copy_entry, series,
                                       error));
    }
    return vb_manifest_series_flush(series, error);
}

static vb_status merge_group(vb_manifest_merges *merges, const merge_planner *planner,
                             const vb_manifests *group, vb_error *error)
{
    if (!group->count || (int64_t)group->count < planner->min_count)
        return VB_OK;
    size_t count = choose_count(group);
    if (count < 2)
        return VB_OK;
    vb_manifest_merge merge = {0};
    vb_manifest_series series = {.output = planner->output,
                                 .manifests = &merge.outputs,
                                 .content = group->items[0].content,
                                 .spec_id = group->items[0].spec_id};
    vb_status status = copy_manifests(&merge, &series, group->items, count, error);
    vb_arena_release(&series.scratch);
    VB_TRY(status);
    VB_TRY_ALLOC(VB_PUSH(planner->output->arena, &merges->made, merge), error);
    return VB_OK;
}

static vb_status merge_groups(vb_manifest_merges *merges, const merge_planner *planner,
                              const vb_manifests *manifests, vb_error *error)
{
    bool *grouped = VB_NEW_ARRAY(planner->arena, bool, manifests->count);
    VB_TRY_ALLOC(grouped, error);
    for (size_t first = 0; first < manifests->count; first++) {
        if (grouped[first])
            continue;
        const vb_manifest *leader = &manifests->items[first];
        vb_manifests group = {0};
        for (size_t i = first; i < manifests->count; i++) {
            const vb_manifest *manifest = &manifests->items[i];
            if (manifest->content != leader->content || manifest->spec_id != leader->spec_id)
                continue;
            grouped[i] = true;
            if (is_candidate(planner, manifest))
                VB_TRY_ALLOC(VB_PUSH(planner->arena, &group, *manifest), error);
        }
        VB_TRY(merge_group(merges, planner, &group, error));
    }
    return VB_OK;
}

static vb_status make_merges(vb_manifest_merges *merges, vb_arena *arena,
                             const vb_manifests *manifests, vb_manifest_output *output,
                             vb_error *error)
{
    const vb_properties *properties = &output->metadata->properties;
    merge_planner planner = {.output = output, .arena = arena};
    bool enabled;
    VB_TRY(
        vb_properties_boolean(&enabled, properties, "commit.manifest-merge.enabled", true, error));
    VB_TRY(vb_properties_integer(&planner.min_count, properties,
                                 "commit.manifest.min-count-to-merge", 100, error));
    VB_TRY(vb_manifest_target_size(&planner.target_size, output->metadata, error));
    if (!enabled || (int64_t)manifests->count < planner.min_count)
        return VB_OK;
    return merge_groups(merges, &planner, manifests, error);
}

/* The outputs, newest first, take the place of the newest input. */
static vb_status apply_merge(vb_manifests *manifests, vb_arena *arena,
                             const vb_manifest_merge *merge, vb_error *error)
{
    vb_manifests merged = {0};
    size_t found = 0;
    for (size_t i = 0; i < manifests->count; i++) {
        if (!vb_map_find(&merge->inputs, vb_bytes_of_text(manifests->items[i].path))) {
            VB_TRY_ALLOC(VB_PUSH(arena, &merged, manifests->items[i]), error);
        } else if (found++ == 0) {
            for (size_t output = merge->outputs.count; output--;)
                VB_TRY_ALLOC(VB_PUSH(arena, &merged, merge->outputs.items[output]), error);
        }
    }
    if (found == merge->inputs.entries.count)
        *manifests = merged;
    return VB_OK;
}

vb_status vb_manifests_merge(vb_manifests *manifests, vb_arena *arena, vb_manifest_merges *merges,
                             vb_manifest_output *output, vb_error *error)
{
    if (!merges->format_version) {
        merges->format_version = output->metadata->format_version;
        VB_TRY(make_merges(merges, arena, manifests, output, error));
    }
    if (merges->format_version != output->metadata->format_version)
        return VB_OK;
    for (size_t i = 0; i < merges->made.count; i++)
        VB_TRY(apply_merge(manifests, arena, &merges->made.items[i], error));
    return VB_OK;
}
