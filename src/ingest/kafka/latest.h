/* What messages come to when the latest of each key wins. */
#ifndef VB_INGEST_KAFKA_LATEST_H
#define VB_INGEST_KAFKA_LATEST_H

#include "expr/keys.h"
#include "ingest/kafka/rows.h"

/* Adds the key of each row and tombstone to `keys`, and drops from their batches the rows that a
 * later message replaces or deletes. */
vb_status vb_events_keep_latest(vb_event_rows *rows, vb_key_set *keys,
                                const vb_event_target *target, vb_error *error);

#endif
