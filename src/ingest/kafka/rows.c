/* Messages are decoded and checked a slice at a time, with nothing done for each to undo it. A
 * slice that fails is halved until its faults stand alone. */
#include "ingest/kafka/rows.h"

#include "avro/columns.h"
#include "base/run.h"
#include "column/utf8.h"
#include "iceberg/write/input.h"
#include "ingest/avro_value.h"
#include "vector/check.h"

enum {
    SLICE_MESSAGES = 16384,
    SLICE_BYTES = 1 << 20,
    DIMENSION_SAMPLE = 100,
};

typedef struct slice {
    const vb_kafka_messages *messages;
    const vb_event_target *target;
    const vb_event_group *group;
    const uint32_t *items;
    size_t count;
} slice;

typedef struct task {
    slice whole;
    vb_arena arena;
    vb_event_rows rows;
} task;

static bool is_about_input(vb_status status)
{
    return status == VB_CORRUPT || status == VB_INVALID_INPUT || status == VB_UNSUPPORTED;
}

static vb_status conform(vb_stream **out, vb_arena *arena, const vb_field *fields, vb_batch *given,
                         const vb_schema *schema, vb_error *error)
{
    vb_stream *source;
    VB_TRY(vb_stream_of_batches(&source, fields, &given, given != NULL, error));
    VB_TRY(vb_input_conform(out, arena, source, schema, VB_MISSING_GET_DEFAULTS, error));
    VB_TRY_ALLOC(vb_stream_give(arena, *out), error);
    return VB_OK;
}

vb_status vb_events_check_fields(vb_arena *arena, const vb_field *fields, const vb_schema *schema,
                                 vb_error *error)
{
    vb_stream *unused;
    return conform(&unused, arena, fields, NULL, schema, error);
}

/* ---- The keys of tombstones ---- */

static vb_status key_fields(vb_field *out, vb_arena *arena, const vb_avro_schema *schema,
                            const vb_field *key, vb_error *error)
{
    if (schema && schema->type == VB_AVRO_RECORD)
        return vb_avro_to_field(out, arena, "", schema, error);
    if (key->child_count != 1)
        return VB_FAIL(error, VB_INVALID_INPUT, "a key of several columns needs an Avro record");
    const vb_field *column = key->children;
    const bool is_binary = column->kind == VB_KIND_BINARY || column->kind == VB_KIND_FIXED;
    *out = vb_struct_of(VB_NEW(arena, vb_field), 1);
    VB_TRY_ALLOC(out->children, error);
    *out->children = (vb_field){column->name, VB_NO_FIELD_ID,
                                .kind = is_binary ? VB_KIND_BINARY : VB_KIND_STRING};
    return schema ? vb_avro_to_field(out->children, arena, column->name, schema, error) : VB_OK;
}

vb_status vb_events_fit_key(vb_event_group *group, vb_arena *arena, const vb_event_target *target,
                            vb_error *error)
{
    vb_status status = key_fields(&group->fields, arena, group->schema, &target->key.root, error);
    if (status == VB_OK)
        status = vb_events_check_fields(arena, &group->fields, &target->key, error);
    if (!is_about_input(status))
        return status;
    group->refusal = vb_arena_format(arena, "the tombstone's key does not fit %s: %s", target->name,
                                     error->message);
    VB_TRY_ALLOC(group->refusal, error);
    return VB_OK;
}

/* Confluent's serializer puts no length before a key of type bytes. */
static bool is_bare(const vb_event_group *group)
{
    return !group->schema ||
           (group->schema->type == VB_AVRO_BYTES && group->frame != VB_FRAME_CRC64);
}

static vb_status append_bare(vb_builder *key, const slice *part, size_t message, vb_error *error)
{
    const vb_bytes bytes = vb_group_payload(part->group, part->messages, message);
    if (vb_kafka_at(part->messages, message)->key_size == VB_KAFKA_NULL)
        return VB_FAIL(error, VB_INVALID_INPUT, "the message has neither a key nor a value");
    if (key->field->kind == VB_KIND_DECIMAL ||
        (key->field->kind == VB_KIND_STRING && !vb_utf8_is_valid(bytes)))
        return VB_FAIL(error, VB_INVALID_INPUT, "the tombstone's key cannot be read as text");
    vb_builder_append_value(key, (vb_value){.bytes = bytes});
    return VB_OK;
}

/* ---- Decoding ---- */

static vb_status append_avro(vb_builder *builder, const slice *part, size_t message,
                             vb_error *error)
{
    vb_cursor cursor = vb_cursor_over(vb_group_payload(part->group, part->messages, message));
    VB_TRY(vb_avro_append_value(builder, &cursor, part->group->schema, error));
    if (cursor.left)
        return VB_FAIL(error, VB_CORRUPT, "bytes follow the value, so another schema wrote it");
    return VB_OK;
}

static vb_status decode(vb_batch **out, vb_arena *scratch, const slice *part, vb_error *error)
{
    const vb_event_group *group = part->group;
    const bool is_record = group->schema && group->schema->type == VB_AVRO_RECORD;
    vb_builder *builder;
    VB_TRY(vb_builder_new(&builder, scratch, &group->fields, error));
    for (size_t i = 0; i < part->count; i++) {
        if (is_record) {
            VB_TRY(append_avro(builder, part, part->items[i], error));
            continue;
        }
        VB_TRY((is_bare(group) ? append_bare : append_avro)(builder->children, part, part->items[i],
                                                            error));
        vb_builder_end_row(builder);
    }
    *out = vb_batch_new();
    VB_TRY_ALLOC(*out && vb_batch_give(scratch, *out), error);
    return vb_builder_finish(&(*out)->rows, &(*out)->arena, builder, error);
}

/* Gives `scratch` the batch. */
static vb_status make_rows(vb_batch **out, vb_arena *scratch, const slice *part, vb_error *error)
{
    const vb_event_target *target = part->target;
    const vb_event_group *group = part->group;
    vb_batch *given;
    vb_stream *stream;
    VB_TRY(decode(&given, scratch, part, error));
    VB_TRY(conform(&stream, scratch, &group->fields, given,
                   group->is_tombstones ? &target->key : target->schema, error));
    VB_TRY(stream->next(out, stream, error));
    VB_TRY_ALLOC(vb_batch_give(scratch, *out), error);
    const vb_schema keyless = {0}; /* so that the error does not quote the key */
    return vb_vectors_check(&(*out)->rows, &target->vectors, &keyless, NULL, target->name, error);
}

/* The error without its row, and without the value that a failed conversion quotes. */
static const char *reason_of(vb_arena *arena, const char *message)
{
    static const char *const places[] = {"row 1: ", "a row: "};
    for (size_t i = 0; i < VB_COUNT(places); i++)
        if (vb_bytes_starts_with(vb_bytes_of_text(message), vb_bytes_of_text(places[i])))
            message += strlen(places[i]);
    const char *quote = strstr(message, "\": ");
    if (!quote)
        return vb_arena_strdup(arena, message);
    return vb_arena_format(arena, "%.*s\" has a value that its type in the table cannot hold",
                           (int)(quote - message), message);
}

static vb_status add_fault(task *self, uint32_t message, const char *reason, vb_error *error)
{
    VB_TRY_ALLOC(reason &&
                     VB_PUSH(&self->arena, &self->rows.faults, (vb_event_fault){message, reason}),
                 error);
    return VB_OK;
}

static vb_status take_slice(task *self, slice part, vb_error *error)
{
    vb_arena scratch = {0};
    vb_event_batch made = {.is_tombstones = part.group->is_tombstones, .messages = part.items};
    const vb_status status = make_rows(&made.batch, &scratch, &part, error);
    if (status == VB_OK) {
        vb_arena_absorb(&self->arena, &scratch);
        VB_TRY_ALLOC(VB_PUSH(&self->arena, &self->rows.batches, made), error);
        return VB_OK;
    }
    vb_arena_release(&scratch);
    if (!is_about_input(status))
        return status;
    if (part.count == 1)
        return add_fault(self, part.items[0], reason_of(&self->arena, error->message), error);
    slice rest = part;
    part.count /= 2;
    rest.items += part.count;
    rest.count -= part.count;
    VB_TRY(take_slice(self, part, error));
    return take_slice(self, rest, error);
}

static vb_status run_task(void *context, size_t index, size_t worker, vb_error *error)
{
    (void)worker;
    task *self = (task *)context + index;
    const char *refusal = self->whole.group->refusal;
    if (!refusal)
        return take_slice(self, self->whole, error);
    for (size_t i = 0; i < self->whole.count; i++)
        VB_TRY(add_fault(self, self->whole.items[i], refusal, error));
    return VB_OK;
}

/* Sets the count of a slice that begins with `left` messages of its group to go. */
static void bound_slice(slice *part, size_t left)
{
    part->count = 0;
    for (size_t bytes = 0; part->count < VB_MIN(left, SLICE_MESSAGES) && bytes < SLICE_BYTES;)
        bytes += vb_group_payload(part->group, part->messages, part->items[part->count++]).size;
}

static vb_status gather(vb_event_rows *out, vb_arena *arena, const vb_event_rows *made,
                        vb_error *error)
{
    for (size_t i = 0; i < made->batches.count; i++)
        VB_TRY_ALLOC(VB_PUSH(arena, &out->batches, made->batches.items[i]), error);
    for (size_t i = 0; i < made->faults.count; i++)
        VB_TRY_ALLOC(VB_PUSH(arena, &out->faults, made->faults.items[i]), error);
    return VB_OK;
}

vb_status vb_events_decode(vb_event_rows *out, vb_arena *arena, const vb_kafka_messages *messages,
                           const vb_event_groups *groups, const vb_event_target *target,
                           const vb_run *run, vb_error *error)
{
    *out = (vb_event_rows){0};
    VB_LIST(task) tasks = {0};
    for (size_t i = 0; i < groups->count; i++) {
        const vb_event_group *group = &groups->items[i];
        slice part = {messages, target, group, .items = group->messages.items};
        for (size_t left = group->messages.count; left; left -= part.count) {
            part.items += part.count;
            bound_slice(&part, left);
            VB_TRY_ALLOC(VB_PUSH(arena, &tasks, (task){.whole = part}), error);
        }
    }
    vb_status status = vb_run_tasks(run, "decoding", tasks.count, run_task, tasks.items, error);
    for (size_t i = 0; i < tasks.count; i++) {
        vb_arena_absorb(arena, &tasks.items[i].arena);
        if (status == VB_OK)
            status = gather(out, arena, &tasks.items[i].rows, error);
    }
    return status;
}

/* A majority vote, so that one bad event does not set the dimension for all the others. */
size_t vb_events_dimension(const vb_kafka_messages *messages, const vb_event_group *group,
                           const char *column)
{
    const vb_field *field = vb_field_child(&group->fields, vb_bytes_of_text(column));
    size_t leader = 0;
    size_t lead = 0;
    if (!field || field->kind != VB_KIND_LIST)
        return 0;
    for (size_t i = 0, votes = 0; i < group->messages.count && votes < DIMENSION_SAMPLE; i++) {
        const slice one = {messages, NULL, group, &group->messages.items[i], 1};
        vb_arena scratch = {0};
        vb_error ignored;
        vb_batch *batch;
        size_t length = 0;
        if (decode(&batch, &scratch, &one, &ignored) == VB_OK)
            length = batch->rows.children[field - group->fields.children].children->length;
        vb_arena_release(&scratch);
        if (length == 0)
            continue;
        votes++;
        leader = lead ? leader : length;
        lead = length == leader ? lead + 1 : lead - 1;
    }
    return leader;
}
