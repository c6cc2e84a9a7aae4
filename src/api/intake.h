/* What is done with a caller's rows on their way to a transaction's files: they are fitted to the
 * schema, checked, and noted for the idempotency key and for an upsert. */
#ifndef VB_API_INTAKE_H
#define VB_API_INTAKE_H

#include "api/transaction.h"
#include "expr/keys.h"
#include "iceberg/write/input.h"

typedef struct vb_intake {
    vb_transaction *transaction;
    vb_missing_columns missing;
    vb_idempotency *idempotency; /* NULL for rows that a replay may make again */
    vb_field_ids key_ids;
    vb_key_set *keys; /* optional: takes the rows' keys, which must be whole and differ */
} vb_intake;

/* Each takes `rows`, also on failure. The stream borrows `in`. */
vb_status vb_intake_open(vb_stream **out, vb_intake *in, struct ArrowArrayStream *rows,
                         vb_error *error);

/* Writes the files of a step, and adds the rows to the digest of the idempotency key. */
vb_status vb_intake_write(vb_data_files *out, vb_intake in, struct ArrowArrayStream *rows,
                          vb_error *error);

/* Reads the written rows back to check the vector columns that another writer has declared since
 * the transaction began, if there are any. */
vb_status vb_intake_check_newly_declared(const vb_transaction *transaction,
                                         const vb_attempt *attempt, vb_error *error);

/* VB_DENIED unless all the rows are within the transaction's access. */
vb_status vb_intake_check_allowed(const vb_transaction *transaction, vb_batch *batch,
                                  vb_error *error);

#endif
