#include "api/transaction.h"

#include "api/intake.h"
#include <stdlib.h>

#include "api/alter.h"
#include "api/settings.h"
#include "http/digest.h"

static vb_status keep_text(const char **out, vb_arena *arena, const char *text, vb_error *error)
{
    *out = text ? vb_arena_strdup(arena, text) : NULL;
    VB_TRY_ALLOC(*out || !text, error);
    return VB_OK;
}

static vb_status evolve(vb_transaction *transaction, const vb_field *incoming, vb_error *error)
{
    vb_arena *arena = &transaction->arena;
    vb_field *columns = VB_NEW(arena, vb_field);
    VB_TRY_ALLOC(columns, error);
    VB_TRY(vb_field_copy(columns, arena, incoming, error));
    json_t *updates;
    VB_TRY(vb_edit_preview(&transaction->metadata, &updates, arena, transaction->metadata,
                           vb_edit_add_missing_columns, columns, error));
    transaction->new_columns = json_array_size(updates) ? columns : NULL;
    return VB_OK;
}

static vb_status apply_access(vb_transaction *transaction, const vb_access *access,
                              const vb_write_options *options, vb_error *error)
{
    vb_arena *arena = &transaction->arena;
    const vb_table_state state = {transaction->metadata, .schema = transaction->metadata->schema};
    VB_TRY(vb_sight_of(&transaction->sight, arena, access, &state, error));
    if (!access)
        return VB_OK;
    VB_TRY(vb_sight_filter(&transaction->allowed_rows, arena, &transaction->sight, NULL, error));
    if (options->idempotency_key && *options->idempotency_key) {
        vb_bytes key = vb_bytes_of_text(options->idempotency_key);
        VB_TRY(vb_access_qualify(&key, arena, access, error));
        VB_TRY_ALLOC(transaction->indexed.change.idempotency.key = vb_sha256_hex(arena, key),
                     error);
    }
    return VB_OK;
}

static vb_status start(vb_transaction *transaction, vb_table *handle,
                       const vb_write_options *options, const vb_field *incoming, vb_error *error)
{
    vb_arena *arena = &transaction->arena;
    vb_table *table = transaction->table;
    vb_change *change = &transaction->indexed.change;
    if (options->based_on < 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "based_on is not a snapshot id");
    if (options->evolve_schema || options->snapshot_properties.count)
        VB_TRY(vb_table_check_whole(handle, error));
    VB_TRY_ALLOC(vb_table_hold(arena, handle), error);
    vb_table_state state;
    VB_TRY(vb_table_pin_in(&state, arena, table, NULL, error));
    transaction->metadata = state.metadata;
    if (options->evolve_schema && !incoming)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "only a single append, upsert or overwrite can evolve the schema; alter "
                       "the table first");
    if (incoming)
        VB_TRY(evolve(transaction, incoming, error));

    const char *branch;
    VB_TRY(keep_text(&branch, arena, options->branch, error));
    VB_TRY(vb_indexed_change_begin(&transaction->indexed, arena, table->iceberg->io,
                                   transaction->metadata, branch, &transaction->run, error));
    change->edit = transaction->new_columns ? vb_edit_add_missing_columns : NULL;
    change->edit_context = transaction->new_columns;
    VB_TRY(keep_text(&change->idempotency.key, arena, options->idempotency_key, error));
    VB_TRY(apply_access(transaction, handle->access, options, error));
    VB_TRY(
        vb_settings_read_for_table(&change->summary, arena, options->snapshot_properties, error));
    return vb_pending_new(&transaction->pending, arena, &transaction->indexed.writing, error);
}

vb_status vb_transaction_begin_for(vb_transaction **out, vb_table *table,
                                   const vb_write_options *options, const vb_field *incoming,
                                   vb_error *error)
{
    static const vb_write_options defaults;
    options = options ? options : &defaults;
    *out = NULL;
    vb_transaction *transaction = malloc(sizeof *transaction);
    VB_TRY_ALLOC(transaction, error);
    *transaction = (vb_transaction){
        .table = vb_table_whole(table), .run = options->run, .based_on = options->based_on};
    const vb_status status = start(transaction, table, options, incoming, error);
    if (status == VB_OK)
        *out = transaction;
    else
        vb_transaction_close(transaction);
    return status;
}

vb_status vb_transaction_begin(vb_transaction **out, vb_table *table,
                               const vb_write_options *options, vb_error *error)
{
    VB_TRY(vb_table_check_whole(table, error));
    return vb_transaction_begin_for(out, table, options, NULL, error);
}

void vb_transaction_close(vb_transaction *transaction)
{
    if (!transaction)
        return;
    vb_arena_release(&transaction->arena);
    free(transaction);
}

vb_status vb_transaction_check_open(const vb_transaction *transaction, vb_error *error)
{
    if (transaction->ended)
        return VB_FAIL(error, VB_INVALID_INPUT, "the transaction %s", transaction->ended);
    return VB_OK;
}

static vb_status move_steps(vb_transaction *transaction, const vb_metadata *metadata,
                            vb_error *error)
{
    const vb_table_state state = {metadata,
                                  vb_metadata_head(metadata, transaction->indexed.change.branch),
                                  metadata->schema, .is_draft = transaction->new_columns != NULL};
    const vb_plan *plan;
    VB_TRY(vb_table_plan(&plan, transaction->table, &state, &transaction->run, error));
    /* Checked first, as a replay may be long and call the user's functions. */
    vb_status status = VB_OK;
    for (size_t i = 0; status == VB_OK && i < transaction->guards.count; i++)
        status = vb_guard_check(&transaction->guards.items[i], plan, transaction->metadata,
                                transaction->table->bases, &transaction->run, error);
    if (status == VB_CONFLICT)
        vb_error_prefix(error, "the write to %s conflicts", vb_table_name(transaction->table));
    const vb_plan *before = vb_pending_plan(transaction->pending);
    if (status == VB_OK && (!before || before->metadata != metadata))
        status = vb_pending_rebase(transaction->pending, plan, error);
    vb_plan_release(plan);
    return status;
}

/* Columns that two writers add at once can have the same id, though they differ. */
static bool same_columns(const vb_schema *a, const vb_schema *b)
{
    return a->id == b->id &&
           json_equal(json_object_get(a->json, "fields"), json_object_get(b->json, "fields"));
}

/* Rows that were read or rewritten in the old schema would lose the values of new columns. */
static vb_status check_current(vb_transaction *transaction, const vb_metadata *now, vb_error *error)
{
    const vb_metadata *then = transaction->metadata;
    const bool columns_differ = !same_columns(now->schema, then->schema);
    transaction->is_outdated = columns_differ || now->format_version != then->format_version;
    if (!transaction->is_outdated)
        return VB_OK;
    return VB_FAIL(error, VB_CONFLICT,
                   "the write to %s conflicts: another writer has changed the table's %s; nothing "
                   "was committed, so read the rows again and write once more",
                   vb_table_name(transaction->table),
                   columns_differ ? "columns" : "format version");
}

/* Looks up the table's latest version without showing it to the handle's reads. If another write is
 * running on the handle, perhaps around this very call, that is left to the commit. */
static vb_status look_ahead(const vb_metadata **latest, vb_transaction *transaction,
                            vb_error *error)
{
    vb_table *table = transaction->table;
    if (pthread_mutex_trylock(&table->writing) != 0)
        return VB_OK;
    vb_status status = vb_iceberg_table_refresh(table->iceberg, error);
    *latest = table->iceberg->metadata;
    if (status == VB_OK && !vb_metadata_hold(&transaction->arena, *latest))
        status = VB_FAIL_MEMORY(error);
    pthread_mutex_unlock(&table->writing);
    return status;
}

vb_status vb_transaction_plan(vb_transaction *transaction, vb_error *error)
{
    if (vb_pending_plan(transaction->pending))
        return VB_OK;
    /* Work on an older snapshot would only be redone, and expiry may have taken its files. */
    const vb_metadata *latest = transaction->metadata;
    if (!transaction->is_fresh && !transaction->new_columns)
        VB_TRY(look_ahead(&latest, transaction, error));
    /* If the columns have changed, the commit is where that is reported. */
    const bool fits = same_columns(latest->schema, transaction->metadata->schema);
    return move_steps(transaction, fits ? latest : transaction->metadata, error);
}

static vb_status prepare(void *context, vb_attempt *attempt, vb_error *error)
{
    vb_transaction *transaction = context;
    if (transaction->condition.prepare)
        VB_TRY(transaction->condition.prepare(transaction->condition.context, attempt, error));
    const bool has_plan = vb_pending_plan(transaction->pending) != NULL;
    if (has_plan || transaction->new_columns)
        VB_TRY(check_current(transaction, attempt->metadata, error));
    if (has_plan)
        VB_TRY(move_steps(transaction, attempt->metadata, error));
    VB_TRY(vb_intake_check_newly_declared(transaction, attempt, error));
    VB_TRY(vb_pending_settle(&transaction->result, transaction->pending, error));
    attempt->change->added = transaction->result.added;
    attempt->change->removed = transaction->result.removed;
    return VB_OK;
}

static vb_commit_result result_of(const vb_commit_outcome *outcome,
                                  const vb_pending_result *pending)
{
    vb_commit_result result = {.retries = outcome->retries, .repeated = outcome->is_repeat};
    if (outcome->snapshot_id != VB_NO_SNAPSHOT)
        result.snapshot_id = outcome->snapshot_id;
    if (outcome->is_repeat)
        return result;
    result.added_rows = pending->added_rows;
    result.deleted_rows = pending->removed_rows;
    for (size_t i = 0; i < pending->added.count; i++)
        result.added_files += pending->added.items[i].content == VB_CONTENT_DATA;
    return result;
}

static vb_status commit(vb_commit_result *out, vb_transaction *transaction, vb_error *error)
{
    vb_table *table = transaction->table;
    const char *branch = transaction->indexed.change.branch;
    const vb_participant participant = {.prepare = prepare, .context = transaction};
    vb_commit_outcome outcome;
    bool kept;
    const vb_status status = vb_indexed_change_commit(&outcome, &kept, &transaction->indexed,
                                                      table->iceberg, participant, error);
    if (kept)
        vb_pending_keep(transaction->pending);
    VB_TRY(status);
    *out = result_of(&outcome, &transaction->result);
    if (transaction->sight.access) /* it may count rewritten files of other rows */
        out->added_files = 0;
    if (out->snapshot_id && !out->repeated)
        vb_index_upkeep(table->iceberg, branch, out->added_rows, &transaction->run);
    return VB_OK;
}

vb_status vb_transaction_commit(vb_commit_result *out, vb_transaction *transaction, vb_error *error)
{
    VB_TRY(vb_transaction_check_open(transaction, error));
    transaction->ended = "has ended";
    vb_commit_result ignored;
    vb_table_begin_write(transaction->table);
    const vb_status status = commit(out ? out : &ignored, transaction, error);
    vb_table_end_write(transaction->table);
    return status;
}
