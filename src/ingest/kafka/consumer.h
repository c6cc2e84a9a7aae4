/* Reads partitions through librdkafka. It joins no group and stores no offset in Kafka, as the
 * table holds them, and it sees only committed messages. Topics are named by their place in the
 * options.
 */
#ifndef VB_INGEST_KAFKA_CONSUMER_H
#define VB_INGEST_KAFKA_CONSUMER_H

#include <vecberg/ingest.h>

#include "ingest/kafka/messages.h"

/* In place of a time. */
enum {
    VB_KAFKA_LATEST = -1,
    VB_KAFKA_EARLIEST = -2,
};

enum {
    VB_KAFKA_PATIENCE_MS = 30000, /* with brokers that do not answer */
};

typedef struct vb_consumer vb_consumer;

/* It closes with `arena`, and borrows the other arguments. */
vb_status vb_consumer_open(vb_consumer **out, vb_arena *arena, const vb_kafka_options *options,
                           const vb_run *run, vb_error *error);

/* Each of the next two waits a while for brokers that do not answer, and is then VB_IO. */
vb_status vb_consumer_count_partitions(size_t *out, vb_consumer *consumer, size_t topic,
                                       vb_error *error);

/* For each of the first `count` partitions, the first offset from `time_ms` on, or else its end. */
vb_status vb_consumer_find_offsets(int64_t *out, vb_consumer *consumer, size_t topic, size_t count,
                                   int64_t time_ms, vb_error *error);

/* The cluster's id, once partitions have been counted; empty if it has none. */
const char *vb_consumer_cluster(const vb_consumer *consumer);

vb_status vb_consumer_start(vb_consumer *consumer, size_t topic, size_t partition, int64_t offset,
                            vb_error *error);

/* Appends what has come, or comes within the timeout, until `messages` has `size_limit` bytes. */
vb_status vb_consumer_poll(vb_kafka_messages *messages, vb_consumer *consumer, size_t size_limit,
                           int timeout_ms, vb_error *error);

/* The end of a partition as last heard, or a negative number. */
int64_t vb_consumer_known_end(vb_consumer *consumer, size_t topic, size_t partition);

#endif
