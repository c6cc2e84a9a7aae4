/* The writes that are a transaction of one step. */
#include "api/transaction.h"

vb_status vb_table_append(vb_commit_result *out, vb_table *table, struct ArrowArrayStream *rows,
                          const vb_write_options *options, vb_error *error)
{
    vb_transaction transaction;
    vb_status status =
        vb_transaction_init(&transaction, table, options ? options : &(vb_write_options){0}, error);
    if (status == VB_OK)
        status = vb_transaction_append(&transaction, rows, error);
    else if (rows->release)
        rows->release(rows);
    if (status == VB_OK)
        status = vb_transaction_commit(out, &transaction, error);
    vb_transaction_release(&transaction);
    return status;
}
