/* Every write of rows is a transaction, of one step or more. */
#ifndef VB_API_TRANSACTION_H
#define VB_API_TRANSACTION_H

#include "api/access.h"
#include "api/indexed_change.h"
#include "expr/keys.h"
#include "iceberg/write/conflict.h"
#include "iceberg/write/pending.h"

struct vb_transaction {
    vb_arena arena;
    vb_table *table; /* a whole one */
    vb_sight sight;
    const vb_expr *allowed_rows;
    const vb_metadata *metadata; /* the handle's version at the start; rows are written for it */
    vb_field *new_columns;       /* rows whose missing columns `metadata` adds to it, or NULL */
    bool is_fresh;               /* the handle was refreshed just before it began */
    vb_run run;
    int64_t based_on;
    vb_indexed_change indexed;
    vb_pending *pending;
    VB_LIST(vb_guard) guards;
    vb_participant condition; /* optional: prepared first at each attempt, and never aborted */
    vb_pending_result result; /* of the latest attempt */
    const char *ended;        /* why it takes no more calls, or NULL */
    bool is_outdated;         /* it failed only because the schema or format version has changed */
};

/* As vb_transaction_begin. The commit also adds the columns of `incoming`, which may be NULL, that
 * the table lacks. */
vb_status vb_transaction_begin_for(vb_transaction **out, vb_table *table,
                                   const vb_write_options *options, const vb_field *incoming,
                                   vb_error *error);

/* A step that removes the rows of `keys`, which it borrows, and adds `rows`, which it takes. */
vb_status vb_transaction_replace_keys(vb_transaction *transaction, const vb_key_set *keys,
                                      struct ArrowArrayStream *rows, vb_error *error);

/* Fails unless the transaction takes more calls. */
vb_status vb_transaction_check_open(const vb_transaction *transaction, vb_error *error);

/* Makes sure that the pending write is on a snapshot. */
vb_status vb_transaction_plan(vb_transaction *transaction, vb_error *error);

#endif
