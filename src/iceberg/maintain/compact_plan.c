/* Chooses the files that are worth rewriting, and packs them into tasks. */
#include "iceberg/maintain/compact.h"
#include "iceberg/scan/file_reader.h"
#include "iceberg/write/picks.h"
#include "iceberg/write/settings.h"
#include "parquet/page_map.h"

enum {
    /* A file is rewritten for its deletes once this share of it is dead, or it has so many. */
    DEAD_ROWS_ONE_IN = 5,
    MANY_DELETE_FILES = 8,
    /* Files above this size are merged only with a fair share of others, so that a growing file is
     * not copied again for each small one. */
    CHEAP_FILE_BYTES = 8 << 20,
    FAIR_SHARE_ONE_IN = 4,
    NOT_WORTH_IT = VB_COMPACT_REASON_COUNT,
};

typedef struct candidate {
    const vb_planned_file *file;
    int reason; /* a vb_compact_reason, or NOT_WORTH_IT */
    int64_t live_rows;
} candidate;

typedef struct planner {
    const vb_plan *plan;
    const vb_compaction_options *options;
    vb_write_settings settings;
    candidate *candidates;
} planner;

/* Candidates of one partition that will make one task. */
typedef struct bin {
    VB_LIST(const candidate *) members;
    int64_t bytes;
} bin;

static int64_t live_bytes(const candidate *file)
{
    const vb_data_file *data = file->file->data;
    return (int64_t)((vb_int128)data->size * file->live_rows / VB_MAX(data->record_count, 1));
}

static vb_status has_slow_vectors(bool *out, vb_arena *scratch, const planner *self,
                                  const vb_planned_file *file, vb_error *error)
{
    *out = false;
    /* If the table asks for large pages, new files would be no better. */
    if (self->options->vector_id_count == 0 ||
        self->settings.parquet.page_bytes > VB_PARQUET_DEFAULTS.page_bytes)
        return VB_OK;
    vb_file_reader reader;
    VB_TRY(vb_file_reader_open(&reader, scratch, self->plan, file, error));
    for (size_t i = 0; i < self->options->vector_id_count && !*out; i++) {
        const vb_field *field =
            vb_field_by_id(&self->plan->schema->root, self->options->vector_ids[i]);
        if (!vb_file_reader_stores(&reader, field))
            continue;
        vb_page_map *map;
        VB_TRY(vb_page_map_build(&map, scratch, reader.parquet, field, error));
        *out = !vb_page_map_is_direct(map) &&
               (int64_t)vb_page_map_piece_count(map) < vb_page_map_row_count(map);
    }
    return VB_OK;
}

static vb_status judge(candidate *out, vb_arena *scratch, const planner *self, vb_error *error)
{
    const vb_planned_file *file = out->file;
    vb_selection live;
    VB_TRY(vb_select_rows(&live, scratch, self->plan, file, NULL, error));
    out->live_rows = live.count;
    const int64_t dead = file->data->record_count - live.count;
    if ((dead && self->options->purge_deletes) || file->delete_count >= MANY_DELETE_FILES ||
        dead >= (int64_t)vb_divide_up((size_t)file->data->record_count, DEAD_ROWS_ONE_IN)) {
        out->reason = VB_COMPACT_DELETES;
        return VB_OK;
    }
    out->reason = NOT_WORTH_IT;
    if (file->data->format != VB_FILE_PARQUET)
        return VB_OK;
    bool is_slow;
    VB_TRY(has_slow_vectors(&is_slow, scratch, self, file, error));
    const bool is_small = file->data->size < self->settings.target_file_size / 4 * 3;
    out->reason = is_slow ? VB_COMPACT_VECTOR_PAGES : is_small ? VB_COMPACT_SMALL : NOT_WORTH_IT;
    return VB_OK;
}

static vb_status judge_task(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    const planner *self = context;
    vb_arena scratch = {0};
    const vb_status status = judge(&self->candidates[task], &scratch, self, error);
    vb_arena_release(&scratch);
    return status;
}

/* Leaves out the small files that are too large for the company they have. */
static void drop_outsized(bin *files)
{
    while (files->members.count) {
        const candidate **members = files->members.items;
        size_t largest = SIZE_MAX;
        for (size_t i = 0; i < files->members.count; i++) {
            if (members[i]->reason == VB_COMPACT_SMALL &&
                (largest == SIZE_MAX || live_bytes(members[i]) > live_bytes(members[largest])))
                largest = i;
        }
        if (largest == SIZE_MAX)
            return;
        const int64_t bytes = live_bytes(members[largest]);
        if (files->members.count > 1 &&
            (bytes <= CHEAP_FILE_BYTES || files->bytes - bytes >= bytes / FAIR_SHARE_ONE_IN))
            return;
        files->bytes -= bytes;
        files->members.count--;
        memmove(&members[largest], &members[largest + 1],
                (files->members.count - largest) * sizeof(const candidate *));
    }
}

/* Makes a task of the bin if that gains anything, and empties it. */
static vb_status close_bin(vb_compaction *out, vb_arena *arena, bin *files, vb_error *error)
{
    drop_outsized(files);
    vb_compaction_task task = {0};
    for (size_t i = 0; i < files->members.count; i++) {
        const candidate *member = files->members.items[i];
        const vb_data_file *data = member->file->data;
        VB_TRY_ALLOC(VB_PUSH(arena, &task.paths, data->path), error);
        out->files_by_reason[member->reason]++;
        out->input_bytes += data->size;
        out->deleted_rows += data->record_count - member->live_rows;
    }
    *files = (bin){0};
    VB_TRY_ALLOC(task.paths.count == 0 || VB_PUSH(arena, &out->tasks, task), error);
    return VB_OK;
}

static vb_status bin_of(bin **out, vb_map *bins, vb_arena *arena, vb_buffer *key,
                        const vb_planned_file *file, vb_error *error)
{
    key->size = 0;
    vb_partition_write_key(key, file->spec, file->data->partition);
    VB_TRY(vb_buffer_check(key, error));
    vb_map_entry *entry = vb_map_entry_for(bins, arena, vb_buffer_view(key));
    VB_TRY_ALLOC(entry, error);
    if (!entry->pointer)
        entry->pointer = VB_NEW(arena, bin);
    *out = entry->pointer;
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

/* Files stay in the order in which they were added, which keeps the bounds of new ones narrow. */
static vb_status pack(vb_compaction *out, vb_arena *arena, const planner *self, size_t count,
                      vb_error *error)
{
    vb_map bins = {0};
    vb_buffer *key = vb_buffer_new(arena);
    VB_TRY_ALLOC(key, error);
    for (size_t i = 0; i < count; i++) {
        const candidate *file = &self->candidates[i];
        if (file->reason == NOT_WORTH_IT)
            continue;
        bin *files;
        VB_TRY(bin_of(&files, &bins, arena, key, file->file, error));
        if (files->bytes + live_bytes(file) > self->settings.target_file_size)
            VB_TRY(close_bin(out, arena, files, error));
        VB_TRY_ALLOC(VB_PUSH(arena, &files->members, file), error);
        files->bytes += live_bytes(file);
    }
    for (size_t i = 0; i < bins.entries.count; i++)
        VB_TRY(close_bin(out, arena, bins.entries.items[i].pointer, error));
    return VB_OK;
}

vb_status vb_compaction_plan(vb_compaction *out, vb_arena *arena, const vb_plan *plan,
                             const vb_compaction_options *options, vb_error *error)
{
    *out = (vb_compaction){.plan = plan};
    planner self = {.plan = plan,
                    .options = options,
                    .candidates = VB_NEW_ARRAY(arena, candidate, plan->file_count)};
    VB_TRY_ALLOC(self.candidates, error);
    VB_TRY(vb_write_settings_read(&self.settings, arena, plan->metadata, error));
    size_t count = 0;
    for (size_t i = 0; i < plan->file_count; i++) {
        const vb_planned_file *file = &plan->files[i];
        /* Files of other formats or transforms are left as they are, unless rows must be erased. */
        const bool is_erased = options->purge_deletes && file->delete_count;
        const bool is_foreign =
            file->data->format != VB_FILE_PARQUET || vb_partition_spec_opaque_field(file->spec);
        if ((!is_foreign || is_erased) &&
            vb_judge_file(file->data, file->spec, options->filter) != VB_MATCHES_NONE)
            self.candidates[count++].file = file;
    }
    VB_TRY(vb_run_tasks(options->run, "planning compaction", count, judge_task, &self, error));
    VB_TRY(pack(out, arena, &self, count, error));
    return vb_compaction_stale_deletes(&out->stale_deletes, arena, out, plan, error);
}
