/* Writing rows. Each call is one commit: data and index become visible together, or not at all. A
 * write that fails with any status but VB_COMMIT_UNKNOWN has changed nothing and left no file.
 *
 * Calls take their stream of `rows`, also on failure. Its columns match the table's by name, in any
 * order and letter case. `out` and `options` may be NULL. */
#ifndef VECBERG_WRITE_H
#define VECBERG_WRITE_H

#include <vecberg/filter.h>
#include <vecberg/table.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vb_write_options {
    const char *branch; /* NULL: main */
    vb_pairs snapshot_properties;
    /* A write whose key the branch has seen before commits nothing. */
    const char *idempotency_key;
    /* The snapshot from which the write was computed. If other writers have since changed rows that
     * it replaces or deletes, it fails with VB_CONFLICT. 0: see each call. */
    int64_t based_on;
    /* For an append, upsert or overwrite outside a transaction: the same commit adds, as optional,
     * the columns of the rows that the table lacks. */
    bool evolve_schema;
    vb_run run;
} vb_write_options;

typedef struct vb_commit_result {
    int64_t snapshot_id; /* 0 if there was nothing to commit */
    int64_t added_rows;  /* a replaced row counts both as added and as deleted */
    int64_t added_files;
    int64_t retries; /* the races lost before the commit landed */
    int64_t deleted_rows;
    bool repeated; /* the idempotency key was used before, by `snapshot_id` */
} vb_commit_result;

/* If another writer commits first, the append is rebased. */
VB_API vb_status vb_table_append(vb_commit_result *out, vb_table *table,
                                 struct ArrowArrayStream *rows, const vb_write_options *options,
                                 vb_error *error);

/* Deletes the rows that match when it commits. The filter is required: for all rows it is "TRUE".
 */
VB_API vb_status vb_table_delete(vb_commit_result *out, vb_table *table, const vb_filter *filter,
                                 const vb_write_options *options, vb_error *error);

/* Gives in `out` the whole rows that are to replace `rows`. It takes `rows`, also on failure, and
 * must have released them by the time that `out` is. It is not called if no row matches, and is
 * called again if another writer changes the rows. It must not write or refresh through the same
 * handle. */
typedef vb_status (*vb_update_fn)(struct ArrowArrayStream *out, void *context,
                                  struct ArrowArrayStream *rows, vb_error *error);

/* A filter, as for a delete, and either `set` or `function`. */
typedef struct vb_update {
    vb_filter filter;
    const char *set; /* as in "units = units + :n, note = NULL", with the filter's parameters */
    vb_update_fn function;
    void *context;
} vb_update;

/* Changes the rows that match when it commits, starting from the values that they then have. */
VB_API vb_status vb_table_update(vb_commit_result *out, vb_table *table, const vb_update *update,
                                 const vb_write_options *options, vb_error *error);

/* Adds `rows`, and deletes the rows that have their keys. `join_cols` are the key's columns; none
 * means the table's key. Repeated keys, null keys and missing columns are refused. It is
 * VB_CONFLICT if another writer has changed one of these rows since the handle last scanned it. */
VB_API vb_status vb_table_upsert(vb_commit_result *out, vb_table *table,
                                 struct ArrowArrayStream *rows, vb_names join_cols,
                                 const vb_write_options *options, vb_error *error);

/* Replaces the rows that match `filter`, as for a delete, with `rows`. It is VB_CONFLICT if another
 * writer has changed one of them since the handle last scanned it, or, for a row that it never
 * scanned, since the handle's snapshot. */
VB_API vb_status vb_table_overwrite(vb_commit_result *out, vb_table *table,
                                    struct ArrowArrayStream *rows, const vb_filter *filter,
                                    const vb_write_options *options, vb_error *error);

/* Several writes that become one snapshot. Each step sees those before it, and no one else sees any
 * until the commit. After a step has failed, the transaction can only be closed. It is for one
 * thread at a time, and does not hold up other writes through its handle. */
typedef struct vb_transaction vb_transaction;

/* Borrows the context of the options' progress function, and of each update's function. */
VB_API vb_status vb_transaction_begin(vb_transaction **out, vb_table *table,
                                      const vb_write_options *options, vb_error *error);

VB_API vb_status vb_transaction_append(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                       vb_error *error);
VB_API vb_status vb_transaction_delete(vb_transaction *transaction, const vb_filter *filter,
                                       vb_error *error);
VB_API vb_status vb_transaction_update(vb_transaction *transaction, const vb_update *update,
                                       vb_error *error);
VB_API vb_status vb_transaction_upsert(vb_transaction *transaction, struct ArrowArrayStream *rows,
                                       vb_names join_cols, vb_error *error);
VB_API vb_status vb_transaction_overwrite(vb_transaction *transaction,
                                          struct ArrowArrayStream *rows, const vb_filter *filter,
                                          vb_error *error);

/* Once only. The transaction still needs closing. */
VB_API vb_status vb_transaction_commit(vb_commit_result *out, vb_transaction *transaction,
                                       vb_error *error);

/* Without a commit, it aborts and removes its files. Accepts NULL. */
VB_API void vb_transaction_close(vb_transaction *transaction);

#ifdef __cplusplus
}
#endif

#endif
