#include "ingest/kafka/feed.h"

#include <stdio.h>

#include <vecberg/telemetry.h>

#include "ingest/kafka/offsets.h"

static vb_instrument lag = {"vecberg_ingest_lag", "Offsets that a partition is ahead of the table",
                            VB_GAUGE, .labels = {"table", "topic", "partition"}};

void vb_feed_release(vb_feed *feed)
{
    for (size_t i = 0; i < vb_feed_topic_count(feed); i++) {
        vb_buffer_release(&feed->topics[i].expected);
        vb_buffer_release(&feed->topics[i].written);
    }
    vb_kafka_release(&feed->pending);
    vb_arena_release(&feed->connection);
    vb_arena_release(&feed->arena);
}

/* ---- Reading ---- */

static vb_feed_partition *partition_of(const vb_feed *feed, const vb_kafka_message *message)
{
    return &feed->topics[message->topic].partitions.items[message->partition];
}

static void pass(vb_feed_partition *partition, const vb_kafka_message *message)
{
    partition->next.offset = message->offset + 1;
    if (message->value_size != VB_KAFKA_GAP)
        partition->next.mark = (vb_kafka_mark){message->offset, message->timestamp_ms};
}

vb_status vb_feed_poll(vb_feed *feed, size_t size_limit, int timeout_ms, vb_error *error)
{
    vb_kafka_messages *pending = &feed->pending;
    size_t kept = vb_kafka_count(pending);
    VB_TRY(vb_consumer_poll(pending, feed->consumer, size_limit, timeout_ms, error));
    for (size_t i = kept, count = vb_kafka_count(pending); i < count; i++) {
        vb_kafka_message message = *vb_kafka_at(pending, i);
        vb_feed_partition *partition = partition_of(feed, &message);
        if (message.offset >= partition->end) {
            message.offset = partition->end - 1;
            message.value_size = VB_KAFKA_GAP;
        }
        if (message.offset < partition->next.offset)
            continue;
        pass(partition, &message);
        *vb_kafka_at(pending, kept++) = message;
    }
    vb_kafka_keep_first(pending, kept);
    return VB_OK;
}

bool vb_feed_is_at_end(const vb_feed *feed)
{
    for (const vb_feed_topic *topic = feed->topics;
         topic < feed->topics + vb_feed_topic_count(feed); topic++)
        for (size_t i = 0; i < topic->partitions.count; i++)
            if (topic->partitions.items[i].next.offset < topic->partitions.items[i].end)
                return false;
    return true;
}

void vb_feed_cut(vb_feed *feed, size_t count)
{
    for (size_t i = count; i < vb_kafka_count(&feed->pending); i++) {
        vb_feed_partition *partition = partition_of(feed, vb_kafka_at(&feed->pending, i));
        partition->next = partition->settled;
    }
    for (size_t i = 0; i < count; i++) {
        const vb_kafka_message *message = vb_kafka_at(&feed->pending, i);
        pass(partition_of(feed, message), message);
    }
    vb_kafka_keep_first(&feed->pending, count);
}

/* ---- Committing ---- */

static bool is_expected(const vb_feed_topic *topic, const vb_offset_record *record)
{
    return topic->expects_cut == record->is_cut &&
           vb_bytes_equal(vb_buffer_view(&topic->expected), vb_bytes_of_text(record->text));
}

vb_status vb_feed_is_current(bool *out, const vb_feed *feed, const vb_metadata *metadata,
                             vb_error *error)
{
    vb_arena scratch = {0};
    vb_status status = VB_OK;
    *out = true;
    for (size_t i = 0; *out && i < vb_feed_topic_count(feed); i++) {
        vb_offset_record record;
        status = vb_offsets_read(&record, &scratch, metadata, vb_feed_topic_name(feed, i), error);
        *out = status == VB_OK && is_expected(&feed->topics[i], &record);
    }
    vb_arena_release(&scratch);
    return status;
}

static vb_status record_topic(vb_feed *feed, size_t index, vb_attempt *attempt, vb_error *error)
{
    vb_feed_topic *topic = &feed->topics[index];
    const char *name = vb_feed_topic_name(feed, index);
    vb_offset_record record;
    VB_TRY(vb_offsets_read(&record, attempt->arena, attempt->metadata, name, error));
    if (!is_expected(topic, &record))
        return VB_FAIL(error, VB_CONFLICT, "another writer has moved the offsets of topic %s",
                       name);
    record.cluster = vb_consumer_cluster(feed->consumer);
    record.commits++;
    record.count = topic->partitions.count;
    record.offsets = VB_NEW_ARRAY(attempt->arena, int64_t, record.count);
    record.marks = VB_NEW_ARRAY(attempt->arena, vb_kafka_mark, record.count);
    VB_TRY_ALLOC(record.offsets && record.marks, error);
    for (size_t i = 0; i < record.count; i++) {
        record.offsets[i] = topic->partitions.items[i].next.offset;
        record.marks[i] = topic->partitions.items[i].next.mark;
    }
    VB_TRY(vb_offsets_write(&record, attempt, name, error));
    topic->written.size = 0;
    vb_buffer_append_text(&topic->written, record.text);
    return vb_buffer_check(&topic->written, error);
}

static vb_status record_topics(void *context, vb_attempt *attempt, vb_error *error)
{
    for (size_t i = 0; i < vb_feed_topic_count(context); i++)
        VB_TRY(record_topic(context, i, attempt, error));
    return VB_OK;
}

vb_participant vb_feed_participant(vb_feed *feed)
{
    return (vb_participant){.prepare = record_topics, .context = feed};
}

void vb_feed_settle(vb_feed *feed, bool was_committed)
{
    for (vb_feed_topic *topic = feed->topics; topic < feed->topics + vb_feed_topic_count(feed);
         topic++) {
        for (size_t i = 0; i < topic->partitions.count; i++)
            topic->partitions.items[i].settled = topic->partitions.items[i].next;
        if (!was_committed)
            continue;
        const vb_buffer old = topic->expected;
        topic->expected = topic->written;
        topic->written = old;
        topic->expects_cut = false;
    }
    feed->commits += was_committed;
    feed->is_unrecorded = false;
    vb_kafka_keep_first(&feed->pending, 0);
}

void vb_feed_measure_lag(const vb_feed *feed)
{
    for (size_t topic = 0; topic < vb_feed_topic_count(feed); topic++) {
        for (size_t i = 0; i < feed->topics[topic].partitions.count; i++) {
            const int64_t end = vb_consumer_known_end(feed->consumer, topic, i);
            const int64_t settled = feed->topics[topic].partitions.items[i].settled.offset;
            char partition[24];
            (void)snprintf(partition, sizeof partition, "%zu", i);
            if (end >= 0)
                VB_MEASURE(&lag, VB_MAX(end - settled, 0), feed->table,
                           vb_feed_topic_name(feed, topic), partition);
        }
    }
}
