/* Dead letters are committed before the offsets that pass them, so none is lost. They are upserted
 * by where they came from, so a crash between the two commits doubles none. */
#include "api/ingest/ingester.h"
#include "column/arrow.h"
#include "column/builder.h"
#include "column/utf8.h"

enum {
    TABLE,
    TOPIC,
    PARTITION,
    OFFSET,
    TIMESTAMP,
    KEY,
    VALUE,
    REASON,
    COLUMN_COUNT
};

static const vb_field COLUMNS[COLUMN_COUNT] = {
    [TABLE] = {"target", VB_NO_FIELD_ID, true, .kind = VB_KIND_STRING},
    [TOPIC] = {"topic", VB_NO_FIELD_ID, true, .kind = VB_KIND_STRING},
    [PARTITION] = {"partition", VB_NO_FIELD_ID, true, .kind = VB_KIND_INT},
    [OFFSET] = {"offset", VB_NO_FIELD_ID, true, .kind = VB_KIND_LONG},
    [TIMESTAMP] = {"timestamp", VB_NO_FIELD_ID, true, .kind = VB_KIND_TIMESTAMPTZ},
    [KEY] = {"key", VB_NO_FIELD_ID, false, .kind = VB_KIND_BINARY},
    [VALUE] = {"value", VB_NO_FIELD_ID, false, .kind = VB_KIND_BINARY},
    [REASON] = {"reason", VB_NO_FIELD_ID, true, .kind = VB_KIND_STRING},
};
static const vb_field SCHEMA = {"",
                                VB_NO_FIELD_ID,
                                true,
                                .kind = VB_KIND_STRUCT,
                                .children = (vb_field *)COLUMNS,
                                .child_count = COLUMN_COUNT};

/* A topic that is made anew has its offsets again, so the time is part of it. */
static const char *const ORIGIN[] = {"target", "topic", "partition", "offset", "timestamp"};

/* An error that was cut to length may end inside a character. */
static vb_value text_value(const char *text)
{
    vb_bytes bytes = vb_bytes_of_text(text);
    while (!vb_utf8_is_valid(bytes))
        bytes.size--;
    return (vb_value){.bytes = bytes};
}

static void append_letter(vb_builder *letters, const vb_ingester *self, vb_event_fault fault)
{
    const vb_kafka_messages *pending = &self->feed.pending;
    const vb_kafka_message *message = vb_kafka_at(pending, fault.message);
    const bool has_time = message->timestamp_ms >= 0 && message->timestamp_ms < INT64_MAX / 1000;
    const vb_value values[COLUMN_COUNT] = {
        [TABLE] = text_value(self->name),
        [TOPIC] = text_value(self->options->kafka.topics.items[message->topic]),
        [PARTITION] = {.integer = message->partition},
        [OFFSET] = {.integer = message->offset},
        [TIMESTAMP] = {.integer = has_time ? message->timestamp_ms * 1000 : 0},
        [KEY] = {.is_null = message->key_size == VB_KAFKA_NULL,
                 .bytes = vb_kafka_key(pending, fault.message)},
        [VALUE] = {.is_null = message->value_size == VB_KAFKA_NULL,
                   .bytes = vb_kafka_value(pending, fault.message)},
        [REASON] = text_value(fault.reason),
    };
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        vb_builder_append_value_at(&letters->children[i], &values[i]);
    vb_builder_end_row(letters);
}

static vb_status export_letters(struct ArrowArrayStream *out, const vb_ingester *self,
                                vb_arena *arena, const vb_event_rows *rows, vb_error *error)
{
    vb_builder *letters;
    VB_TRY(vb_builder_new(&letters, arena, &SCHEMA, error));
    for (size_t i = 0; i < rows->faults.count; i++)
        append_letter(letters, self, rows->faults.items[i]);
    vb_batch *batch = vb_batch_new();
    VB_TRY_ALLOC(batch && vb_batch_give(arena, batch), error);
    VB_TRY(vb_builder_finish(&batch->rows, &batch->arena, letters, error));
    vb_stream *stream;
    VB_TRY(vb_stream_of_batches(&stream, &SCHEMA, &batch, 1, error));
    return vb_arrow_export_stream(out, stream, error);
}

static vb_status bury(vb_ingester *self, vb_arena *arena, const vb_event_rows *rows,
                      vb_error *error)
{
    const vb_names origin = {ORIGIN, VB_COUNT(ORIGIN)};
    if (self->dead_letters)
        VB_TRY(vb_table_refresh(self->dead_letters, error));
    else
        VB_TRY(vb_ingester_ensure_table(&self->dead_letters, self->catalog,
                                        self->options->dead_letters, &SCHEMA,
                                        (vb_create_options){.key = origin}, error));
    struct ArrowArrayStream letters;
    VB_TRY(export_letters(&letters, self, arena, rows, error));
    return vb_table_upsert(NULL, self->dead_letters, &letters, origin,
                           &(vb_write_options){.run = self->options->run}, error);
}

vb_status vb_ingester_bury(vb_ingester *self, vb_arena *arena, const vb_event_rows *rows,
                           vb_error *error)
{
    VB_TRY_AT(bury(self, arena, rows, error), error, "the dead-letter table %s",
              self->options->dead_letters);
    return VB_OK;
}
