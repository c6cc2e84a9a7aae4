/* Snapshot expiry: commit first, then delete what the commit has put out of reach. */
#include "api/alter.h"
#include "api/cleanup.h"
#include "api/report.h"
#include "api/times.h"
#include "base/clock.h"
#include "iceberg/maintain/retention.h"

typedef struct expiry {
    vb_arena arena; /* holds `before` */
    const vb_iceberg_table *table;
    const vb_run *run;
    bool is_checked; /* the table has been found to have one name */
    vb_retention retention;
    const vb_metadata *before;
    const vb_metadata *after; /* retained */
} expiry;

static vb_status read_options(vb_retention *out, const vb_expire_options *options, vb_error *error)
{
    *out = (vb_retention){.now_ms = vb_clock_now_ms(),
                          .has_cutoff = options->older_than != NULL,
                          .retain_last = options->retain_last,
                          .snapshot_ids = options->snapshot_ids,
                          .snapshot_id_count = options->snapshot_id_count};
    if (options->retain_last < 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "at least one snapshot must be retained");
    if (options->snapshot_id_count && (options->older_than || options->retain_last))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "give either snapshot ids, or an age and a number to retain");
    return out->has_cutoff
               ? vb_parse_cutoff(&out->cutoff_ms, options->older_than, out->now_ms, error)
               : VB_OK;
}

static vb_status choose_expired(void *context, json_t *updates, vb_arena *arena,
                                const vb_metadata *metadata, vb_error *error)
{
    expiry *self = context;
    vb_arena_reset(&self->arena);
    VB_TRY_ALLOC(vb_metadata_hold(&self->arena, metadata), error);
    self->before = metadata;
    VB_TRY(vb_iceberg_table_check_owner(self->table, metadata, error));
    VB_TRY(vb_retention_apply(updates, arena, metadata, &self->retention, error));
    /* It may take long, so a lost race does not repeat it. */
    if (json_array_size(updates) && !self->is_checked) {
        VB_TRY(vb_cleanup_check_one_name(self->table, metadata, self->run, error));
        self->is_checked = true;
    }
    return VB_OK;
}

static vb_status pretend(expiry *self, vb_arena *arena, vb_iceberg_table *table, vb_error *error)
{
    json_t *updates = vb_json_own(arena, json_array());
    VB_TRY_ALLOC(updates, error);
    VB_TRY(vb_iceberg_table_refresh(table, error));
    VB_TRY(choose_expired(self, updates, arena, table->metadata, error));
    return vb_metadata_apply(&self->after, table->metadata, updates, error);
}

static vb_status commit(expiry *self, vb_iceberg_table *table, const vb_run *run, vb_error *error)
{
    VB_TRY(vb_commit_edit(table, choose_expired, self, run, error));
    self->after = vb_metadata_retain(table->metadata);
    return VB_OK;
}

static vb_status clean_up(vb_garbage *garbage, const expiry *self, bool dry_run, vb_error *error)
{
    if (self->after == self->before)
        return VB_OK;
    VB_TRY(vb_garbage_add_expired(garbage, self->before, self->after, error));
    /* What was out of reach before may be a running writer's. That is listed last, so as to miss
     * nothing that has been written in between. */
    VB_TRY(vb_cleanup_visit_index(garbage, self->after, vb_garbage_add, error));
    VB_TRY(vb_cleanup_visit_index(garbage, self->before, vb_garbage_spare, error));
    vb_garbage_settle(garbage);
    return dry_run ? VB_OK : vb_garbage_delete(garbage, INT64_MAX, error);
}

static json_t *report_expiry(const char *name, const expiry *self, const vb_garbage *garbage,
                             bool dry_run)
{
    json_t *ids = json_array();
    json_t *refs = json_array();
    for (size_t i = 0; i < self->before->snapshot_count; i++)
        if (!vb_metadata_snapshot(self->after, self->before->snapshots[i]->id))
            ids = vb_json_push(ids, vb_report_snapshot_id(self->before->snapshots[i]->id));
    for (size_t i = 0; i < self->before->ref_count; i++)
        if (!vb_metadata_ref(self->after, self->before->refs[i].name))
            refs = vb_json_push(refs, json_string(self->before->refs[i].name));
    return json_pack("{ss sb so so so}", "table", name, "dry_run", dry_run, "snapshot_ids", ids,
                     "refs", refs, "files", vb_cleanup_report(garbage));
}

static vb_status expire(char **json, expiry *self, vb_arena *arena, vb_table *table,
                        const vb_expire_options *options, vb_error *error)
{
    VB_TRY(read_options(&self->retention, options, error));
    VB_TRY(vb_cleanup_check_current(table->iceberg, error));
    vb_table_begin_write(table);
    vb_status status = options->dry_run ? pretend(self, arena, table->iceberg, error)
                                        : commit(self, table->iceberg, &options->run, error);
    vb_table_end_write(table);
    VB_TRY(status);

    vb_garbage garbage = {.arena = arena, .io = table->iceberg->io, .run = &options->run};
    VB_TRY_AT(clean_up(&garbage, self, options->dry_run, error), error, "%s",
              options->dry_run ? "cannot tell which files would be deleted"
                               : "the snapshots have expired, but their files are left as orphans");
    return vb_report_deliver(
        json, report_expiry(vb_table_name(table), self, &garbage, options->dry_run), error);
}

vb_status vb_table_expire(char **json, vb_table *table, const vb_expire_options *options,
                          vb_error *error)
{
    *json = NULL;
    VB_TRY(vb_table_check_whole(table, error));
    vb_arena arena = {0};
    static const vb_expire_options defaults;
    options = options ? options : &defaults;
    expiry self = {.table = table->iceberg, .run = &options->run};
    vb_status status = expire(json, &self, &arena, table, options, error);
    vb_metadata_release(self.after);
    vb_arena_release(&self.arena);
    vb_arena_release(&arena);
    return status;
}
