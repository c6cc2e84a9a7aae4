/* Every file that a snapshot names is synced before the catalog hears of the snapshot. Files are
 * removed only once the catalog has surely refused them: while the outcome is unknown, all stay. */
#include "iceberg/commit/commit.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/random.h"
#include "iceberg/commit/backoff.h"
#include "iceberg/commit/manifests.h"

enum {
    /* Orphans are removed at three days, so a commit and a clean-up cannot race for a file. */
    MAX_FILE_AGE_MS = 24 * 60 * 60 * 1000,
    LOOKS_FOR_A_SNAPSHOT = 4,
    FIRST_LOOK_WAIT_NS = 50 * 1000 * 1000,
};

typedef struct commit {
    vb_iceberg_table *table;
    vb_change *change;
    vb_backoff backoff;
    vb_manifest_draft draft;
    vb_io_batch files;
    vb_arena arena;
    int64_t repeated_id; /* the snapshot that has the change's idempotency key, or VB_NO_SNAPSHOT */

    /* Of the latest attempt. */
    vb_arena attempt_arena;
    vb_attempt attempt;
    size_t prepared; /* participants */
    vb_manifests manifests;
    const char *manifest_list;
} commit;

vb_status vb_change_begin(vb_change *out, const vb_metadata *metadata, vb_error *error)
{
    *out = (vb_change){.started_ms = vb_clock_now_ms(),
                       .schema = metadata->schema,
                       .data_sequence_number = VB_ABSENT};
    while (!out->snapshot_id || vb_metadata_snapshot(metadata, out->snapshot_id)) {
        VB_TRY(vb_random_bytes(&out->snapshot_id, sizeof out->snapshot_id, error));
        out->snapshot_id &= INT64_MAX;
    }
    return VB_OK;
}

static const char *branch_of(const vb_change *change)
{
    return change->branch ? change->branch : VB_MAIN_BRANCH;
}

static int64_t id_of(const vb_snapshot *snapshot)
{
    return snapshot ? snapshot->id : VB_NO_SNAPSHOT;
}

static vb_status check_branch(const vb_iceberg_table *table, const char *branch, vb_error *error)
{
    const vb_ref *ref = vb_metadata_ref(table->metadata, branch);
    if (ref && ref->is_tag)
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is a tag of %s; only a branch takes writes",
                       branch, table->name.full);
    /* With no snapshot to start from, a branch can only be made by writing to it. */
    if (!ref && table->metadata->current)
        return VB_FAIL(error, VB_NOT_FOUND, "%s has no branch \"%s\": create it first",
                       table->name.full, branch);
    return VB_OK;
}

static vb_status check_files(const vb_change *change, const vb_metadata *metadata, vb_error *error)
{
    if (vb_clock_now_ms() - change->started_ms > MAX_FILE_AGE_MS)
        return VB_FAIL(error, VB_COMMIT_FAILED,
                       "the write began over a day ago, so its files may be removed as orphans; "
                       "nothing has changed, so write again, in smaller parts");
    bool adds_rows = false;
    for (size_t i = 0; i < change->added.count; i++) {
        const vb_data_file *file = &change->added.items[i];
        adds_rows = adds_rows || file->content == VB_CONTENT_DATA;
        if (file->content == VB_CONTENT_POSITION_DELETES &&
            (file->format == VB_FILE_PUFFIN) != (metadata->format_version >= 3))
            return VB_FAIL(error, VB_CONFLICT,
                           "%s does not suit format version %d, which the table now has: write "
                           "again",
                           file->path, metadata->format_version);
    }
    if (adds_rows && change->schema && change->schema->id != metadata->schema->id)
        return vb_schema_accepts(metadata->schema, change->schema, error);
    return VB_OK;
}

static vb_status prepare(json_t **updates, commit *self, vb_error *error)
{
    const vb_metadata *metadata;
    vb_change *change = self->change;
    vb_arena_reset(&self->attempt_arena);
    VB_TRY(vb_edit_preview(&metadata, updates, &self->attempt_arena, self->table->metadata,
                           change->edit, change->edit_context, error));
    self->attempt = (vb_attempt){
        .arena = &self->attempt_arena,
        .io = self->table->io,
        .metadata = metadata,
        .parent = vb_metadata_head(metadata, change->branch),
        .sequence_number = metadata->format_version > 1 ? metadata->last_sequence_number + 1 : 0,
        .change = change,
    };
    VB_TRY(check_branch(self->table, branch_of(change), error));
    if (change->idempotency.key) {
        VB_TRY(vb_idempotency_record(&self->attempt.summary, &self->attempt_arena,
                                     &change->idempotency, error));
        self->attempt.needs_snapshot = true;
    }
    while (self->prepared < change->participant_count) {
        const vb_participant *participant = &change->participants[self->prepared++];
        if (participant->prepare)
            VB_TRY(participant->prepare(participant->context, &self->attempt, error));
    }
    return check_files(change, metadata, error);
}

static vb_status write_manifest_list(int64_t *added_rows, commit *self, vb_error *error)
{
    const vb_attempt *attempt = &self->attempt;
    char uuid[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(uuid, error));
    const char *folder = vb_metadata_folder(attempt->arena, attempt->metadata);
    VB_TRY_ALLOC(folder, error);
    self->manifest_list =
        vb_arena_format(attempt->arena, "%s/snap-%" PRId64 "-%" PRId64 "-%s.avro", folder,
                        self->change->snapshot_id, self->backoff.retries + 1, uuid);
    VB_TRY_ALLOC(self->manifest_list, error);
    const vb_manifest_list_header header = {
        .format_version = attempt->metadata->format_version,
        .snapshot_id = self->change->snapshot_id,
        .parent_snapshot_id = attempt->parent ? attempt->parent->id : VB_ABSENT,
        .sequence_number = attempt->sequence_number,
        .first_row_id = attempt->metadata->next_row_id,
    };
    return vb_manifest_list_write(added_rows, &self->files.io, self->manifest_list, &header,
                                  self->manifests.items, self->manifests.count, error);
}

static bool set_if(bool wanted, json_t *object, const char *key, int64_t value)
{
    return !wanted || json_object_set_new(object, key, json_integer(value)) == 0;
}

static vb_status write_snapshot(json_t **out, commit *self, vb_error *error)
{
    const vb_attempt *attempt = &self->attempt;
    const vb_metadata *metadata = attempt->metadata;
    vb_tally tally = {0};
    vb_properties summary = {0};
    json_t *summary_json;
    int64_t added_rows;
    VB_TRY(vb_manifest_draft_build(&self->manifests, &tally, &self->draft, attempt, error));
    VB_TRY(vb_summary_make(&summary, attempt, &tally, error));
    VB_TRY(vb_properties_to_json(&summary_json, attempt->arena, &summary, error));
    VB_TRY(write_manifest_list(&added_rows, self, error));

    int64_t now = vb_clock_now_ms();
    json_t *snapshot = vb_json_own(attempt->arena,
                                   json_pack("{sI sI ss sO si}", "snapshot-id",
                                             (json_int_t)self->change->snapshot_id, "timestamp-ms",
                                             (json_int_t)VB_MAX(now, metadata->last_updated_ms),
                                             "manifest-list", self->manifest_list, "summary",
                                             summary_json, "schema-id", (int)metadata->schema->id));
    int version = metadata->format_version;
    VB_TRY_ALLOC(
        snapshot &&
            set_if(attempt->parent, snapshot, "parent-snapshot-id", id_of(attempt->parent)) &&
            set_if(version >= 2, snapshot, "sequence-number", attempt->sequence_number) &&
            set_if(version >= 3, snapshot, "first-row-id", metadata->next_row_id) &&
            set_if(version >= 3, snapshot, "added-rows", added_rows),
        error);
    *out = snapshot;
    return VB_OK;
}

static vb_status add_snapshot(json_t *updates, commit *self, vb_error *error)
{
    json_t *snapshot;
    VB_TRY(write_snapshot(&snapshot, self, error));
    VB_TRY(
        vb_updates_add(updates, error, "{ss sO}", "action", "add-snapshot", "snapshot", snapshot));
    const char *branch = branch_of(self->change);
    const vb_ref *existing = vb_metadata_ref(self->attempt.metadata, branch);
    vb_ref ref = existing ? *existing : (vb_ref){.name = branch};
    ref.snapshot_id = self->change->snapshot_id;
    return vb_updates_add_ref(updates, &ref, error);
}

/* Writes the attempt's files, and gives the updates that would make them visible. */
static vb_status stage(json_t **updates, commit *self, vb_error *error)
{
    VB_TRY(prepare(updates, self, error));
    const vb_attempt *attempt = &self->attempt;
    if (self->change->added.count || self->change->removed.count || attempt->needs_snapshot)
        VB_TRY(add_snapshot(*updates, self, error));
    return vb_updates_add_properties(*updates, attempt->metadata, &attempt->properties, error);
}

static void abort_attempt(commit *self)
{
    while (self->prepared) {
        const vb_participant *participant = &self->change->participants[--self->prepared];
        if (participant->abort)
            participant->abort(participant->context);
    }
    vb_error ignored;
    if (self->manifest_list)
        vb_io_remove(self->table->io, self->manifest_list, &ignored);
    self->manifest_list = NULL;
    self->manifests = (vb_manifests){0};
}

/* Finding the snapshot settles the swap. Not finding it settles only one that was refused: any
 * other may yet land. A refusal needs the look too, as a proxy that repeats a request makes a
 * commit lose the race against itself. */
static vb_status settle(commit *self, vb_status reported, vb_error *error)
{
    for (int look = 0; self->manifest_list && look < LOOKS_FOR_A_SNAPSHOT; look++) {
        if (look)
            vb_clock_sleep_ns((int64_t)FIRST_LOOK_WAIT_NS << (2 * (look - 1)));
        vb_error ignored;
        vb_status looked = vb_iceberg_table_refresh(self->table, &ignored);
        if (looked == VB_OK &&
            vb_metadata_snapshot(self->table->metadata, self->change->snapshot_id))
            return VB_OK;
        if (reported == VB_COMMIT_FAILED && looked != VB_IO && looked != VB_NO_MEMORY)
            return reported;
    }
    error->status = VB_COMMIT_UNKNOWN;
    return VB_FAIL_AT(error,
                      "the commit to %s may or may not have landed, so its files are kept; look "
                      "for snapshot %" PRId64 " before you write again",
                      self->table->name.full, self->change->snapshot_id);
}

static vb_status swap(commit *self, const json_t *updates, vb_error *error)
{
    vb_status status = vb_iceberg_table_swap_with(self->table, updates, &self->files, error);
    bool is_in_doubt =
        status == VB_COMMIT_UNKNOWN || (status == VB_COMMIT_FAILED && self->manifest_list);
    return is_in_doubt ? settle(self, status, error) : status;
}

/* A handle that is behind has already lost, and learns so for the price of one look-up. */
static vb_status catch_up(bool *lost, commit *self, vb_error *error)
{
    vb_iceberg_table *table = self->table;
    int64_t known = id_of(vb_metadata_head(table->metadata, self->change->branch));
    VB_TRY(vb_iceberg_table_refresh(table, error));
    *lost = known != id_of(vb_metadata_head(table->metadata, self->change->branch));
    return VB_OK;
}

static vb_status find_repeat(commit *self, vb_error *error)
{
    return vb_idempotency_find(&self->repeated_id, self->table->metadata, branch_of(self->change),
                               &self->change->idempotency, error);
}

static vb_status commit_until_settled(commit *self, vb_error *error)
{
    VB_TRY(vb_summary_check(&self->change->summary, error));
    /* The change may borrow its schema from this version. */
    VB_TRY_ALLOC(vb_metadata_hold(&self->arena, self->table->metadata), error);
    bool lost;
    VB_TRY(catch_up(&lost, self, error));
    VB_TRY(find_repeat(self, error));
    if (lost && self->repeated_id == VB_NO_SNAPSHOT)
        VB_TRY(vb_backoff_count(&self->backoff, self->table, error));
    while (self->repeated_id == VB_NO_SNAPSHOT) {
        json_t *updates;
        VB_TRY(stage(&updates, self, error));
        vb_status status = json_array_size(updates) ? swap(self, updates, error) : VB_OK;
        if (status != VB_COMMIT_FAILED)
            return status;
        abort_attempt(self);
        VB_TRY(vb_backoff_wait(&self->backoff, self->table, self->change->run, error));
        VB_TRY(vb_iceberg_table_refresh(self->table, error));
        VB_TRY(find_repeat(self, error));
    }
    return VB_OK;
}

vb_status vb_commit(vb_commit_outcome *out, vb_iceberg_table *table, vb_change *change,
                    vb_error *error)
{
    commit self = {.table = table,
                   .change = change,
                   .backoff = vb_backoff_start(),
                   .repeated_id = VB_NO_SNAPSHOT};
    vb_io_batch_init(&self.files, table->io);
    self.draft.output = (vb_manifest_output){.arena = &self.arena,
                                             .io = table->io,
                                             .files = &self.files,
                                             .snapshot_id = change->snapshot_id};
    vb_status status = commit_until_settled(&self, error);
    vb_io_batch_discard(&self.files);
    if (status != VB_OK && status != VB_COMMIT_UNKNOWN)
        abort_attempt(&self);
    vb_manifest_output_clean(&self.draft.output, &self.manifests);
    bool is_repeat = status == VB_OK && self.repeated_id != VB_NO_SNAPSHOT;
    *out = (vb_commit_outcome){
        .snapshot_id = self.manifest_list ? change->snapshot_id : self.repeated_id,
        .parent_id = status == VB_OK && !is_repeat ? id_of(self.attempt.parent) : VB_NO_SNAPSHOT,
        .retries = self.backoff.retries,
        .is_repeat = is_repeat,
    };
    if (status == VB_OK && self.manifest_list && table->committed)
        table->committed(table->committed_context, change->branch, out->parent_id,
                         out->snapshot_id);
    vb_arena_release(&self.attempt_arena);
    vb_arena_release(&self.arena);
    return status;
}
