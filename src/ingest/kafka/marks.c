#include "ingest/kafka/marks.h"

#include "base/clock.h"
#include "base/run.h"

enum {
    POLL_MS = 50,
    POLL_BYTES = 4 << 20,
};

/* It has a connection of its own, so that nothing that it fetches can reach the table. */
typedef struct probe {
    vb_arena arena;
    vb_consumer *consumer;
    vb_kafka_messages messages;
    const vb_kafka_mark *marks;
    bool *is_awaited;
    size_t awaited;
} probe;

static vb_status start(probe *self, const vb_kafka_options *options, size_t topic, size_t count,
                       const vb_run *run, vb_error *error)
{
    VB_TRY_ALLOC(self->is_awaited = VB_NEW_ARRAY(&self->arena, bool, count), error);
    for (size_t i = 0; i < count; i++) {
        if (self->marks[i].offset < 0)
            continue;
        if (!self->consumer) {
            VB_TRY(vb_consumer_open(&self->consumer, &self->arena, options, run, error));
            /* This finds the leaders at once, which librdkafka would do only after a second. */
            VB_TRY(vb_consumer_count_partitions(&(size_t){0}, self->consumer, topic, error));
        }
        VB_TRY(vb_consumer_start(self->consumer, topic, i, self->marks[i].offset, error));
        self->is_awaited[i] = true;
        self->awaited++;
    }
    return VB_OK;
}

static void compare(bool *is_replaced, probe *self, const vb_kafka_message *message)
{
    const vb_kafka_mark *mark = &self->marks[message->partition];
    if (!self->is_awaited[message->partition])
        return;
    self->is_awaited[message->partition] = false;
    self->awaited--;
    is_replaced[message->partition] = message->value_size != VB_KAFKA_GAP &&
                                      message->offset == mark->offset &&
                                      message->timestamp_ms != mark->timestamp_ms;
}

static vb_status await_all(bool *is_replaced, probe *self, const vb_run *run, vb_error *error)
{
    const int64_t deadline_ns = vb_clock_steady_ns() + (int64_t)VB_KAFKA_PATIENCE_MS * 1000000;
    while (self->awaited) {
        VB_TRY(vb_run_report(run, "waiting for Kafka", 0, 0, error));
        if (vb_clock_steady_ns() > deadline_ns)
            return VB_FAIL(error, VB_IO,
                           "the brokers do not send the last messages that were read");
        vb_kafka_keep_first(&self->messages, 0);
        VB_TRY(vb_consumer_poll(&self->messages, self->consumer, POLL_BYTES, POLL_MS, error));
        for (size_t i = 0; i < vb_kafka_count(&self->messages); i++)
            compare(is_replaced, self, vb_kafka_at(&self->messages, i));
    }
    return VB_OK;
}

vb_status vb_marks_check(bool *is_replaced, const vb_kafka_options *options, size_t topic,
                         const vb_kafka_mark *marks, size_t count, const vb_run *run,
                         vb_error *error)
{
    probe self = {.marks = marks};
    vb_status status = start(&self, options, topic, count, run, error);
    if (status == VB_OK)
        status = await_all(is_replaced, &self, run, error);
    vb_kafka_release(&self.messages);
    vb_arena_release(&self.arena);
    return status;
}
