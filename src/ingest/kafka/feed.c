#include "ingest/kafka/feed.h"

#include <inttypes.h>
#include <stdio.h>

#include <vecberg/telemetry.h>

#include "ingest/kafka/offsets.h"

static vb_instrument lag = {"vecberg_ingest_lag", "Offsets that a partition is ahead of the table",
                            VB_GAUGE, .labels = {"table", "topic", "partition"}};

static size_t topic_count(const vb_feed *feed)
{
    return feed->topics ? feed->options->topics.count : 0;
}

static const char *name_of(const vb_feed *feed, size_t topic)
{
    return feed->options->topics.items[topic];
}

void vb_feed_release(vb_feed *feed)
{
    for (size_t i = 0; i < topic_count(feed); i++) {
        vb_buffer_release(&feed->topics[i].expected);
        vb_buffer_release(&feed->topics[i].written);
    }
    vb_buffer_release(&feed->pending.entries);
    vb_buffer_release(&feed->pending.bytes);
    vb_arena_release(&feed->connection);
    vb_arena_release(&feed->arena);
}

static vb_status keep_text(vb_buffer *out, const char *text, vb_error *error)
{
    out->size = 0;
    vb_buffer_append_text(out, text);
    return vb_buffer_check(out, error);
}

/* ---- Finding where to begin ---- */

/* One topic, as the brokers have it now. */
typedef struct survey {
    vb_feed *feed;
    vb_arena *scratch;
    size_t topic;
    bool is_first; /* of this feed */
    size_t count;
    int64_t *earliest;
    int64_t *latest;
} survey;

static vb_status find_offsets(int64_t **out, const survey *found, int64_t time_ms, vb_error *error)
{
    VB_TRY_ALLOC(*out = VB_NEW_ARRAY(found->scratch, int64_t, found->count), error);
    return vb_consumer_find_offsets(*out, found->feed->consumer, found->topic, found->count,
                                    time_ms, error);
}

static vb_status add_partitions(survey *found, vb_error *error)
{
    vb_feed *feed = found->feed;
    vb_feed_topic *topic = &feed->topics[found->topic];
    VB_TRY(find_offsets(&found->earliest, found, VB_KAFKA_EARLIEST, error));
    VB_TRY(find_offsets(&found->latest, found, VB_KAFKA_LATEST, error));
    int64_t *origins = found->earliest;
    if (found->is_first && feed->start_ms != VB_KAFKA_EARLIEST)
        VB_TRY(find_offsets(&origins, found, feed->start_ms, error));
    for (size_t i = topic->partitions.count; i < found->count; i++) {
        const int64_t end = found->is_first ? found->latest[i] : 0;
        const vb_feed_partition added = {origins[i], feed->options->until_end ? end : INT64_MAX,
                                         origins[i], origins[i]};
        VB_TRY_ALLOC(VB_PUSH(&feed->arena, &topic->partitions, added), error);
    }
    return VB_OK;
}

/* Fails if the record as a whole cannot be trusted. */
static vb_status check_record(const survey *found, const vb_offset_record *record,
                              int64_t recover_ms, vb_error *error)
{
    const char *name = name_of(found->feed, found->topic);
    const char *cluster = vb_consumer_cluster(found->feed->consumer);
    if (record->count && *cluster && *record->cluster && strcmp(cluster, record->cluster) != 0)
        return VB_FAIL(
            error, VB_CONFLICT,
            "the table's offsets of topic %s are those of the cluster %s, not of %s; say "
            "where to go on with --recover earliest, latest or a time",
            name, record->cluster, cluster);
    if (record->count > found->count)
        return VB_FAIL(
            error, VB_CONFLICT,
            "topic %s has fewer partitions than the table has read, so it was made anew; "
            "say where to go on with --recover earliest, latest or a time",
            name);
    if (record->is_cut && recover_ms != VB_RECOVER_LAST_COMMIT)
        return VB_FAIL(error, VB_CONFLICT,
                       "the table has taken topic %s before, but the snapshots that said how far "
                       "have expired; say where to go on with --recover last-commit (right unless "
                       "the table was rolled back since), earliest, latest or a time",
                       name);
    return VB_OK;
}

static vb_status check_offset(const survey *found, size_t partition, int64_t offset,
                              vb_error *error)
{
    const int64_t earliest = found->earliest[partition];
    if (offset >= earliest && offset <= found->latest[partition])
        return VB_OK;
    return VB_FAIL(error, VB_CONFLICT,
                   "topic %s, partition %zu: the table needs offset %" PRId64 " next, but the log "
                   "runs from %" PRId64 " to %" PRId64 ", as %s; say where to go on with --recover "
                   "earliest, latest or a time",
                   name_of(found->feed, found->topic), partition, offset, earliest,
                   found->latest[partition],
                   offset < earliest ? "retention has deleted events that were never read"
                                     : "it was cut or made anew");
}

static vb_status place_partitions(const survey *found, const vb_offset_record *record,
                                  vb_error *error)
{
    vb_feed *feed = found->feed;
    const int64_t recover_ms = found->is_first ? feed->recover_ms : VB_RECOVER_NEVER;
    int64_t *recovered = NULL;
    if (recover_ms >= VB_KAFKA_EARLIEST)
        VB_TRY(find_offsets(&recovered, found, recover_ms, error));
    const vb_status of_record = check_record(found, record, recover_ms, error);
    for (size_t i = 0; i < found->count; i++) {
        vb_feed_partition *partition = &feed->topics[found->topic].partitions.items[i];
        int64_t offset = i < record->count ? record->offsets[i] : partition->origin;
        const vb_status status = of_record ? of_record : check_offset(found, i, offset, error);
        if (status != VB_OK && !recovered)
            return status;
        if (status != VB_OK) {
            offset = recovered[i];
            VB_LOG(VB_LOG_WARNING, "ingest_recovered",
                   VB_LOG_TEXT("topic", name_of(feed, found->topic)), VB_LOG_NUMBER("partition", i),
                   VB_LOG_NUMBER("offset", offset));
        }
        partition->settled = partition->next = offset;
        feed->is_unrecorded |= status != VB_OK || record->is_cut || i >= record->count;
    }
    return VB_OK;
}

static vb_status start_partitions(vb_feed *feed, size_t index, vb_error *error)
{
    vb_feed_topic *topic = &feed->topics[index];
    for (; topic->started < topic->partitions.count; topic->started++) {
        const vb_feed_partition *partition = &topic->partitions.items[topic->started];
        if (partition->next < partition->end)
            VB_TRY(
                vb_consumer_start(feed->consumer, index, topic->started, partition->next, error));
    }
    return VB_OK;
}

static vb_status follow_topic(survey *found, const vb_metadata *metadata, vb_error *error)
{
    vb_feed *feed = found->feed;
    vb_feed_topic *topic = &feed->topics[found->topic];
    vb_offset_record record;
    VB_TRY(vb_offsets_read(&record, found->scratch, metadata, name_of(feed, found->topic), error));
    VB_TRY(vb_consumer_count_partitions(&found->count, feed->consumer, found->topic, error));
    found->count = VB_MAX(found->count, topic->partitions.count); /* a broker may be behind */
    VB_TRY(add_partitions(found, error));
    VB_TRY(place_partitions(found, &record, error));
    VB_TRY(keep_text(&topic->expected, record.text, error));
    topic->expects_cut = record.is_cut;
    topic->started = 0;
    if (found->topic == 0)
        feed->commits = record.commits;
    return VB_OK;
}

/* A new connection is the sure way to be rid of all that the old one has fetched. */
vb_status vb_feed_follow(vb_feed *feed, const vb_metadata *metadata, vb_error *error)
{
    const bool is_first = !feed->topics;
    if (is_first)
        feed->topics = VB_NEW_ARRAY(&feed->arena, vb_feed_topic, feed->options->topics.count);
    VB_TRY_ALLOC(feed->topics, error);
    vb_kafka_keep_first(&feed->pending, 0);
    feed->is_unrecorded = false;
    vb_arena_release(&feed->connection);
    VB_TRY(vb_consumer_open(&feed->consumer, &feed->connection, feed->options, feed->run, error));
    for (size_t i = 0; i < topic_count(feed); i++)
        VB_TRY(follow_topic(&(survey){feed, &feed->connection, i, .is_first = is_first}, metadata,
                            error));
    for (size_t i = 0; i < topic_count(feed); i++)
        VB_TRY(start_partitions(feed, i, error));
    return VB_OK;
}

vb_status vb_feed_discover(vb_feed *feed, vb_error *error)
{
    for (size_t i = 0; i < topic_count(feed); i++) {
        survey found = {feed, &feed->connection, .topic = i};
        VB_TRY(vb_consumer_count_partitions(&found.count, feed->consumer, i, error));
        if (found.count > feed->topics[i].partitions.count)
            VB_TRY(add_partitions(&found, error));
        VB_TRY(start_partitions(feed, i, error));
    }
    return VB_OK;
}

/* ---- Reading ---- */

static vb_feed_partition *partition_of(const vb_feed *feed, const vb_kafka_message *message)
{
    return &feed->topics[message->topic].partitions.items[message->partition];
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
        if (message.offset < partition->next)
            continue;
        partition->next = message.offset + 1;
        *vb_kafka_at(pending, kept++) = message;
    }
    vb_kafka_keep_first(pending, kept);
    return VB_OK;
}

bool vb_feed_is_at_end(const vb_feed *feed)
{
    for (const vb_feed_topic *topic = feed->topics; topic < feed->topics + topic_count(feed);
         topic++)
        for (size_t i = 0; i < topic->partitions.count; i++)
            if (topic->partitions.items[i].next < topic->partitions.items[i].end)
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
        partition_of(feed, message)->next = message->offset + 1;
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
    for (size_t i = 0; *out && i < topic_count(feed); i++) {
        vb_offset_record record;
        status = vb_offsets_read(&record, &scratch, metadata, name_of(feed, i), error);
        *out = status == VB_OK && is_expected(&feed->topics[i], &record);
    }
    vb_arena_release(&scratch);
    return status;
}

static vb_status record_topic(vb_feed *feed, size_t index, vb_attempt *attempt, vb_error *error)
{
    vb_feed_topic *topic = &feed->topics[index];
    const char *name = name_of(feed, index);
    vb_offset_record record;
    VB_TRY(vb_offsets_read(&record, attempt->arena, attempt->metadata, name, error));
    if (!is_expected(topic, &record))
        return VB_FAIL(error, VB_CONFLICT, "another writer has moved the offsets of topic %s",
                       name);
    record.cluster = vb_consumer_cluster(feed->consumer);
    record.commits++;
    record.count = topic->partitions.count;
    VB_TRY_ALLOC(record.offsets = VB_NEW_ARRAY(attempt->arena, int64_t, record.count), error);
    for (size_t i = 0; i < record.count; i++)
        record.offsets[i] = topic->partitions.items[i].next;
    VB_TRY(vb_offsets_write(&record, attempt, name, error));
    return keep_text(&topic->written, record.text, error);
}

static vb_status record_topics(void *context, vb_attempt *attempt, vb_error *error)
{
    for (size_t i = 0; i < topic_count(context); i++)
        VB_TRY(record_topic(context, i, attempt, error));
    return VB_OK;
}

vb_participant vb_feed_participant(vb_feed *feed)
{
    return (vb_participant){.prepare = record_topics, .context = feed};
}

void vb_feed_settle(vb_feed *feed, bool was_committed)
{
    for (vb_feed_topic *topic = feed->topics; topic < feed->topics + topic_count(feed); topic++) {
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
    for (size_t topic = 0; topic < topic_count(feed); topic++) {
        for (size_t i = 0; i < feed->topics[topic].partitions.count; i++) {
            const int64_t end = vb_consumer_known_end(feed->consumer, topic, i);
            const int64_t settled = feed->topics[topic].partitions.items[i].settled;
            char partition[24];
            (void)snprintf(partition, sizeof partition, "%zu", i);
            if (end >= 0)
                VB_MEASURE(&lag, VB_MAX(end - settled, 0), feed->table, name_of(feed, topic),
                           partition);
        }
    }
}
