/* The steps of a transaction: from what the caller gives to a pending step and its guard. */
#include <strings.h>

#include "api/transaction.h"
#include "column/arrow.h"
#include "column/mapped_stream.h"
#include "expr/assignments.h"
#include "expr/filter_key.h"
#include "expr/keys.h"
#include "iceberg/scan/metadata_columns.h"
#include "iceberg/write/input.h"
#include "vector/check.h"

/* What is done with the caller's rows on their way to the files. */
typedef struct intake {
    vb_transaction *transaction;
    vb_missing_columns missing;
    vb_idempotency *idempotency; /* NULL for rows that a replay may make again */
    vb_field_ids key_ids;
    vb_key_set *keys; /* or NULL */
} intake;

static vb_status refuse_row(const vb_stream *source, size_t row, const char *column,
                            vb_error *error)
{
    char place[VB_ERROR_MESSAGE_SIZE];
    source->locate(place, sizeof place, source, row);
    if (column)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s: the key column \"%s\" is null", place, column);
    return VB_FAIL(error, VB_INVALID_INPUT,
                   "%s: an earlier row has the same key; an upsert takes one row for each key",
                   place);
}

static vb_status collect_keys(const intake *in, vb_batch *batch, const vb_stream *source,
                              vb_error *error)
{
    for (size_t i = 0; i < in->key_ids.count; i++) {
        vb_column key;
        VB_TRY(vb_column_by_id(&key, &batch->arena, &batch->rows, in->key_ids.items[i], error));
        for (size_t row = 0; key.null_count && row < key.length; row++) {
            if (vb_column_is_null(&key, row))
                return refuse_row(source, row, key.field->name, error);
        }
    }
    size_t repeated;
    VB_TRY(vb_key_set_add(&repeated, in->keys, &batch->rows, 0, error));
    return repeated == SIZE_MAX ? VB_OK : refuse_row(source, repeated, NULL, error);
}

static vb_status take_batch(void *context, vb_batch *batch, const vb_stream *source,
                            vb_error *error)
{
    const intake *in = context;
    const vb_transaction *transaction = in->transaction;
    VB_TRY(vb_vectors_check(&batch->rows, &transaction->indexed.vectors,
                            transaction->metadata->schema, source,
                            vb_table_name(transaction->table), error));
    if (in->idempotency)
        VB_TRY(vb_idempotency_add_rows(in->idempotency, &batch->rows, error));
    return in->keys ? collect_keys(in, batch, source, error) : VB_OK;
}

static vb_status open_intake(vb_stream **out, intake *in, struct ArrowArrayStream *rows,
                             vb_error *error)
{
    const vb_schema *schema = in->transaction->metadata->schema;
    vb_stream *given;
    vb_stream *conformed;
    VB_TRY(vb_arrow_import_stream(&given, rows, error));
    VB_TRY(
        vb_input_conform(&conformed, &in->transaction->arena, given, schema, in->missing, error));
    return vb_stream_map(out, conformed, &schema->root, take_batch, in, error);
}

static vb_status write_rows(vb_data_files *out, intake in, struct ArrowArrayStream *rows,
                            vb_error *error)
{
    in.idempotency = &in.transaction->indexed.change.idempotency;
    vb_stream *stream;
    VB_TRY(open_intake(&stream, &in, rows, error));
    return vb_pending_write(out, in.transaction->pending, stream, error);
}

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

static vb_status add_removing(vb_transaction *transaction, removing_step *new, vb_error *error)
{
    static const char *const modes[] = {"merge-on-read", "copy-on-write"};
    static const char *const levels[] = {"serializable", "snapshot"};
    const vb_metadata *metadata = transaction->metadata;
    bool is_snapshot;
    VB_TRY(read_choice(&new->step.rewrites, metadata, new->operation, "mode", modes, error));
    VB_TRY(read_choice(&is_snapshot, metadata, new->operation, "isolation-level", levels, error));
    new->step.removes = true;
    new->step.rewrites |= metadata->format_version == 1;

    vb_guard *guard = &new->guard;
    guard->filter = new->step.filter;
    guard->files = new->step.files;
    guard->serializable = guard->by_keys || !is_snapshot;
    if (transaction->based_on) {
        guard->bases.count = 0;
        VB_TRY(add_base(guard, &transaction->arena, transaction->based_on, error));
    }
    VB_TRY(vb_transaction_plan(transaction, error));
    if (guard->bases.count)
        VB_TRY_ALLOC(VB_PUSH(&transaction->arena, &transaction->guards, *guard), error);
    return vb_pending_add(transaction->pending, &new->step, error);
}

/* The bases are taken now, so that a later scan cannot vouch for rows that were computed before. */
static vb_status take_bases(vb_guard *guard, vb_transaction *transaction, const vb_filter *filter,
                            vb_error *error)
{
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
    VB_TRY(vb_expr_compile(out, arena, filter, &transaction->metadata->schema->root, error));
    vb_bytes key = {0};
    if (idempotency->key)
        VB_TRY(vb_filter_key(&key, arena, filter, error));
    vb_idempotency_add_bytes(idempotency, key);
    return VB_OK;
}

static vb_status append(vb_transaction *transaction, struct ArrowArrayStream *rows, vb_error *error)
{
    vb_step step = {0};
    VB_TRY(write_rows(&step.files, (intake){.transaction = transaction}, rows, error));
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
    removing_step new = {.operation = "delete"};
    VB_TRY(compile_filter(&new.step.filter, transaction, filter, error));
    return add_removing(transaction, &new, error);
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
    removing_step new = {.operation = "update"};
    VB_TRY(compile_filter(&new.step.filter, transaction, filter, error));
    VB_TRY(write_rows(&new.step.files, (intake){.transaction = transaction}, rows, error));
    VB_TRY(table_key(&new.guard.keys, transaction, error));
    VB_TRY(take_bases(&new.guard, transaction, filter, error));
    const vb_snapshot *own =
        vb_metadata_head(transaction->metadata, transaction->indexed.change.branch);
    VB_TRY(add_base(&new.guard, &transaction->arena, own ? own->id : VB_NO_SNAPSHOT, error));
    return add_removing(transaction, &new, error);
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
    intake in = {transaction, .missing = VB_MISSING_ARE_REFUSED};
    VB_TRY(choose_key(&in.key_ids, transaction, join_cols, error));
    VB_TRY(vb_key_set_new(&in.keys, arena, &transaction->metadata->schema->root, in.key_ids.items,
                          in.key_ids.count, error));
    removing_step new = {"merge", .guard = {.keys = in.key_ids, .by_keys = true}};
    VB_TRY(write_rows(&new.step.files, in, rows, error));
    VB_TRY(vb_expr_of_keys(&new.step.filter, arena, in.keys, error));
    VB_TRY(take_bases(&new.guard, transaction, NULL, error));
    return add_removing(transaction, &new, error);
}

vb_status vb_transaction_upsert(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                vb_names join_cols, vb_error *error)
{
    vb_status status = begin_step(transaction, "upsert", error);
    if (status == VB_OK)
        status = end_step(transaction, upsert(transaction, rows, join_cols, error));
    return drop_rows(rows, status);
}

/* An update by a function. */
typedef struct caller_update {
    intake in;
    vb_update_fn function;
    void *context;
} caller_update;

static vb_status replace_by_function(vb_stream **out, void *context, vb_stream *removed,
                                     vb_error *error)
{
    caller_update *update = context;
    struct ArrowArrayStream old_rows;
    struct ArrowArrayStream new_rows = {0};
    VB_TRY(vb_arrow_export_stream(&old_rows, removed, error));
    VB_TRY(update->function(&new_rows, update->context, &old_rows, error));
    return open_intake(out, &update->in, &new_rows, error);
}

static vb_status set_function(vb_step *step, vb_transaction *transaction, const vb_update *update,
                              vb_error *error)
{
    const caller_update context = {
        {transaction, .missing = VB_MISSING_ARE_REFUSED}, update->function, update->context};
    step->replace = replace_by_function;
    step->replace_columns = &transaction->metadata->schema->root;
    step->context = vb_arena_copy(&transaction->arena, &context, sizeof context);
    VB_TRY_ALLOC(step->context, error);
    return VB_OK;
}

/* An update by a SET list. */
typedef struct set_update {
    const vb_transaction *transaction;
    const vb_assignments *assignments;
    vb_vector_definitions vectors; /* those that it sets: another writer's may be invalid */
} set_update;

static vb_status assign_batch(void *context, vb_batch *batch, const vb_stream *source,
                              vb_error *error)
{
    (void)source;
    const set_update *update = context;
    const vb_transaction *transaction = update->transaction;
    vb_column rows = batch->rows;
    VB_TRY(vb_assignments_apply(&batch->rows, &batch->arena, update->assignments, &rows, error));
    /* A changed row keeps its id; null stands for the sequence number of this commit. */
    vb_column *last = &batch->rows.children[rows.field->child_count - 1];
    if (last->field->id == VB_LAST_UPDATED_COLUMN_ID)
        VB_TRY(
            vb_column_repeat(last, &batch->arena, last->field, VB_NULL_VALUE, rows.length, error));
    return vb_vectors_check(&batch->rows, &update->vectors, transaction->metadata->schema, NULL,
                            vb_table_name(transaction->table), error);
}

static vb_status replace_by_assignments(vb_stream **out, void *context, vb_stream *removed,
                                        vb_error *error)
{
    return vb_stream_map(out, removed, removed->schema, assign_batch, context, error);
}

static vb_status set_assignments(vb_step *step, vb_transaction *transaction,
                                 const vb_update *update, vb_error *error)
{
    vb_arena *arena = &transaction->arena;
    set_update *context = step->context = VB_NEW(arena, set_update);
    VB_TRY_ALLOC(context, error);
    context->transaction = transaction;
    VB_TRY(vb_assignments_compile(&context->assignments, arena, update->set, update->filter.params,
                                  &transaction->metadata->schema->root, error));
    vb_idempotency_add_text(&transaction->indexed.change.idempotency, update->set);

    vb_field_ids set = {0};
    VB_TRY(vb_assignments_add_field_ids(NULL, &set, arena, context->assignments, error));
    for (size_t i = 0; i < set.count; i++) {
        const vb_vector_definition *vector =
            vb_vector_definition_of(&transaction->indexed.vectors, set.items[i]);
        VB_TRY_ALLOC(!vector || VB_PUSH(arena, &context->vectors, *vector), error);
    }
    step->replace = replace_by_assignments;
    return vb_carried_columns(&step->replace_columns, arena, transaction->metadata, error);
}

static vb_status update_rows(vb_transaction *transaction, const vb_update *update, vb_error *error)
{
    if (!update->set == !update->function)
        return VB_FAIL(error, VB_INVALID_INPUT, "an update needs either a SET list or a function");
    removing_step new = {.operation = "update"};
    VB_TRY(compile_filter(&new.step.filter, transaction, &update->filter, error));
    VB_TRY(update->set ? set_assignments(&new.step, transaction, update, error)
                       : set_function(&new.step, transaction, update, error));
    return add_removing(transaction, &new, error);
}

vb_status vb_transaction_update(vb_transaction *transaction, const vb_update *update,
                                vb_error *error)
{
    VB_TRY(begin_step(transaction, "update", error));
    return end_step(transaction, update_rows(transaction, update, error));
}
