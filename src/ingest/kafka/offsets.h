/* How far a table has taken a topic. The record is a carried key of the snapshot's summary, so a
 * rollback takes it back with the rows. A table property repeats the latest one, to tell a table
 * that never had the topic from one whose record has expired. */
#ifndef VB_INGEST_KAFKA_OFFSETS_H
#define VB_INGEST_KAFKA_OFFSETS_H

#include "iceberg/commit/commit.h"
#include "ingest/kafka/messages.h"

typedef struct vb_offset_record {
    const char *text; /* as stored; empty if there is none */
    /* The summary is gone. This is the property, which is ahead if the table was rolled back. */
    bool is_cut;
    const char *cluster;
    int64_t commits;      /* that have written it */
    int64_t *offsets;     /* the next to read in each partition */
    vb_kafka_mark *marks; /* of the last message that was read in each */
    size_t count;
} vb_offset_record;

/* That of the main branch. `metadata` is NULL if there is no table. Borrows from it. */
vb_status vb_offsets_read(vb_offset_record *out, vb_arena *arena, const vb_metadata *metadata,
                          const char *topic, vb_error *error);

/* Adds `record` to the attempt, and sets its text. */
vb_status vb_offsets_write(vb_offset_record *record, vb_attempt *attempt, const char *topic,
                           vb_error *error);

#endif
