/* The steps of a transaction: from what the caller gives to a pending step and its guard. */
#include <strings.h>

#include "api/intake.h"
#include "api/replacement.h"
#include "expr/filter_key.h"

/* Reads a property that has two values. `out` tells whether it has the second. */
static vb_status read_choice(bool *out, const vb_metadata *metadata, const char *operation,
                             const char *setting, const char *const choices[2], vb_error *error)
{
    char key[64];
    (void)snprintf(key, sizeof key, "write.%s.%s", operation, setting);
    const char *value = vb_properties_get(&metadata->properties, key);
    *out = value && strcasecmp(value, choices[1]) == 0;
    if (value && !*out && strcasecmp(value, choices[0]) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "the table property %s is \"%s\"; use %s or %s",
                       key, value, choices[0], choices[1]);
    return VB_OK;
}

/* A step that removes rows, while it is put together. */
typedef struct removing_step {
    const char *operation; /* whose `write.*` properties it follows */
    vb_step step;
    vb_guard guard;
} removing_step;

static vb_status add_base(vb_guard *guard, vb_arena *arena, int64_t snapshot_id, vb_error *error)
{
    VB_TRY_ALLOC(VB_PUSH(arena, &guard->bases, (vb_base){.snapshot_id = snapshot_id}), error);
    return VB_OK;
}

static vb_status add_removing(vb_transaction *transaction, removing_step *removal, vb_error *error)
{
    static const char *const modes[] = {"merge-on-read", "copy-on-write"};
    static const char *const levels[] = {"serializable", "snapshot"};
    const vb_metadata *metadata = transaction->metadata;
    bool is_snapshot;
    VB_TRY(
        read_choice(&removal->step.rewrites, metadata, removal->operation, "mode", modes, error));
    VB_TRY(
        read_choice(&is_snapshot, metadata, removal->operation, "isolation-level", levels, error));
    removal->step.removes = true;
    removal->step.rewrites |= metadata->format_version == 1;

    vb_guard *guard = &removal->guard;
    guard->filter = removal->step.filter;
    guard->files = removal->step.files;
    guard->serializable = guard->by_keys || !is_snapshot;
    if (transaction->based_on) {
        guard->bases.count = 0;
        VB_TRY(add_base(guard, &transaction->arena, transaction->based_on, error));
    }
    VB_TRY(vb_transaction_plan(transaction, error));
    if (guard->bases.count)
        VB_TRY_ALLOC(VB_PUSH(&transaction->arena, &transaction->guards, *guard), error);
    return vb_pending_add(transaction->pending, &removal->step, error);
}

/* The bases are taken now, so that a later scan cannot vouch for rows that were computed before. */
static vb_status take_bases(vb_guard *guard, vb_transaction *transaction, const vb_filter *filter,
                            vb_error *error)
{
    if (transaction->sight.access) /* the scans were made through another handle */
        return VB_OK;
    return vb_bases_list(&guard->bases, &transaction->arena, transaction->table->bases,
                         transaction->indexed.change.branch, &transaction->metadata->schema->root,
                         filter, error);
}

static vb_status begin_step(vb_transaction *transaction, const char *kind, vb_error *error)
{
    VB_TRY(vb_transaction_check_open(transaction, error));
    transaction->ended = "is in the middle of another step";
    vb_idempotency_add_text(&transaction->indexed.change.idempotency, kind);
    return VB_OK;
}

static vb_status end_step(vb_transaction *transaction, vb_status status)
{
    transaction->ended = status == VB_OK ? NULL : "has a step that failed, so it cannot go on";
    return status;
}

/* Releases rows that a failure has kept from being read. */
static vb_status drop_rows(struct ArrowArrayStream *rows, vb_status status)
{
    if (rows && rows->release)
        rows->release(rows);
    return status;
}

static vb_status compile_filter(const vb_expr **out, vb_transaction *transaction,
                                const vb_filter *filter, vb_error *error)
{
    if (!filter || !filter->text)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the write needs a filter; to mean all rows of %s, give TRUE",
                       vb_table_name(transaction->table));
    vb_arena *arena = &transaction->arena;
    vb_idempotency *idempotency = &transaction->indexed.change.idempotency;
    VB_TRY(vb_sight_filter(out, arena, &transaction->sight, filter, error));
    vb_bytes key = {0};
    if (idempotency->key)
        VB_TRY(vb_filter_key(&key, arena, filter, error));
    vb_idempotency_add_bytes(idempotency, key);
    return VB_OK;
}

static vb_status append(vb_transaction *transaction, struct ArrowArrayStream *rows, vb_error *error)
{
    vb_step step = {0};
    VB_TRY(vb_intake_write(&step.files, (vb_intake){.transaction = transaction}, rows, error));
    return vb_pending_add(transaction->pending, &step, error);
}

vb_status vb_transaction_append(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                vb_error *error)
{
    vb_status status = begin_step(transaction, "append", error);
    if (status == VB_OK)
        status = end_step(transaction, append(transaction, rows, error));
    return drop_rows(rows, status);
}

static vb_status delete_rows(vb_transaction *transaction, const vb_filter *filter, vb_error *error)
{
    removing_step removal = {.operation = "delete"};
    VB_TRY(compile_filter(&removal.step.filter, transaction, filter, error));
    return add_removing(transaction, &removal, error);
}

vb_status vb_transaction_delete(vb_transaction *transaction, const vb_filter *filter,
                                vb_error *error)
{
    VB_TRY(begin_step(transaction, "delete", error));
    return end_step(transaction, delete_rows(transaction, filter, error));
}

static vb_status table_key(vb_field_ids *out, vb_transaction *transaction, vb_error *error)
{
    const vb_schema *schema = transaction->metadata->schema;
    for (size_t i = 0; i < schema->identifier_count; i++)
        VB_TRY_ALLOC(VB_PUSH(&transaction->arena, out, schema->identifier_ids[i]), error);
    return VB_OK;
}

static vb_status overwrite(vb_transaction *transaction, struct ArrowArrayStream *rows,
                           const vb_filter *filter, vb_error *error)
{
    removing_step removal = {.operation = "update"};
    VB_TRY(vb_sight_check_replacing(&transaction->sight, error));
    VB_TRY(compile_filter(&removal.step.filter, transaction, filter, error));
    VB_TRY(
        vb_intake_write(&removal.step.files, (vb_intake){.transaction = transaction}, rows, error));
    VB_TRY(table_key(&removal.guard.keys, transaction, error));
    VB_TRY(take_bases(&removal.guard, transaction, filter, error));
    const vb_snapshot *own =
        vb_metadata_head(transaction->metadata, transaction->indexed.change.branch);
    VB_TRY(add_base(&removal.guard, &transaction->arena, own ? own->id : VB_NO_SNAPSHOT, error));
    return add_removing(transaction, &removal, error);
}

vb_status vb_transaction_overwrite(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                   const vb_filter *filter, vb_error *error)
{
    vb_status status = begin_step(transaction, "overwrite", error);
    if (status == VB_OK)
        status = end_step(transaction, overwrite(transaction, rows, filter, error));
    return drop_rows(rows, status);
}

static vb_status choose_key(vb_field_ids *out, vb_transaction *transaction, vb_names names,
                            vb_error *error)
{
    if (names.count == 0)
        VB_TRY(table_key(out, transaction, error));
    for (size_t i = 0; i < names.count; i++) {
        const vb_field *field;
        VB_TRY(
            vb_field_resolve(&field, &transaction->metadata->schema->root, names.items[i], error));
        if (vb_kind_is_real(field->kind) || vb_kind_is_nested(field->kind))
            return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is of type %s, which cannot be a key",
                           names.items[i], vb_field_type_text(&transaction->arena, field));
        VB_TRY_ALLOC(VB_PUSH(&transaction->arena, out, field->id), error);
    }
    if (out->count == 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s has no key; name the columns that the upsert is to join on",
                       vb_table_name(transaction->table));
    vb_idempotency_add_bytes(&transaction->indexed.change.idempotency,
                             vb_bytes_of(out->items, out->count * sizeof *out->items));
    return VB_OK;
}

static vb_status upsert(vb_transaction *transaction, struct ArrowArrayStream *rows,
                        vb_names join_cols, vb_error *error)
{
    vb_arena *arena = &transaction->arena;
    vb_intake in = {transaction, .missing = VB_MISSING_ARE_REFUSED};
    VB_TRY(vb_sight_check_replacing(&transaction->sight, error));
    VB_TRY(choose_key(&in.key_ids, transaction, join_cols, error));
    VB_TRY(vb_key_set_new(&in.keys, arena, &transaction->metadata->schema->root, in.key_ids.items,
                          in.key_ids.count, error));
    removing_step removal = {"merge", .guard = {.keys = in.key_ids, .by_keys = true}};
    VB_TRY(vb_intake_write(&removal.step.files, in, rows, error));
    VB_TRY(vb_expr_of_keys(&removal.step.filter, arena, in.keys, error));
    VB_TRY(vb_expr_and(&removal.step.filter, arena, transaction->allowed_rows, removal.step.filter,
                       error));
    VB_TRY(take_bases(&removal.guard, transaction, NULL, error));
    return add_removing(transaction, &removal, error);
}

vb_status vb_transaction_upsert(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                vb_names join_cols, vb_error *error)
{
    vb_status status = begin_step(transaction, "upsert", error);
    if (status == VB_OK)
        status = end_step(transaction, upsert(transaction, rows, join_cols, error));
    return drop_rows(rows, status);
}

static vb_status replace_keys(vb_transaction *transaction, const vb_key_set *keys,
                              struct ArrowArrayStream *rows, vb_error *error)
{
    removing_step removal = {.operation = "merge"};
    VB_TRY(
        vb_intake_write(&removal.step.files, (vb_intake){.transaction = transaction}, rows, error));
    VB_TRY(vb_expr_of_keys(&removal.step.filter, &transaction->arena, keys, error));
    return add_removing(transaction, &removal, error);
}

vb_status vb_transaction_replace_keys(vb_transaction *transaction, const vb_key_set *keys,
                                      struct ArrowArrayStream *rows, vb_error *error)
{
    vb_status status = begin_step(transaction, "replace", error);
    if (status == VB_OK)
        status = end_step(transaction, replace_keys(transaction, keys, rows, error));
    return drop_rows(rows, status);
}

static vb_status update_rows(vb_transaction *transaction, const vb_update *update, vb_error *error)
{
    removing_step removal = {.operation = "update"};
    VB_TRY(compile_filter(&removal.step.filter, transaction, &update->filter, error));
    VB_TRY(vb_replacement_set(&removal.step, transaction, update, error));
    return add_removing(transaction, &removal, error);
}

vb_status vb_transaction_update(vb_transaction *transaction, const vb_update *update,
                                vb_error *error)
{
    VB_TRY(begin_step(transaction, "update", error));
    return end_step(transaction, update_rows(transaction, update, error));
}
