/* The writes that are a transaction of one step. */
#include "api/transaction.h"
#include "column/arrow.h"

/* The arguments of any of them. */
typedef struct request {
    enum {
        APPEND,
        DELETE,
        UPDATE,
        UPSERT,
        OVERWRITE
    } kind;
    struct ArrowArrayStream *rows;
    const vb_filter *filter;
    const vb_update *update;
    vb_names join_cols;
} request;

static vb_status run_step(vb_transaction *transaction, const request *step, vb_error *error)
{
    switch (step->kind) {
    case APPEND:
        return vb_transaction_append(transaction, step->rows, error);
    case DELETE:
        return vb_transaction_delete(transaction, step->filter, error);
    case UPDATE:
        return vb_transaction_update(transaction, step->update, error);
    case UPSERT:
        return vb_transaction_upsert(transaction, step->rows, step->join_cols, error);
    default:
        return vb_transaction_overwrite(transaction, step->rows, step->filter, error);
    }
}

/* The schema lasts as long as `rows`. */
static vb_status peek_at_schema(const vb_field **out, struct ArrowArrayStream *rows,
                                vb_error *error)
{
    vb_stream *stream;
    VB_TRY(vb_arrow_import_stream(&stream, rows, error));
    *out = stream->schema;
    return vb_arrow_export_stream(rows, stream, error);
}

static vb_status write_once(vb_commit_result *out, bool *is_outdated, vb_table *table,
                            const request *step, const vb_write_options *options, vb_error *error)
{
    const vb_field *incoming = NULL;
    if (step->rows && options && options->evolve_schema)
        VB_TRY(peek_at_schema(&incoming, step->rows, error));
    /* These apply to the head, so work on an older snapshot would only be redone. */
    const bool refreshes = step->kind == APPEND ? incoming != NULL : step->kind != OVERWRITE;
    if (refreshes)
        VB_TRY(vb_table_refresh(table, error));
    vb_transaction *transaction;
    VB_TRY(vb_transaction_begin_for(&transaction, table, options, incoming, error));
    transaction->is_fresh = refreshes;
    vb_status status = run_step(transaction, step, error);
    if (status == VB_OK)
        status = vb_transaction_commit(out, transaction, error);
    *is_outdated = transaction->is_outdated;
    vb_transaction_close(transaction);
    return status;
}

static vb_status write_step(vb_commit_result *out, vb_table *table, request step,
                            const vb_write_options *options, vb_error *error)
{
    vb_status status;
    bool is_outdated;
    /* With no stream to consume, a write can start again on the table's new schema. */
    do {
        is_outdated = false;
        status = write_once(out, &is_outdated, table, &step, options, error);
    } while (is_outdated && !step.rows);
    if (step.rows && step.rows->release)
        step.rows->release(step.rows);
    return vb_access_conceal(table->access, status, error);
}

vb_status vb_table_append(vb_commit_result *out, vb_table *table, struct ArrowArrayStream *rows,
                          const vb_write_options *options, vb_error *error)
{
    return write_step(out, table, (request){APPEND, .rows = rows}, options, error);
}

vb_status vb_table_delete(vb_commit_result *out, vb_table *table, const vb_filter *filter,
                          const vb_write_options *options, vb_error *error)
{
    return write_step(out, table, (request){DELETE, .filter = filter}, options, error);
}

vb_status vb_table_update(vb_commit_result *out, vb_table *table, const vb_update *update,
                          const vb_write_options *options, vb_error *error)
{
    return write_step(out, table, (request){UPDATE, .update = update}, options, error);
}

vb_status vb_table_upsert(vb_commit_result *out, vb_table *table, struct ArrowArrayStream *rows,
                          vb_names join_cols, const vb_write_options *options, vb_error *error)
{
    return write_step(out, table, (request){UPSERT, rows, .join_cols = join_cols}, options, error);
}

vb_status vb_table_overwrite(vb_commit_result *out, vb_table *table, struct ArrowArrayStream *rows,
                             const vb_filter *filter, const vb_write_options *options,
                             vb_error *error)
{
    return write_step(out, table, (request){OVERWRITE, rows, .filter = filter}, options, error);
}
