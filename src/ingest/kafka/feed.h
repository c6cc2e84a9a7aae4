/* The messages that follow what a table holds.
 *
 * Exactly-once rests on one rule: a commit lands only if the table's record of each topic is still
 * the one from which its messages were read. Whoever finds another reads again from there. */
#ifndef VB_INGEST_KAFKA_FEED_H
#define VB_INGEST_KAFKA_FEED_H

#include "iceberg/commit/commit.h"
#include "ingest/kafka/consumer.h"

/* Further values of `recover_ms`. */
enum {
    VB_RECOVER_NEVER = -3,
    VB_RECOVER_LAST_COMMIT = -4,
};

typedef struct vb_feed_position {
    int64_t offset;     /* the next to read */
    vb_kafka_mark mark; /* of the last message before it */
} vb_feed_position;

typedef struct vb_feed_partition {
    int64_t origin;           /* where it begins if the table has no record of it */
    int64_t end;              /* where reading stops, or INT64_MAX */
    vb_feed_position settled; /* where the pending messages begin */
    vb_feed_position next;    /* where they end */
} vb_feed_partition;

typedef struct vb_feed_topic {
    VB_LIST(vb_feed_partition) partitions;
    size_t started;     /* partitions that are being read */
    vb_buffer expected; /* the text of the record that the pending messages follow */
    bool expects_cut;
    vb_buffer written; /* by the latest attempt */
} vb_feed_topic;

/* Set the first five members, and leave the rest zero. It must stay where it is. */
typedef struct vb_feed {
    const vb_kafka_options *options;
    const char *table; /* for metrics */
    const vb_run *run;
    int64_t start_ms; /* a time, VB_KAFKA_EARLIEST or VB_KAFKA_LATEST */
    int64_t recover_ms;

    vb_kafka_messages pending;
    bool is_unrecorded; /* some partition begins at an offset that the table does not know yet */
    int64_t commits;    /* of the first topic, by anyone */
    vb_arena arena;
    vb_arena connection;
    vb_consumer *consumer;
    vb_feed_topic *topics;
} vb_feed;

static inline size_t vb_feed_topic_count(const vb_feed *feed)
{
    return feed->topics ? feed->options->topics.count : 0;
}

static inline const char *vb_feed_topic_name(const vb_feed *feed, size_t topic)
{
    return feed->options->topics.items[topic];
}

void vb_feed_release(vb_feed *feed);

/* Drops the pending messages, and goes on from the table's record. `metadata` is NULL if there is
 * no table. Offsets that are lost are VB_CONFLICT, unless the first call may recover them. */
vb_status vb_feed_follow(vb_feed *feed, const vb_metadata *metadata, vb_error *error);

/* Whether the table's record is still the one that the pending messages follow. */
vb_status vb_feed_is_current(bool *out, const vb_feed *feed, const vb_metadata *metadata,
                             vb_error *error);

/* Starts on partitions that are new. */
vb_status vb_feed_discover(vb_feed *feed, vb_error *error);

/* Adds to the pending messages, as vb_consumer_poll does. */
vb_status vb_feed_poll(vb_feed *feed, size_t size_limit, int timeout_ms, vb_error *error);

bool vb_feed_is_at_end(const vb_feed *feed);

/* Keeps only the first `count` pending messages. It cannot be polled afterwards. */
void vb_feed_cut(vb_feed *feed, size_t count);

/* Records the end of the pending messages; VB_CONFLICT unless the feed is current. */
vb_participant vb_feed_participant(vb_feed *feed);

/* The pending messages are done with: by the participant's latest attempt, or with no commit. */
void vb_feed_settle(vb_feed *feed, bool was_committed);

void vb_feed_measure_lag(const vb_feed *feed);

#endif
