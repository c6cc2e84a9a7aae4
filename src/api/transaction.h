/* Composes writes with their index: every write of rows is a transaction, of one step or more. */
#ifndef VB_API_TRANSACTION_H
#define VB_API_TRANSACTION_H

#include "api/handle.h"
#include "vector/definition.h"
#include "vector/index_writer.h"

typedef struct vb_transaction {
    vb_arena arena;
    vb_table *table;
    const vb_metadata *metadata; /* that the rows are written for */
    vb_run run;
    vb_vector_definitions vectors;
    vb_change change;
    vb_index_writer *index;
    vb_data_writer_options writing;
    bool kept; /* the commit has landed, or may have, so its files must stay */
} vb_transaction;

/* The transaction needs releasing, also after a failure. */
vb_status vb_transaction_init(vb_transaction *out, vb_table *table, const vb_write_options *options,
                              vb_error *error);

/* Takes `rows`, also on failure. */
vb_status vb_transaction_append(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                vb_error *error);

vb_status vb_transaction_commit(vb_commit_result *out, vb_transaction *transaction,
                                vb_error *error);

/* Removes the files that no commit can have taken. */
void vb_transaction_release(vb_transaction *transaction);

#endif
