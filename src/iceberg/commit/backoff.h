/* When to try a commit again. `commit.retry.*` is honoured where it is set. Where it is not, waits
 * are short and only the total time is limited: a limit of four retries fails honest writers. */
#ifndef VB_ICEBERG_COMMIT_BACKOFF_H
#define VB_ICEBERG_COMMIT_BACKOFF_H

#include "base/run.h"
#include "iceberg/catalog/catalog.h"

typedef struct vb_backoff {
    int64_t started_ns;
    int64_t attempt_started_ns;
    int64_t retries;
    uint64_t version; /* identifies the metadata file after the latest loss */
    int refusals;     /* the losses in a row after which that was the same */
} vb_backoff;

vb_backoff vb_backoff_start(void);

/* Counts a lost race, or is VB_COMMIT_FAILED if the table's limits allow no more. */
vb_status vb_backoff_count(vb_backoff *backoff, const vb_iceberg_table *table, vb_error *error);

/* Counts a lost race, whose cause is in `error`, and waits before the next attempt. */
vb_status vb_backoff_wait(vb_backoff *backoff, const vb_iceberg_table *table, const vb_run *run,
                          vb_error *error);

#endif
