/* Every file that a snapshot names is synced before the catalog hears of the snapshot. Files are
 * removed only once the catalog has surely refused them: while the outcome is unknown, all stay. */
#include "iceberg/commit/commit.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/random.h"
#include "iceberg/commit/backoff.h"
#include "iceberg/commit/new_snapshot.h"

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
    vb_new_snapshot snapshot;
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
    VB_TRY(check_branch(self->table, vb_branch_or_main(change->branch), error));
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

/* Writes the attempt's files, and adds the updates that would make them visible. */
static vb_status stage(json_t *updates, commit *self, vb_error *error)
{
    const vb_attempt *attempt = &self->attempt;
    if (self->change->added.count || self->change->removed.count || attempt->needs_snapshot)
        VB_TRY(vb_new_snapshot_write(&self->snapshot, updates, &self->draft, attempt,
                                     self->backoff.retries + 1, error));
    return vb_updates_add_properties(updates, attempt->metadata, &attempt->properties, error);
}

static void abort_attempt(commit *self)
{
    while (self->prepared) {
        const vb_participant *participant = &self->change->participants[--self->prepared];
        if (participant->abort)
            participant->abort(participant->context);
    }
    vb_error ignored;
    if (self->snapshot.manifest_list)
        vb_io_remove(self->table->io, self->snapshot.manifest_list, &ignored);
    self->snapshot = (vb_new_snapshot){0};
}

/* Finding the snapshot settles the swap. Not finding it settles only one that was refused: any
 * other may yet land. A refusal needs the look too, as a proxy that repeats a request makes a
 * commit lose the race against itself. */
static vb_status settle(commit *self, vb_status reported, vb_error *error)
{
    for (int look = 0; self->snapshot.manifest_list && look < LOOKS_FOR_A_SNAPSHOT; look++) {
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
        status == VB_COMMIT_UNKNOWN || (status == VB_COMMIT_FAILED && self->snapshot.manifest_list);
    return is_in_doubt ? settle(self, status, error) : status;
}

/* A file of the parent is missing if a rival has both committed and expired it meanwhile. */
static bool has_lost_parent(commit *self)
{
    const vb_snapshot *parent = self->attempt.parent;
    vb_error ignored;
    return parent && vb_iceberg_table_refresh(self->table, &ignored) == VB_OK &&
           !vb_metadata_snapshot(self->table->metadata, parent->id);
}

/* VB_COMMIT_FAILED if the race is lost. */
static vb_status try_commit(commit *self, json_t *updates, vb_error *error)
{
    vb_status status = stage(updates, self, error);
    if (status == VB_NOT_FOUND && has_lost_parent(self))
        return error->status = VB_COMMIT_FAILED;
    VB_TRY(status);
    return json_array_size(updates) ? swap(self, updates, error) : VB_OK;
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
    return vb_idempotency_find(&self->repeated_id, self->table->metadata,
                               vb_branch_or_main(self->change->branch), &self->change->idempotency,
                               error);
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
        VB_TRY(prepare(&updates, self, error));
        vb_status status = try_commit(self, updates, error);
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
    vb_manifest_output_clean(&self.draft.output, &self.snapshot.manifests);
    bool is_repeat = status == VB_OK && self.repeated_id != VB_NO_SNAPSHOT;
    *out = (vb_commit_outcome){
        .snapshot_id = self.snapshot.manifest_list ? change->snapshot_id : self.repeated_id,
        .parent_id = status == VB_OK && !is_repeat ? id_of(self.attempt.parent) : VB_NO_SNAPSHOT,
        .retries = self.backoff.retries,
        .is_repeat = is_repeat,
    };
    if (status == VB_OK && self.snapshot.manifest_list && table->committed)
        table->committed(table->committed_context, change->branch, out->parent_id,
                         out->snapshot_id);
    vb_arena_release(&self.attempt_arena);
    vb_arena_release(&self.arena);
    return status;
}
