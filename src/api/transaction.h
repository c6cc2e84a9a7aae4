/* Every write of rows is a transaction, of one step or more. */
#ifndef VB_API_TRANSACTION_H
#define VB_API_TRANSACTION_H

#include "api/handle.h"
#include "api/indexed_change.h"
#include "iceberg/write/conflict.h"
#include "iceberg/write/pending.h"

struct vb_transaction {
    vb_arena arena;
    vb_table *table;
    const vb_metadata *metadata; /* the handle's version at the start; rows are written for it */
    vb_run run;
    int64_t based_on;
    vb_indexed_change indexed;
    vb_pending *pending;
    VB_LIST(vb_guard) guards;
    vb_pending_result result; /* of the latest attempt */
    const char *ended;        /* why it takes no more calls, or NULL */
    bool is_outdated;         /* it failed only because the schema or format version has changed */
};

/* Fails unless the transaction takes more calls. */
vb_status vb_transaction_check_open(const vb_transaction *transaction, vb_error *error);

/* Makes sure that the pending write is on a snapshot. */
vb_status vb_transaction_plan(vb_transaction *transaction, vb_error *error);

#endif
