/* Kafka messages that have been read, in the order in which they came. */
#ifndef VB_INGEST_KAFKA_MESSAGES_H
#define VB_INGEST_KAFKA_MESSAGES_H

#include "base/buffer.h"

/* In place of a size. */
enum {
    VB_KAFKA_NULL = -1,
    /* No message: it only tells that the partition has nothing more up to its offset, where there
     * may be transaction markers and aborted messages. */
    VB_KAFKA_GAP = -2,
};

typedef struct vb_kafka_message {
    size_t start; /* of its key, which its value follows */
    int64_t offset;
    int64_t timestamp_ms;
    int32_t topic; /* its place among the options' */
    int32_t partition;
    int32_t key_size;
    int32_t value_size;
    /* A frame that came in a header is put before its key or value, as if it had come there. */
    bool has_key_header;
} vb_kafka_message;

/* What a message is known again by. */
typedef struct vb_kafka_mark {
    int64_t offset; /* negative if there is no mark */
    int64_t timestamp_ms;
} vb_kafka_mark;

#define VB_KAFKA_NO_MARK ((vb_kafka_mark){-1, -1})

/* All zero is empty. */
typedef struct vb_kafka_messages {
    vb_buffer entries;
    vb_buffer bytes;
} vb_kafka_messages;

static inline void vb_kafka_release(vb_kafka_messages *messages)
{
    vb_buffer_release(&messages->entries);
    vb_buffer_release(&messages->bytes);
}

static inline size_t vb_kafka_count(const vb_kafka_messages *messages)
{
    return messages->entries.size / sizeof(vb_kafka_message);
}

static inline size_t vb_kafka_size(const vb_kafka_messages *messages)
{
    return messages->entries.size + messages->bytes.size;
}

static inline vb_kafka_message *vb_kafka_at(const vb_kafka_messages *messages, size_t index)
{
    return (vb_kafka_message *)(void *)messages->entries.data + index;
}

static inline void vb_kafka_keep_first(vb_kafka_messages *messages, size_t count)
{
    messages->entries.size = count * sizeof(vb_kafka_message);
    if (count == 0)
        messages->bytes.size = 0;
}

static inline vb_bytes vb_kafka_key(const vb_kafka_messages *messages, size_t index)
{
    const vb_kafka_message *message = vb_kafka_at(messages, index);
    if (message->key_size <= 0)
        return (vb_bytes){0};
    return vb_bytes_of(messages->bytes.data + message->start, (size_t)message->key_size);
}

static inline vb_bytes vb_kafka_value(const vb_kafka_messages *messages, size_t index)
{
    const vb_kafka_message *message = vb_kafka_at(messages, index);
    if (message->value_size <= 0)
        return (vb_bytes){0};
    return vb_bytes_of(messages->bytes.data + message->start + vb_kafka_key(messages, index).size,
                       (size_t)message->value_size);
}

#endif
