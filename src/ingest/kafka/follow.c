/* Finding where a feed begins: after what the table has recorded, if the logs still bear that out.
 */
#include <inttypes.h>

#include <vecberg/telemetry.h>

#include "ingest/kafka/feed.h"
#include "ingest/kafka/marks.h"
#include "ingest/kafka/offsets.h"

#define ASK_TO_RECOVER "say where to go on with --recover earliest, latest or a time"

/* One topic, as the brokers have it now. */
typedef struct survey {
    vb_feed *feed;
    vb_arena *scratch;
    size_t topic;
    bool is_first; /* of this feed */
    size_t count;
    int64_t *earliest;
    int64_t *latest;
    bool *is_replaced; /* whether each log is another than the one that the table has read */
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
        const vb_feed_position origin = {origins[i], VB_KAFKA_NO_MARK};
        const vb_feed_partition added = {origins[i], feed->options->until_end ? end : INT64_MAX,
                                         origin, origin};
        VB_TRY_ALLOC(VB_PUSH(&feed->arena, &topic->partitions, added), error);
    }
    return VB_OK;
}

/* Fails if the record as a whole cannot be trusted. */
static vb_status check_record(const survey *found, const vb_offset_record *record,
                              int64_t recover_ms, vb_error *error)
{
    const char *name = vb_feed_topic_name(found->feed, found->topic);
    const char *cluster = vb_consumer_cluster(found->feed->consumer);
    if (record->count && *cluster && *record->cluster && strcmp(cluster, record->cluster) != 0)
        return VB_FAIL(error, VB_CONFLICT,
                       "the table's offsets of topic %s are those of the cluster %s, not of "
                       "%s; " ASK_TO_RECOVER,
                       name, record->cluster, cluster);
    if (record->count > found->count)
        return VB_FAIL(error, VB_CONFLICT,
                       "topic %s has fewer partitions than the table has read, so it was made "
                       "anew; " ASK_TO_RECOVER,
                       name);
    if (record->is_cut && recover_ms != VB_RECOVER_LAST_COMMIT)
        return VB_FAIL(error, VB_CONFLICT,
                       "the table has taken topic %s before, but the snapshots that said how far "
                       "have expired; say where to go on with --recover last-commit (right unless "
                       "the table was rolled back since), earliest, latest or a time",
                       name);
    return VB_OK;
}

/* While a feed runs, a log that is replaced shows in offsets that are out of range. */
static vb_status find_replaced(survey *found, const vb_offset_record *record, vb_error *error)
{
    const vb_feed *feed = found->feed;
    vb_kafka_mark *marks = VB_NEW_ARRAY(found->scratch, vb_kafka_mark, found->count);
    VB_TRY_ALLOC(marks && (found->is_replaced = VB_NEW_ARRAY(found->scratch, bool, found->count)),
                 error);
    for (size_t i = 0; i < found->count; i++) {
        const bool is_in_log = i < record->count && record->marks[i].offset >= found->earliest[i] &&
                               record->marks[i].offset < found->latest[i];
        marks[i] = found->is_first && is_in_log ? record->marks[i] : VB_KAFKA_NO_MARK;
    }
    return vb_marks_check(found->is_replaced, feed->options, found->topic, marks, found->count,
                          feed->run, error);
}

static vb_status check_offset(const survey *found, size_t partition, int64_t offset,
                              vb_error *error)
{
    const int64_t earliest = found->earliest[partition];
    if (found->is_replaced[partition])
        return VB_FAIL(
            error, VB_CONFLICT,
            "topic %s, partition %zu: the message before offset %" PRId64 " is not the "
            "one that the table has read, as the log was cut or made anew; " ASK_TO_RECOVER,
            vb_feed_topic_name(found->feed, found->topic), partition, offset);
    if (offset >= earliest && offset <= found->latest[partition])
        return VB_OK;
    return VB_FAIL(error, VB_CONFLICT,
                   "topic %s, partition %zu: the table needs offset %" PRId64 " next, but the log "
                   "runs from %" PRId64 " to %" PRId64 ", as %s; " ASK_TO_RECOVER,
                   vb_feed_topic_name(found->feed, found->topic), partition, offset, earliest,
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
                   VB_LOG_TEXT("topic", vb_feed_topic_name(feed, found->topic)),
                   VB_LOG_NUMBER("partition", i), VB_LOG_NUMBER("offset", offset));
        }
        const bool is_marked = status == VB_OK && i < record->count;
        partition->settled = partition->next =
            (vb_feed_position){offset, is_marked ? record->marks[i] : VB_KAFKA_NO_MARK};
        feed->is_unrecorded |= !is_marked || record->is_cut;
    }
    return VB_OK;
}

static vb_status start_partitions(vb_feed *feed, size_t index, vb_error *error)
{
    vb_feed_topic *topic = &feed->topics[index];
    for (; topic->started < topic->partitions.count; topic->started++) {
        const vb_feed_partition *partition = &topic->partitions.items[topic->started];
        if (partition->next.offset < partition->end)
            VB_TRY(vb_consumer_start(feed->consumer, index, topic->started, partition->next.offset,
                                     error));
    }
    return VB_OK;
}

static vb_status follow_topic(survey *found, const vb_metadata *metadata, vb_error *error)
{
    vb_feed *feed = found->feed;
    vb_feed_topic *topic = &feed->topics[found->topic];
    vb_offset_record record;
    VB_TRY(vb_offsets_read(&record, found->scratch, metadata,
                           vb_feed_topic_name(feed, found->topic), error));
    VB_TRY(vb_consumer_count_partitions(&found->count, feed->consumer, found->topic, error));
    found->count = VB_MAX(found->count, topic->partitions.count); /* a broker may be behind */
    VB_TRY(add_partitions(found, error));
    VB_TRY(find_replaced(found, &record, error));
    VB_TRY(place_partitions(found, &record, error));
    topic->expected.size = 0;
    vb_buffer_append_text(&topic->expected, record.text);
    topic->expects_cut = record.is_cut;
    topic->started = 0;
    if (found->topic == 0)
        feed->commits = record.commits;
    return vb_buffer_check(&topic->expected, error);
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
    for (size_t i = 0; i < vb_feed_topic_count(feed); i++)
        VB_TRY(follow_topic(&(survey){feed, &feed->connection, i, .is_first = is_first}, metadata,
                            error));
    for (size_t i = 0; i < vb_feed_topic_count(feed); i++)
        VB_TRY(start_partitions(feed, i, error));
    return VB_OK;
}

vb_status vb_feed_discover(vb_feed *feed, vb_error *error)
{
    for (size_t i = 0; i < vb_feed_topic_count(feed); i++) {
        survey found = {feed, &feed->connection, .topic = i};
        VB_TRY(vb_consumer_count_partitions(&found.count, feed->consumer, i, error));
        if (found.count > feed->topics[i].partitions.count)
            VB_TRY(add_partitions(&found, error));
        VB_TRY(start_partitions(feed, i, error));
    }
    return VB_OK;
}
