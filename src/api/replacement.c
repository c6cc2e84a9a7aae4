#include "api/replacement.h"

#include "api/intake.h"
#include "column/arrow.h"
#include "column/mapped_stream.h"
#include "expr/assignments.h"
#include "iceberg/scan/metadata_columns.h"
#include "vector/check.h"

/* An update by a function. */
typedef struct caller_update {
    vb_intake in;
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
    return vb_intake_open(out, &update->in, &new_rows, error);
}

static vb_status set_function(vb_step *step, vb_transaction *transaction, const vb_update *update,
                              vb_error *error)
{
    VB_TRY(vb_sight_check_replacing(&transaction->sight, error));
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
    VB_TRY(vb_intake_check_allowed(transaction, batch, error));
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
                                  &transaction->sight.schema->root, error));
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

vb_status vb_replacement_set(vb_step *step, vb_transaction *transaction, const vb_update *update,
                             vb_error *error)
{
    if (!update->set == !update->function)
        return VB_FAIL(error, VB_INVALID_INPUT, "an update needs either a SET list or a function");
    return update->set ? set_assignments(step, transaction, update, error)
                       : set_function(step, transaction, update, error);
}
