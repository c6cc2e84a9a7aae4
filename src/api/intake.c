#include "api/intake.h"

#include "column/arrow.h"
#include "column/mapped_stream.h"
#include "vector/check.h"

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

static vb_status collect_keys(const vb_intake *in, vb_batch *batch, const vb_stream *source,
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

vb_status vb_intake_check_allowed(const vb_transaction *transaction, vb_batch *batch,
                                  vb_error *error)
{
    const size_t count = batch->rows.length;
    if (!transaction->allowed_rows)
        return VB_OK;
    uint8_t *bits = vb_bits_new(&batch->arena, count, true);
    VB_TRY_ALLOC(bits, error);
    vb_status status = vb_expr_narrow(bits, 0, transaction->allowed_rows, &batch->rows, error);
    if (status == VB_NO_MEMORY || (status == VB_OK && vb_bits_count(bits, 0, count) == count))
        return status;
    return VB_FAIL(error, VB_DENIED, "a new or changed row is not among the allowed rows");
}

static vb_status take_batch(void *context, vb_batch *batch, const vb_stream *source,
                            vb_error *error)
{
    const vb_intake *in = context;
    const vb_transaction *transaction = in->transaction;
    VB_TRY(vb_vectors_check(&batch->rows, &transaction->indexed.vectors,
                            transaction->metadata->schema, source,
                            vb_table_name(transaction->table), error));
    VB_TRY(vb_intake_check_allowed(transaction, batch, error));
    if (in->idempotency)
        VB_TRY(vb_idempotency_add_rows(in->idempotency, &batch->rows, error));
    return in->keys ? collect_keys(in, batch, source, error) : VB_OK;
}

vb_status vb_intake_open(vb_stream **out, vb_intake *in, struct ArrowArrayStream *rows,
                         vb_error *error)
{
    const vb_schema *schema = in->transaction->metadata->schema;
    vb_stream *given;
    vb_stream *conformed;
    VB_TRY(vb_arrow_import_stream(&given, rows, error));
    if (vb_sight_check_incoming(&in->transaction->sight, given->schema, error) != VB_OK) {
        vb_stream_close(given);
        return vb_failure(error);
    }
    VB_TRY(
        vb_input_conform(&conformed, &in->transaction->arena, given, schema, in->missing, error));
    return vb_stream_map(out, conformed, &schema->root, take_batch, in, error);
}

vb_status vb_intake_write(vb_data_files *out, vb_intake in, struct ArrowArrayStream *rows,
                          vb_error *error)
{
    in.idempotency = &in.transaction->indexed.change.idempotency;
    vb_stream *stream;
    VB_TRY(vb_intake_open(&stream, &in, rows, error));
    return vb_pending_write(out, in.transaction->pending, stream, error);
}

static vb_status check_written(const vb_transaction *transaction, const vb_attempt *attempt,
                               const vb_vector_definitions *vectors, vb_error *error)
{
    const vb_schema *schema = attempt->metadata->schema;
    const vb_plan_request no_files = {.io = attempt->io, .metadata = attempt->metadata};
    const vb_plan *plan;
    vb_stream *rows;
    VB_TRY(vb_plan_new_in(&plan, attempt->arena, &no_files, error));
    VB_TRY(vb_picks_open(&rows, plan, vb_pending_new_rows(transaction->pending), &schema->root,
                         error));
    VB_TRY_ALLOC(vb_stream_give(attempt->arena, rows), error);
    for (;;) {
        vb_batch *batch;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            return VB_OK;
        const vb_status status = vb_vectors_check(&batch->rows, vectors, schema, NULL,
                                                  vb_table_name(transaction->table), error);
        vb_batch_release(batch);
        VB_TRY(status);
    }
}

vb_status vb_intake_check_newly_declared(const vb_transaction *transaction,
                                         const vb_attempt *attempt, vb_error *error)
{
    vb_vector_definitions declared;
    VB_TRY(vb_vector_definitions_read(&declared, attempt->arena, &attempt->metadata->properties,
                                      attempt->metadata->schema, error));
    vb_vector_definitions unchecked = {0};
    for (size_t i = 0; i < declared.count; i++) {
        const int32_t id = declared.items[i].field->id;
        if (vb_schema_child(&transaction->metadata->schema->root, id) &&
            !vb_vector_definition_of(&transaction->indexed.vectors, id))
            VB_TRY_ALLOC(VB_PUSH(attempt->arena, &unchecked, declared.items[i]), error);
    }
    return unchecked.count ? check_written(transaction, attempt, &unchecked, error) : VB_OK;
}
