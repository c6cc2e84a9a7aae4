#include "iceberg/commit/manifests.h"

/* The files that a change removes. */
typedef struct removal {
    vb_manifest_draft *draft;
    const vb_attempt *attempt;
    vb_buffer *key;
    vb_map wanted;     /* by identity; the number becomes 1 when the file is found */
    vb_map data_paths; /* deletes that apply to only one of these go with it */
} removal;

/* What has become of one of the parent's manifests. */
typedef struct filtered_manifest {
    vb_data_files removed; /* if there are none, the manifest stays */
    vb_manifests replacements;
} filtered_manifest;

static vb_manifest_content content_of(const vb_data_file *file)
{
    return file->content == VB_CONTENT_DATA ? VB_MANIFEST_DATA : VB_MANIFEST_DELETES;
}

/* Several deletion vectors may share a Puffin file. */
static void write_identity(vb_buffer *out, const vb_data_file *file)
{
    vb_buffer_append(out, file->path, strlen(file->path) + 1);
    vb_buffer_append_u64(out, (uint64_t)file->content_offset);
}

/* Notes in `identity` what a part of the draft depends on, and whether that has changed. */
static vb_status update_identity(bool *changed, vb_bytes *identity, vb_arena *arena,
                                 const vb_attempt *attempt, const vb_data_files *files,
                                 vb_error *error)
{
    vb_buffer *now = vb_buffer_new(arena);
    VB_TRY_ALLOC(now, error);
    vb_buffer_append_u8(now, (uint8_t)attempt->metadata->format_version);
    vb_buffer_append_u64(now, (uint64_t)attempt->change->data_sequence_number);
    for (size_t i = 0; i < files->count; i++)
        write_identity(now, &files->items[i]);
    VB_TRY(vb_buffer_check(now, error));
    *changed = !identity->data || !now->data || !vb_bytes_equal(*identity, vb_buffer_view(now));
    if (*changed)
        *identity = vb_buffer_view(now);
    else
        vb_buffer_release(now);
    return VB_OK;
}

static bool belongs_together(const vb_data_file *a, const vb_data_file *b)
{
    return a->spec_id == b->spec_id && content_of(a) == content_of(b);
}

/* Writes the files that share a manifest with the one at `first`, and marks them as done. */
static vb_status write_group(bool *done, vb_manifest_series *series, const vb_attempt *attempt,
                             size_t first, vb_error *error)
{
    const vb_change *change = attempt->change;
    for (size_t i = first; i < change->added.count; i++) {
        vb_manifest_entry entry = {
            .status = VB_ENTRY_ADDED,
            .sequence_number =
                series->content == VB_MANIFEST_DATA && attempt->metadata->format_version > 1
                    ? change->data_sequence_number
                    : VB_ABSENT,
            .file_sequence_number = VB_ABSENT,
            .file = change->added.items[i],
        };
        if (belongs_together(&entry.file, &change->added.items[first])) {
            VB_TRY(vb_manifest_series_add(series, &entry, error));
            done[i] = true;
        }
    }
    return vb_manifest_series_flush(series, error);
}

static vb_status write_added(vb_manifest_draft *draft, const vb_attempt *attempt, vb_error *error)
{
    const vb_data_files *added = &attempt->change->added;
    bool changed;
    VB_TRY(update_identity(&changed, &draft->added_identity, draft->output.arena, attempt, added,
                           error));
    if (!changed)
        return VB_OK;
    draft->added.count = 0;
    bool *done = VB_NEW_ARRAY(attempt->arena, bool, added->count);
    VB_TRY_ALLOC(done, error);
    for (size_t i = 0; i < added->count; i++) {
        if (done[i])
            continue;
        vb_manifest_series series = {.output = &draft->output,
                                     .manifests = &draft->added,
                                     .content = content_of(&added->items[i]),
                                     .spec_id = added->items[i].spec_id};
        vb_status status = write_group(done, &series, attempt, i, error);
        vb_arena_release(&series.scratch);
        VB_TRY(status);
    }
    return VB_OK;
}

static vb_bytes identity_of(const removal *files, const vb_data_file *file)
{
    files->key->size = 0;
    write_identity(files->key, file);
    return vb_buffer_view(files->key);
}

static vb_status start_removal(removal *files, vb_error *error)
{
    vb_manifest_draft *draft = files->draft;
    vb_arena *arena = files->attempt->arena;
    const vb_data_files *removed = &files->attempt->change->removed;
    bool changed;
    VB_TRY(update_identity(&changed, &draft->removed_identity, draft->output.arena, files->attempt,
                           removed, error));
    if (changed)
        draft->filtered = (vb_map){0};
    files->key = vb_buffer_new(arena);
    VB_TRY_ALLOC(files->key, error);
    for (size_t i = 0; i < removed->count; i++) {
        const vb_data_file *file = &removed->items[i];
        VB_TRY_ALLOC(vb_map_entry_for(&files->wanted, arena, identity_of(files, file)), error);
        if (file->content == VB_CONTENT_DATA)
            VB_TRY_ALLOC(vb_map_entry_for(&files->data_paths, arena, vb_bytes_of_text(file->path)),
                         error);
    }
    return vb_buffer_check(files->key, error);
}

static bool is_removed(const removal *files, const vb_data_file *file)
{
    return vb_map_find(&files->wanted, identity_of(files, file)) ||
           (file->referenced_data_file &&
            vb_map_find(&files->data_paths, vb_bytes_of_text(file->referenced_data_file)));
}

static bool covers_partition(const vb_manifest *manifest, const vb_field *type,
                             const vb_value *values)
{
    for (size_t i = 0; values && i < type->child_count; i++) {
        const vb_field *field = &type->children[i];
        vb_bounds bounds = vb_manifest_partition_bounds(manifest, i, field);
        if (values[i].is_null || field->kind == VB_KIND_FLOAT || field->kind == VB_KIND_DOUBLE)
            continue; /* bounds leave out nulls and NaN */
        if ((!bounds.lower.is_null && vb_value_compare(field->kind, values[i], bounds.lower) < 0) ||
            (!bounds.upper.is_null && vb_value_compare(field->kind, values[i], bounds.upper) > 0))
            return false;
    }
    return true;
}

static bool may_hold_removed(const removal *files, const vb_manifest *manifest)
{
    if (manifest->content == VB_MANIFEST_DELETES && files->data_paths.entries.count)
        return true;
    const vb_partition_spec *spec = vb_metadata_spec(files->attempt->metadata, manifest->spec_id);
    const vb_data_files *removed = &files->attempt->change->removed;
    for (size_t i = 0; i < removed->count; i++) {
        const vb_data_file *file = &removed->items[i];
        if (content_of(file) == manifest->content && file->spec_id == manifest->spec_id &&
            (!spec || covers_partition(manifest, &spec->type, file->partition)))
            return true;
    }
    return false;
}

typedef struct manifest_filter {
    const removal *files;
    filtered_manifest *result;
    bool found;
    vb_manifest_series series;
} manifest_filter;

static vb_status detect_removed(void *context, const vb_manifest_entry *entry, vb_error *error)
{
    manifest_filter *filter = context;
    filter->found = filter->found || is_removed(filter->files, &entry->file);
    return vb_buffer_check(filter->files->key, error);
}

static vb_status rewrite_entry(void *context, const vb_manifest_entry *entry, vb_error *error)
{
    manifest_filter *filter = context;
    if (entry->status == VB_ENTRY_DELETED)
        return VB_OK;
    vb_manifest_entry rewritten = *entry;
    rewritten.status =
        is_removed(filter->files, &entry->file) ? VB_ENTRY_DELETED : VB_ENTRY_EXISTING;
    VB_TRY(vb_buffer_check(filter->files->key, error));
    VB_TRY(vb_manifest_series_add(&filter->series, &rewritten, error));
    if (rewritten.status != VB_ENTRY_DELETED)
        return VB_OK;
    const vb_manifest_output *output = filter->series.output;
    const vb_partition_spec *spec = vb_metadata_spec(output->metadata, filter->series.spec_id);
    vb_data_file kept = entry->file;
    kept.metric_count = 0;
    VB_TRY(vb_data_file_copy(&kept, output->arena, &kept, &spec->type, error));
    VB_TRY_ALLOC(VB_PUSH(output->arena, &filter->result->removed, kept), error);
    return VB_OK;
}

static vb_status filter_manifest(filtered_manifest *out, const removal *files,
                                 const vb_manifest *manifest, vb_error *error)
{
    vb_manifest_output *output = &files->draft->output;
    manifest_filter filter = {
        .files = files,
        .result = out,
        .series = {.output = output,
                   .manifests = &out->replacements,
                   .content = manifest->content,
                   .spec_id = manifest->spec_id},
    };
    const vb_manifest_read_options paths_only = {.live_only = true, .select_metrics = true};
    VB_TRY(vb_manifest_visit(output->io, manifest, &paths_only, detect_removed, &filter, error));
    if (!filter.found)
        return VB_OK;
    vb_status status = vb_manifest_visit_whole(output->io, output->metadata, manifest,
                                               rewrite_entry, &filter, error);
    if (status == VB_OK)
        status = vb_manifest_series_flush(&filter.series, error);
    vb_arena_release(&filter.series.scratch);
    return status;
}

static vb_status filter_once(const filtered_manifest **out, const removal *files,
                             const vb_manifest *manifest, vb_error *error)
{
    vb_manifest_draft *draft = files->draft;
    vb_map_entry *known =
        vb_map_entry_for(&draft->filtered, draft->output.arena, vb_bytes_of_text(manifest->path));
    VB_TRY_ALLOC(known, error);
    if (!known->pointer) {
        filtered_manifest *result = VB_NEW(draft->output.arena, filtered_manifest);
        VB_TRY_ALLOC(result, error);
        VB_TRY(filter_manifest(result, files, manifest, error));
        known->pointer = result;
    }
    *out = known->pointer;
    return VB_OK;
}

static vb_status append_all(vb_manifests *out, vb_arena *arena, const vb_manifests *manifests,
                            vb_error *error)
{
    for (size_t i = 0; i < manifests->count; i++)
        VB_TRY_ALLOC(VB_PUSH(arena, out, manifests->items[i]), error);
    return VB_OK;
}

static vb_status carry_over(vb_manifests *out, vb_change_tally *tally, const removal *files,
                            vb_manifest *manifest, vb_error *error)
{
    const vb_attempt *attempt = files->attempt;
    VB_TRY(vb_manifest_count(manifest, attempt->io, error));
    if (!manifest->added_files && !manifest->existing_files)
        return VB_OK;
    const filtered_manifest *filtered = NULL;
    if (may_hold_removed(files, manifest))
        VB_TRY(filter_once(&filtered, files, manifest, error));
    if (!filtered || !filtered->removed.count) {
        VB_TRY_ALLOC(VB_PUSH(attempt->arena, out, *manifest), error);
        return VB_OK;
    }
    for (size_t i = 0; i < filtered->removed.count; i++) {
        const vb_data_file *file = &filtered->removed.items[i];
        vb_map_entry *wanted = vb_map_find(&files->wanted, identity_of(files, file));
        if (wanted)
            wanted->number = 1;
        VB_TRY(vb_change_tally_add(tally, &tally->removed, attempt, file, error));
    }
    return append_all(out, attempt->arena, &filtered->replacements, error);
}

static vb_status check_all_found(const removal *files, vb_error *error)
{
    for (size_t i = 0; i < files->wanted.entries.count; i++) {
        const vb_map_entry *wanted = &files->wanted.entries.items[i];
        if (!wanted->number)
            return VB_FAIL(error, VB_CONFLICT,
                           "another writer has removed %s: read the table again",
                           (const char *)wanted->key.data);
    }
    return VB_OK;
}

vb_status vb_manifest_draft_build(vb_manifests *out, vb_change_tally *tally,
                                  vb_manifest_draft *draft, const vb_attempt *attempt,
                                  vb_error *error)
{
    draft->output.metadata = attempt->metadata;
    VB_TRY(write_added(draft, attempt, error));
    VB_TRY(append_all(out, attempt->arena, &draft->added, error));
    const vb_data_files *added = &attempt->change->added;
    for (size_t i = 0; i < added->count; i++)
        VB_TRY(vb_change_tally_add(tally, &tally->added, attempt, &added->items[i], error));

    vb_manifests inherited = {0};
    VB_TRY(vb_snapshot_manifests(&inherited, attempt->arena, attempt->io, attempt->parent, error));
    removal files = {.draft = draft, .attempt = attempt};
    VB_TRY(start_removal(&files, error));
    for (size_t i = 0; i < inherited.count; i++)
        VB_TRY(carry_over(out, tally, &files, &inherited.items[i], error));
    VB_TRY(check_all_found(&files, error));
    return vb_manifests_merge(out, attempt->arena, &draft->merges, &draft->output, error);
}
