/* Messages, sorted by the schema that wrote them. */
#ifndef VB_INGEST_KAFKA_GROUPS_H
#define VB_INGEST_KAFKA_GROUPS_H

#include "avro/frame.h"
#include "avro/schema.h"
#include "ingest/kafka/messages.h"

typedef struct vb_event_group {
    bool is_tombstones;           /* their keys are what is decoded */
    vb_frame_kind frame;          /* before each value */
    const vb_avro_schema *schema; /* NULL if there is no frame, or it is refused */
    const char *refusal;          /* why none of them can be stored, or NULL */
    vb_field fields;              /* what they are decoded into; for the caller to set */
    VB_LIST(uint32_t) messages;   /* ascending */
} vb_event_group;

/* In the order of their first messages. */
typedef VB_LIST(vb_event_group) vb_event_groups;

/* Sets the schema that `frame` names, or else the refusal. */
typedef vb_status (*vb_find_writer_fn)(void *context, vb_event_group *group, vb_arena *arena,
                                       vb_bytes frame, vb_error *error);

/* Calls `find` once for each frame. A tombstone's key may have none. */
vb_status vb_group_events(vb_event_groups *out, vb_arena *arena, const vb_kafka_messages *messages,
                          vb_find_writer_fn find, void *context, vb_error *error);

/* The bytes to decode of one of the group's messages. */
vb_bytes vb_group_payload(const vb_event_group *group, const vb_kafka_messages *messages,
                          size_t message);

#endif
