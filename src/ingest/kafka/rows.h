/* From groups of messages to rows that a table takes, on several threads. */
#ifndef VB_INGEST_KAFKA_ROWS_H
#define VB_INGEST_KAFKA_ROWS_H

#include <vecberg/run.h>

#include "column/batch.h"
#include "ingest/kafka/groups.h"
#include "vector/definition.h"

typedef struct vb_event_target {
    const char *name;
    const vb_schema *schema;
    vb_vector_definitions vectors;
    vb_schema key; /* the key columns alone, for tombstones */
} vb_event_target;

typedef struct vb_event_batch {
    vb_batch *batch; /* in the target's schema, or for tombstones in its key */
    bool is_tombstones;
    const uint32_t *messages; /* of each row */
} vb_event_batch;

typedef struct vb_event_fault {
    uint32_t message;
    const char *reason; /* never quotes a value */
} vb_event_fault;

/* Each message of the groups is a row of one batch, or else a fault. */
typedef struct vb_event_rows {
    VB_LIST(vb_event_batch) batches;
    VB_LIST(vb_event_fault) faults;
} vb_event_rows;

/* Sets the fields of a group of tombstones, or its refusal. */
vb_status vb_events_fit_key(vb_event_group *group, vb_arena *arena, const vb_event_target *target,
                            vb_error *error);

/* Fails unless some values of `fields` could be rows of `schema`. */
vb_status vb_events_check_fields(vb_arena *arena, const vb_field *fields, const vb_schema *schema,
                                 vb_error *error);

/* The result lives in `arena`. `target` is not used for groups that are refused. */
vb_status vb_events_decode(vb_event_rows *out, vb_arena *arena, const vb_kafka_messages *messages,
                           const vb_event_groups *groups, const vb_event_target *target,
                           const vb_run *run, vb_error *error);

/* The length that most of the group's first lists in a column have; 0 if there is none. */
size_t vb_events_dimension(const vb_kafka_messages *messages, const vb_event_group *group,
                           const char *column);

#endif
