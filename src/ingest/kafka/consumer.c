/* This uses librdkafka's simple consumer: it needs no group, and hands over its whole queue under
 * one lock. */
#include "ingest/kafka/consumer.h"

#include <inttypes.h>
#include <librdkafka/rdkafka.h>
#include <stdio.h>

#include <vecberg/telemetry.h>

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/run.h"
#include "ingest/kafka/settings.h"

/* clang-format off */
#define FUNCTIONS(X)                                                                               \
    X(rd_kafka_clusterid) X(rd_kafka_conf_destroy) X(rd_kafka_conf_new) X(rd_kafka_conf_set)       \
    X(rd_kafka_conf_set_error_cb) X(rd_kafka_conf_set_log_cb) X(rd_kafka_conf_set_opaque)          \
    X(rd_kafka_consume_callback_queue) X(rd_kafka_consume_start_queue) X(rd_kafka_consume_stop)    \
    X(rd_kafka_destroy) X(rd_kafka_err2str) X(rd_kafka_get_watermark_offsets)                      \
    X(rd_kafka_last_error) X(rd_kafka_mem_free) X(rd_kafka_message_timestamp) X(rd_kafka_metadata) \
    X(rd_kafka_metadata_destroy) X(rd_kafka_new) X(rd_kafka_offsets_for_times) X(rd_kafka_poll)    \
    X(rd_kafka_queue_destroy) X(rd_kafka_queue_new) X(rd_kafka_topic_destroy)                      \
    X(rd_kafka_topic_new) X(rd_kafka_topic_partition_list_add)                                     \
    X(rd_kafka_topic_partition_list_destroy) X(rd_kafka_topic_partition_list_new) X(rd_kafka_yield) \
    X(rd_kafka_header_get_last) X(rd_kafka_message_headers)
/* clang-format on */
VB_LIBRARY(kafka, "librdkafka.so.1", FUNCTIONS);

enum {
    TIMEOUT_MS = 3000, /* of one try, during which nothing can stop it */
    PAUSE_MS = 100,    /* as a try during an election fails at once */
    LONG_QUEUE_BYTES = 8 << 20,
    WAKE_TIMEOUT_MS = 20,
    SYSLOG_WARNING = 4,
};

typedef struct started {
    size_t topic;
    int32_t partition;
} started;

struct vb_consumer {
    vb_arena *arena;
    const vb_run *run;
    vb_names names;
    rd_kafka_t *client;
    rd_kafka_queue_t *queue;
    rd_kafka_topic_t **topics;
    VB_LIST(started) started;
    char *cluster;
    char trouble[VB_ERROR_MESSAGE_SIZE / 2]; /* the latest with a broker */
    bool is_refused;
};

/* Its debug lines are left out, as nothing says what they may hold. */
static void note_log(const rd_kafka_t *client, int level, const char *facility, const char *text)
{
    (void)client;
    if (level <= SYSLOG_WARNING)
        VB_LOG(VB_LOG_WARNING, "kafka", VB_LOG_TEXT("facility", facility),
               VB_LOG_TEXT("message", text));
}

static void note_trouble(rd_kafka_t *client, int code, const char *reason, void *context)
{
    (void)client;
    vb_consumer *self = context;
    self->is_refused |= code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        (void)snprintf(self->trouble, sizeof self->trouble, "%s", reason);
}

static void close_consumer(void *resource)
{
    vb_consumer *self = resource;
    for (size_t i = 0; i < self->started.count; i++)
        kafka.rd_kafka_consume_stop(self->topics[self->started.items[i].topic],
                                    self->started.items[i].partition);
    if (self->queue)
        kafka.rd_kafka_queue_destroy(self->queue);
    for (size_t i = 0; i < self->names.count && self->topics[i]; i++)
        kafka.rd_kafka_topic_destroy(self->topics[i]);
    if (self->cluster)
        kafka.rd_kafka_mem_free(self->client, self->cluster);
    kafka.rd_kafka_destroy(self->client);
}

static vb_status new_client(vb_consumer *self, const vb_pair_list *settings, vb_error *error)
{
    char reason[VB_ERROR_MESSAGE_SIZE];
    rd_kafka_conf_t *conf = kafka.rd_kafka_conf_new();
    kafka.rd_kafka_conf_set_opaque(conf, self);
    kafka.rd_kafka_conf_set_log_cb(conf, note_log);
    kafka.rd_kafka_conf_set_error_cb(conf, note_trouble);
    bool is_set = true;
    for (size_t i = 0; is_set && i < settings->count; i++)
        is_set = kafka.rd_kafka_conf_set(conf, settings->items[i].key, settings->items[i].value,
                                         reason, sizeof reason) == RD_KAFKA_CONF_OK;
    if (is_set)
        self->client = kafka.rd_kafka_new(RD_KAFKA_CONSUMER, conf, reason, sizeof reason);
    if (self->client)
        return VB_OK;
    kafka.rd_kafka_conf_destroy(conf);
    return VB_FAIL(error, VB_INVALID_INPUT, "the Kafka settings: %s", reason);
}

static vb_status fail_topic(vb_status status, const vb_consumer *self, size_t topic,
                            rd_kafka_resp_err_t code, vb_error *error)
{
    return VB_FAIL(error, status, "cannot read the topic %s: %s", self->names.items[topic],
                   status == VB_IO && *self->trouble ? self->trouble
                                                     : kafka.rd_kafka_err2str(code));
}

vb_status vb_consumer_open(vb_consumer **out, vb_arena *arena, const vb_kafka_options *options,
                           const vb_run *run, vb_error *error)
{
    vb_pair_list settings;
    VB_TRY(vb_kafka_settings(&settings, arena, options, error));
    VB_TRY(vb_library_load(&kafka_library, error));
    vb_consumer *self = *out = VB_NEW(arena, vb_consumer);
    rd_kafka_topic_t **topics = VB_NEW_ARRAY(arena, rd_kafka_topic_t *, options->topics.count);
    VB_TRY_ALLOC(self && topics, error);
    *self = (vb_consumer){arena, run, options->topics, .topics = topics};
    VB_TRY(new_client(self, &settings, error));
    VB_TRY_ALLOC(vb_arena_defer(arena, close_consumer, self), error);
    self->queue = kafka.rd_kafka_queue_new(self->client);
    for (size_t i = 0; i < self->names.count; i++) {
        topics[i] = kafka.rd_kafka_topic_new(self->client, self->names.items[i], NULL);
        if (!topics[i])
            return fail_topic(VB_INVALID_INPUT, self, i, kafka.rd_kafka_last_error(), error);
    }
    return VB_OK;
}

/* ---- Questions to the brokers ---- */

typedef struct question {
    rd_kafka_resp_err_t (*ask)(struct question *self, vb_consumer *consumer);
    size_t topic;
    size_t count;
    int64_t time_ms;
    int64_t *offsets;
} question;

static vb_status ask_patiently(question *asked, vb_consumer *self, vb_error *error)
{
    const int64_t deadline_ns = vb_clock_steady_ns() + (int64_t)VB_KAFKA_PATIENCE_MS * 1000000;
    for (;;) {
        const rd_kafka_resp_err_t code = asked->ask(asked, self);
        if (!code)
            return VB_OK;
        kafka.rd_kafka_poll(self->client, 0);
        if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART && !asked->offsets)
            return fail_topic(VB_NOT_FOUND, self, asked->topic, code, error);
        if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ||
            code == RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION)
            return fail_topic(VB_INVALID_INPUT, self, asked->topic, code, error);
        if (self->is_refused || vb_clock_steady_ns() > deadline_ns)
            return fail_topic(VB_IO, self, asked->topic, code, error);
        VB_TRY(vb_run_report(self->run, "waiting for Kafka", 0, 0, error));
        vb_clock_sleep_ns((int64_t)PAUSE_MS * 1000000);
    }
}

static rd_kafka_resp_err_t ask_partitions(question *self, vb_consumer *consumer)
{
    const struct rd_kafka_metadata *metadata;
    rd_kafka_resp_err_t code = kafka.rd_kafka_metadata(
        consumer->client, 0, consumer->topics[self->topic], &metadata, TIMEOUT_MS);
    if (code)
        return code;
    code = metadata->topic_cnt == 1 ? metadata->topics->err : RD_KAFKA_RESP_ERR__BAD_MSG;
    if (!code)
        self->count = (size_t)metadata->topics->partition_cnt;
    kafka.rd_kafka_metadata_destroy(metadata);
    if (!code && !consumer->cluster)
        consumer->cluster = kafka.rd_kafka_clusterid(consumer->client, TIMEOUT_MS);
    return code;
}

vb_status vb_consumer_count_partitions(size_t *out, vb_consumer *consumer, size_t topic,
                                       vb_error *error)
{
    question asked = {ask_partitions, .topic = topic};
    VB_TRY(ask_patiently(&asked, consumer, error));
    *out = asked.count;
    return VB_OK;
}

const char *vb_consumer_cluster(const vb_consumer *consumer)
{
    return consumer->cluster ? consumer->cluster : "";
}

/* Leaves an offset as it is if its partition has no message that late. */
static rd_kafka_resp_err_t ask_offsets(question *self, vb_consumer *consumer)
{
    const char *name = consumer->names.items[self->topic];
    rd_kafka_topic_partition_list_t *list = kafka.rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < self->count; i++)
        kafka.rd_kafka_topic_partition_list_add(list, name, (int32_t)i)->offset = self->time_ms;
    rd_kafka_resp_err_t code = kafka.rd_kafka_offsets_for_times(consumer->client, list, TIMEOUT_MS);
    for (int i = 0; !code && i < list->cnt; i++) {
        const rd_kafka_topic_partition_t *found = &list->elems[i];
        code = found->err;
        if (!code && found->offset >= 0)
            self->offsets[found->partition] = found->offset;
        else if (!code && self->time_ms < 0)
            code = RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE;
    }
    kafka.rd_kafka_topic_partition_list_destroy(list);
    return code;
}

vb_status vb_consumer_find_offsets(int64_t *out, vb_consumer *consumer, size_t topic, size_t count,
                                   int64_t time_ms, vb_error *error)
{
    if (time_ms >= 0)
        VB_TRY(vb_consumer_find_offsets(out, consumer, topic, count, VB_KAFKA_LATEST, error));
    return ask_patiently(&(question){ask_offsets, topic, count, time_ms, out}, consumer, error);
}

int64_t vb_consumer_known_end(vb_consumer *consumer, size_t topic, size_t partition)
{
    int64_t first;
    int64_t end = -1;
    kafka.rd_kafka_get_watermark_offsets(consumer->client, consumer->names.items[topic],
                                         (int32_t)partition, &first, &end);
    return end;
}

/* ---- Reading ---- */

vb_status vb_consumer_start(vb_consumer *consumer, size_t topic, size_t partition, int64_t offset,
                            vb_error *error)
{
    const started added = {topic, (int32_t)partition};
    VB_TRY_ALLOC(VB_PUSH(consumer->arena, &consumer->started, added), error);
    if (kafka.rd_kafka_consume_start_queue(consumer->topics[topic], added.partition, offset,
                                           consumer->queue) == 0)
        return VB_OK;
    consumer->started.count--;
    return fail_topic(VB_INVALID_INPUT, consumer, topic, kafka.rd_kafka_last_error(), error);
}

typedef struct polling {
    vb_consumer *consumer;
    vb_kafka_messages *messages;
    size_t size_limit;
    vb_status status;
    vb_error *error;
} polling;

/* librdkafka retries what can be retried. After other errors it may skip what it could not read, so
 * each of them ends the ingest. */
static vb_status judge_error(const rd_kafka_message_t *message, const char *topic, vb_error *error)
{
    if (message->err == RD_KAFKA_RESP_ERR__TRANSPORT ||
        message->err == RD_KAFKA_RESP_ERR__TIMED_OUT)
        return VB_OK;
    if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET)
        return VB_FAIL(
            error, VB_CONFLICT,
            "topic %s, partition %d no longer has the next offset: retention has deleted "
            "events before they were read, or the log was cut",
            topic, message->partition);
    return VB_FAIL(error, VB_IO, "topic %s, partition %d, offset %" PRId64 ": %s", topic,
                   message->partition, message->offset, kafka.rd_kafka_err2str(message->err));
}

/* Confluent's serializers can put the frame in a header. Empty if there is none. */
static vb_bytes frame_in(const rd_kafka_headers_t *headers, const char *name)
{
    const void *data = NULL;
    size_t size = 0;
    if (!headers || kafka.rd_kafka_header_get_last(headers, name, &data, &size) || !data)
        return (vb_bytes){0};
    return vb_bytes_of(data, size);
}

static int32_t keep_bytes(vb_buffer *out, vb_bytes frame, const void *data, size_t size)
{
    if (!data)
        return VB_KAFKA_NULL;
    vb_buffer_append_bytes(out, frame);
    vb_buffer_append(out, data, size);
    return (int32_t)(frame.size + size);
}

static void keep_content(vb_kafka_message *entry, vb_buffer *out, const rd_kafka_message_t *message)
{
    rd_kafka_headers_t *headers;
    if (kafka.rd_kafka_message_headers(message, &headers))
        headers = NULL;
    const vb_bytes key_frame = frame_in(headers, "__key_schema_id");
    entry->timestamp_ms = kafka.rd_kafka_message_timestamp(message, NULL);
    entry->has_key_header = key_frame.size > 0;
    entry->key_size = keep_bytes(out, key_frame, message->key, message->key_len);
    entry->value_size =
        keep_bytes(out, frame_in(headers, "__value_schema_id"), message->payload, message->len);
}

static void take_message(rd_kafka_message_t *message, void *context)
{
    polling *poll = context;
    const vb_consumer *self = poll->consumer;
    vb_buffer *bytes = &poll->messages->bytes;
    vb_kafka_message entry = {bytes->size, message->offset, .partition = message->partition};
    while ((size_t)entry.topic + 1 < self->names.count && self->topics[entry.topic] != message->rkt)
        entry.topic++;
    if (!message->err) {
        keep_content(&entry, bytes, message);
    } else if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {
        entry.offset--;
        entry.value_size = VB_KAFKA_GAP;
    } else {
        if (poll->status == VB_OK)
            poll->status = judge_error(message, self->names.items[entry.topic], poll->error);
        return;
    }
    vb_buffer_append(&poll->messages->entries, &entry, sizeof entry);
    if (vb_kafka_size(poll->messages) >= poll->size_limit)
        kafka.rd_kafka_yield(self->client);
}

/* librdkafka sleeps for up to a second once its queue is full, unless it has a request to send. The
 * answer does not matter. */
static void wake_fetchers(const vb_consumer *self)
{
    rd_kafka_topic_partition_list_t *list = kafka.rd_kafka_topic_partition_list_new(1);
    for (size_t i = 0; i < self->started.count; i++) {
        const started *one = &self->started.items[i];
        kafka
            .rd_kafka_topic_partition_list_add(list, self->names.items[one->topic], one->partition)
            ->offset = VB_KAFKA_LATEST;
    }
    kafka.rd_kafka_offsets_for_times(self->client, list, WAKE_TIMEOUT_MS);
    kafka.rd_kafka_topic_partition_list_destroy(list);
}

vb_status vb_consumer_poll(vb_kafka_messages *messages, vb_consumer *consumer, size_t size_limit,
                           int timeout_ms, vb_error *error)
{
    polling poll = {consumer, messages, size_limit, VB_OK, error};
    const size_t before = vb_kafka_size(messages);
    kafka.rd_kafka_poll(consumer->client, 0);
    kafka.rd_kafka_consume_callback_queue(consumer->queue, timeout_ms, take_message, &poll);
    VB_TRY(poll.status);
    if (vb_kafka_size(messages) >= VB_MIN(size_limit, before + LONG_QUEUE_BYTES))
        wake_fetchers(consumer);
    VB_TRY(vb_buffer_check(&messages->entries, error));
    return vb_buffer_check(&messages->bytes, error);
}
