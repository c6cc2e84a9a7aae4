#include "iceberg/maintain/twins.h"

#include "io/path.h"

static bool is_named(const char *a, const char *b)
{
    return strcmp(vb_path_name(a), vb_path_name(b)) == 0;
}

static bool is_in_history(const vb_metadata *own, const char *file)
{
    bool found = is_named(own->file, file);
    for (size_t i = 0; !found && i < own->metadata_log.count; i++)
        found = is_named(own->metadata_log.items[i].file, file);
    return found;
}

/* Gives NULL for a file that is gone or was never finished. `arena` holds the result. */
static vb_status load_if_whole(const vb_metadata **out, vb_arena *arena, vb_io *io,
                               const char *file, const vb_metadata *own, vb_error *error)
{
    *out = NULL;
    vb_status status = vb_metadata_load(out, io, file, own, error);
    if (status == VB_CORRUPT || status == VB_NOT_FOUND)
        return VB_OK;
    VB_TRY(status);
    VB_TRY_ALLOC(vb_metadata_give(arena, *out), error);
    return VB_OK;
}

/* Early version 1 tables have no UUID until they are written to. */
static bool is_same_table(const vb_metadata *a, const vb_metadata *b)
{
    return !*a->uuid || !*b->uuid || strcmp(a->uuid, b->uuid) == 0;
}

/* A copy of a table whose paths were rewritten keeps the UUID and the names, and shares no file. */
static vb_status is_twin(bool *out, vb_arena *scratch, vb_io *io, const char *file,
                         const vb_metadata *own, vb_error *error)
{
    *out = false;
    const char *path = vb_path_normalized(scratch, file);
    const char *location = vb_path_normalized(scratch, own->location);
    const char *folder = vb_path_normalized(scratch, vb_metadata_folder(scratch, own));
    VB_TRY_ALLOC(path && location && folder, error);
    if (!vb_path_within(path, location) && !vb_path_within(path, folder) &&
        !is_in_history(own, file))
        return VB_OK;

    const vb_metadata *other;
    VB_TRY(load_if_whole(&other, scratch, io, file, own, error));
    if (!other || !is_same_table(own, other))
        return VB_OK;
    const char *other_location = vb_path_normalized(scratch, other->location);
    VB_TRY_ALLOC(other_location, error);
    *out = strcmp(location, other_location) == 0;
    return VB_OK;
}

vb_status vb_twin_find(const char **out, vb_arena *arena, const vb_iceberg_table *table,
                       const vb_metadata *own, const vb_run *run, vb_error *error)
{
    *out = NULL;
    vb_pair_list others = {0};
    VB_TRY(table->catalog->functions->list_others(&others, arena, table, run, error));
    for (size_t i = 0; !*out && i < others.count; i++) {
        bool found;
        vb_arena scratch = {0};
        vb_status status = is_twin(&found, &scratch, table->io, others.items[i].value, own, error);
        vb_arena_release(&scratch);
        VB_TRY_AT(status, error, "%s", others.items[i].key);
        *out = found ? others.items[i].key : NULL;
    }
    return VB_OK;
}

/* A writer that lost a race built on a version of our own history, and someone else's came next. */
static bool is_of_another_line(const vb_metadata *other, const vb_metadata *own, bool is_old)
{
    const vb_log_entries *log = &other->metadata_log;
    if (!log->count || !is_same_table(own, other))
        return false;
    const vb_log_entry *base = &log->items[log->count - 1];
    if (is_named(base->file, own->file))
        return is_old;
    const int64_t logged_since_ms =
        own->metadata_log.count ? own->metadata_log.items[0].timestamp_ms : 0;
    return base->timestamp_ms > logged_since_ms && !is_in_history(own, base->file);
}

vb_status vb_twin_find_commit(const char **out, const vb_garbage *garbage, const vb_metadata *own,
                              int64_t cutoff_ms, vb_error *error)
{
    *out = NULL;
    /* Most unreached versions have merely left the log, and need not be read. */
    const uint64_t oldest =
        own->metadata_log.count ? vb_metadata_file_version(own->metadata_log.items[0].file) : 0;
    for (size_t i = 0; !*out && i < garbage->files.count; i++) {
        const vb_file_info *file = &garbage->files.items[i];
        if (!strstr(vb_path_name(file->path), ".metadata.json") ||
            vb_metadata_file_version(file->path) <= oldest || is_in_history(own, file->path))
            continue;
        vb_arena scratch = {0};
        const vb_metadata *other;
        vb_status status = load_if_whole(&other, &scratch, garbage->io, file->path, own, error);
        if (status == VB_OK && other &&
            is_of_another_line(other, own, file->modified_ms < cutoff_ms))
            *out = file->path;
        vb_arena_release(&scratch);
        VB_TRY(status);
    }
    return VB_OK;
}
