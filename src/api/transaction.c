#include "api/transaction.h"

#include "column/arrow.h"
#include "column/conform.h"
#include "vector/check.h"

static vb_status set_summary(vb_transaction *transaction, vb_pairs pairs, vb_error *error)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const vb_pair pair = pairs.items[i];
        if (!pair.key || !pair.value)
            return VB_FAIL(error, VB_INVALID_INPUT, "a snapshot property needs a key and a value");
        if (vb_vector_key_is_reserved(pair.key))
            return VB_FAIL(error, VB_INVALID_INPUT, "the snapshot property \"%s\" is reserved",
                           pair.key);
        VB_TRY(vb_properties_set(&transaction->change.summary, &transaction->arena, pair.key,
                                 pair.value, error));
    }
    return VB_OK;
}

static vb_status prepare_writing(vb_transaction *transaction, vb_error *error)
{
    vb_arena *arena = &transaction->arena;
    const vb_metadata *metadata = transaction->metadata;
    vb_io *io = transaction->table->iceberg->io;
    vb_vector_definitions *vectors = &transaction->vectors;
    VB_TRY(
        vb_vector_definitions_read(vectors, arena, &metadata->properties, metadata->schema, error));
    int32_t *ids = VB_NEW_ARRAY(arena, int32_t, vectors->count);
    VB_TRY_ALLOC(ids, error);
    for (size_t i = 0; i < vectors->count; i++)
        ids[i] = vectors->items[i].field->id;

    VB_TRY(
        vb_index_writer_new(&transaction->index, arena, io, metadata, &transaction->change, error));
    transaction->writing = (vb_data_writer_options){
        .io = io,
        .metadata = metadata,
        .run = &transaction->run,
        .observer = vb_index_writer_observer(transaction->index),
        .vector_ids = vectors->count ? ids : NULL,
        .vector_id_count = vectors->count,
    };
    return VB_OK;
}

vb_status vb_transaction_init(vb_transaction *out, vb_table *table, const vb_write_options *options,
                              vb_error *error)
{
    *out = (vb_transaction){.table = table, .run = options->run};
    vb_table_state state;
    VB_TRY(vb_table_pin(&state, table, NULL, error));
    const bool held = vb_metadata_hold(&out->arena, state.metadata);
    vb_metadata_release(state.metadata);
    VB_TRY_ALLOC(held, error);
    out->metadata = state.metadata;

    VB_TRY(vb_change_begin(&out->change, out->metadata, error));
    out->change.schema = out->metadata->schema;
    out->change.run = &out->run;
    if (options->branch) {
        out->change.branch = vb_arena_strdup(&out->arena, options->branch);
        VB_TRY_ALLOC(out->change.branch, error);
    }
    VB_TRY(set_summary(out, options->snapshot_properties, error));
    return prepare_writing(out, error);
}

static vb_status write_stream(vb_transaction *transaction, vb_arena *arena,
                              struct ArrowArrayStream *rows, vb_error *error)
{
    const vb_schema *schema = transaction->metadata->schema;
    vb_stream *source, *stream;
    VB_TRY(vb_arrow_import_stream(&source, rows, error));
    VB_TRY(vb_stream_conform(&stream, source, &schema->root, error));
    VB_TRY_ALLOC(vb_stream_give(arena, stream), error);
    vb_data_writer *writer;
    VB_TRY(vb_data_writer_new(&writer, arena, &transaction->writing, error));

    for (int64_t done = 0;;) {
        vb_batch *batch;
        VB_TRY(stream->next(&batch, stream, error));
        if (!batch)
            break;
        done += (int64_t)batch->rows.length;
        vb_status status = vb_vectors_check(&batch->rows, &transaction->vectors, schema, stream,
                                            vb_table_name(transaction->table), error);
        if (status == VB_OK)
            status = vb_data_writer_append(writer, &batch->rows, error);
        vb_batch_release(batch);
        VB_TRY(status);
        VB_TRY(vb_run_report(&transaction->run, "writing rows", done, 0, error));
    }
    return vb_data_writer_finish(&transaction->change.added, &transaction->arena, writer, error);
}

vb_status vb_transaction_append(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                vb_error *error)
{
    vb_arena arena = {0};
    const vb_status status = write_stream(transaction, &arena, rows, error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_transaction_commit(vb_commit_result *out, vb_transaction *transaction, vb_error *error)
{
    vb_change *change = &transaction->change;
    vb_iceberg_table *iceberg = transaction->table->iceberg;
    const vb_participant participant = vb_index_writer_participant(transaction->index);
    change->participants = &participant;
    change->participant_count = 1;
    vb_commit_result result = {.added_files = (int64_t)change->added.count};
    for (size_t i = 0; i < change->added.count; i++)
        result.added_rows += change->added.items[i].record_count;

    vb_table_begin_write(transaction->table);
    vb_commit_outcome outcome;
    const vb_status status = vb_commit(&outcome, iceberg, change, error);
    transaction->kept = status == VB_OK || status == VB_COMMIT_UNKNOWN;
    if (transaction->kept)
        vb_index_writer_keep(transaction->index);
    if (status == VB_OK && outcome.snapshot_id != VB_NO_SNAPSHOT) {
        result.snapshot_id = outcome.snapshot_id;
        result.retries = outcome.retries;
        vb_index_upkeep(iceberg, change->branch, result.added_rows, change->run);
    }
    vb_table_end_write(transaction->table);
    if (status == VB_OK && out)
        *out = result;
    return status;
}

void vb_transaction_release(vb_transaction *transaction)
{
    if (!transaction->kept)
        vb_data_files_remove(transaction->table->iceberg->io, &transaction->change.added);
    vb_arena_release(&transaction->arena);
}
