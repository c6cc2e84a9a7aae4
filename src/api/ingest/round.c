/* One commit of an ingest: from the pending messages to rows, dead letters and offsets. */
#include <inttypes.h>

#include <vecberg/telemetry.h>

#include "api/ingest/ingester.h"
#include "api/transaction.h"
#include "base/clock.h"
#include "base/run.h"
#include "column/arrow.h"
#include "ingest/kafka/latest.h"
#include "registry/avsc.h"

enum {
    FIRST_WAIT_MS = 50,
    LONGEST_WAIT_MS = 2000,
    NAP_MS = 50,
};

static vb_instrument messages_total = {"vecberg_ingest_messages_total", "Messages committed",
                                       VB_COUNTER, .labels = {"table"}};
static vb_instrument rows_total = {"vecberg_ingest_rows_total", "Rows added or deleted", VB_COUNTER,
                                   .labels = {"table", "change"}};
static vb_instrument dead_total = {"vecberg_ingest_dead_letters_total",
                                   "Messages that went to the dead-letter table", VB_COUNTER,
                                   .labels = {"table"}};
static vb_instrument commit_seconds = {"vecberg_ingest_commit_seconds",
                                       "Time to decode, write and commit", VB_HISTOGRAM,
                                       .labels = {"table"}};

typedef struct ingest_round {
    vb_arena arena;
    vb_ingester *ingester;
    const vb_run *run;
    int64_t started_ns;
    bool upserts;
    vb_event_groups groups;
    vb_event_target target;
    vb_event_rows rows;
    vb_commit_result commit;
} ingest_round;

/* ---- Finding the writers ---- */

static vb_status nap(const vb_run *run, int64_t duration_ms, vb_error *error)
{
    for (int64_t slept = 0; slept < duration_ms; slept += NAP_MS) {
        VB_TRY(vb_run_report(run, "waiting for the registry", 0, 0, error));
        vb_clock_sleep_ns((int64_t)NAP_MS * 1000000);
    }
    return VB_OK;
}

/* Only the registry's own word that it has no usable schema is held against a message. */
static bool is_final(vb_status status, vb_bytes frame)
{
    return status == VB_NOT_FOUND || status == VB_CONFLICT || status == VB_UNSUPPORTED ||
           status == VB_INVALID_INPUT || frame.size == 0;
}

static vb_status find_writer(void *context, vb_event_group *group, vb_arena *arena, vb_bytes frame,
                             vb_error *error)
{
    const vb_ingester *ingester = context;
    for (int64_t wait_ms = FIRST_WAIT_MS;; wait_ms = VB_MIN(wait_ms * 2, LONGEST_WAIT_MS)) {
        vb_message message;
        const vb_status status =
            vb_registry_unframe(&message, ingester->registry, frame.data, frame.size, error);
        if (status == VB_OK) {
            VB_TRY_ALLOC(vb_shared_give(arena, message.writer), error);
            group->schema = message.writer->root;
            return VB_OK;
        }
        if (is_final(status, frame)) {
            VB_TRY_ALLOC(group->refusal = vb_arena_strdup(arena, error->message), error);
            return VB_OK;
        }
        if (status != VB_IO)
            return status;
        VB_LOG(VB_LOG_WARNING, "ingest_waiting", VB_LOG_TEXT("table", ingester->name),
               VB_LOG_TEXT("reason", error->message));
        VB_TRY(nap(&ingester->options->run, wait_ms, error));
    }
}

/* ---- Making rows ---- */

static vb_status describe_target(ingest_round *self, vb_error *error)
{
    vb_event_target *target = &self->target;
    vb_table_state state;
    VB_TRY(vb_table_pin_in(&state, &self->arena, self->ingester->table, NULL, error));
    target->schema = state.metadata->schema;
    target->key = *target->schema;
    vb_field *key = &target->key.root;
    key->child_count = 0;
    key->children = VB_NEW_ARRAY(&self->arena, vb_field, target->schema->identifier_count);
    VB_TRY_ALLOC(key->children, error);
    for (size_t i = 0; i < target->schema->root.child_count; i++) {
        const vb_field *column = &target->schema->root.children[i];
        if (vb_schema_holds_key(target->schema, column))
            key->children[key->child_count++] = *column;
    }
    return vb_vector_definitions_read(&target->vectors, &self->arena, &state.metadata->properties,
                                      target->schema, error);
}

static vb_status fit_tombstones(ingest_round *self, vb_event_group *group, vb_error *error)
{
    if (!self->upserts)
        group->refusal = "it is a tombstone, which only an ingest that upserts by key can apply";
    else if (!self->ingester->table)
        group->messages.count = 0; /* there is nothing to delete yet */
    else
        return vb_events_fit_key(group, &self->arena, &self->target, error);
    return VB_OK;
}

static vb_status make_rows(ingest_round *self, vb_error *error)
{
    vb_ingester *ingester = self->ingester;
    const vb_kafka_messages *pending = &ingester->feed.pending;
    VB_TRY(vb_group_events(&self->groups, &self->arena, pending, find_writer, ingester, error));
    VB_TRY(vb_ingester_fit(ingester, &self->arena, &self->groups, error));
    size_t key_count = ingester->options->create.key.count;
    if (ingester->table) {
        VB_TRY(describe_target(self, error));
        key_count = self->target.schema->identifier_count;
    }
    self->upserts = key_count && ingester->options->mode != VB_INGEST_APPEND;
    for (size_t i = 0; i < self->groups.count; i++)
        if (self->groups.items[i].is_tombstones && !self->groups.items[i].refusal)
            VB_TRY(fit_tombstones(self, &self->groups.items[i], error));
    return vb_events_decode(&self->rows, &self->arena, pending, &self->groups, &self->target,
                            self->run, error);
}

/* ---- Writing ---- */

static vb_status export_rows(struct ArrowArrayStream *out, ingest_round *self, vb_error *error)
{
    VB_LIST(vb_batch *) batches = {0};
    for (size_t i = 0; i < self->rows.batches.count; i++) {
        const vb_event_batch *part = &self->rows.batches.items[i];
        if (!part->is_tombstones && part->batch->rows.length)
            VB_TRY_ALLOC(VB_PUSH(&self->arena, &batches, part->batch), error);
    }
    vb_stream *stream;
    VB_TRY(vb_stream_of_batches(&stream, &self->target.schema->root, batches.items, batches.count,
                                error));
    return vb_arrow_export_stream(out, stream, error);
}

static vb_status add_step(vb_transaction *transaction, ingest_round *self, vb_error *error)
{
    const vb_schema *schema = self->target.schema;
    struct ArrowArrayStream rows;
    if (!self->upserts) {
        VB_TRY(export_rows(&rows, self, error));
        return vb_transaction_append(transaction, &rows, error);
    }
    vb_key_set *keys;
    VB_TRY(vb_key_set_new(&keys, &self->arena, &schema->root, schema->identifier_ids,
                          schema->identifier_count, error));
    VB_TRY(vb_events_keep_latest(&self->rows, keys, &self->target, error));
    VB_TRY(export_rows(&rows, self, error));
    return vb_transaction_replace_keys(transaction, keys, &rows, error);
}

static vb_status write_rows(ingest_round *self, vb_error *error)
{
    vb_transaction *transaction;
    VB_TRY(vb_transaction_begin(&transaction, self->ingester->table,
                                &(vb_write_options){.run = *self->run}, error));
    transaction->condition = vb_feed_participant(&self->ingester->feed);
    vb_status status = self->rows.batches.count ? add_step(transaction, self, error) : VB_OK;
    if (status == VB_OK)
        status = vb_transaction_commit(&self->commit, transaction, error);
    vb_transaction_close(transaction);
    return status;
}

static void account(const ingest_round *self)
{
    const char *table = self->ingester->name;
    const vb_commit_result *commit = &self->commit;
    const size_t dead = self->rows.faults.count;
    size_t messages = 0;
    for (size_t i = 0; i < self->groups.count; i++)
        messages += self->groups.items[i].messages.count;
    vb_ingest_result *result = &self->ingester->result;
    result->messages += (int64_t)messages;
    result->added_rows += commit->added_rows;
    result->deleted_rows += commit->deleted_rows;
    result->dead_letters += (int64_t)dead;
    result->commits += commit->snapshot_id != 0;
    result->snapshot_id = commit->snapshot_id;

    const double seconds = (double)(vb_clock_steady_ns() - self->started_ns) / 1e9;
    VB_MEASURE(&messages_total, messages, table);
    VB_MEASURE(&rows_total, commit->added_rows, table, "added");
    VB_MEASURE(&rows_total, commit->deleted_rows, table, "deleted");
    VB_MEASURE(&dead_total, dead, table);
    VB_MEASURE(&commit_seconds, seconds, table);
    VB_LOG(dead ? VB_LOG_WARNING : VB_LOG_INFO, "ingest_commit", VB_LOG_TEXT("table", table),
           VB_LOG_NUMBER("messages", messages), VB_LOG_NUMBER("added_rows", commit->added_rows),
           VB_LOG_NUMBER("deleted_rows", commit->deleted_rows), VB_LOG_NUMBER("dead_letters", dead),
           VB_LOG_NUMBER("seconds", seconds));
}

/* Commits what came before the first fault, so that the table stands right at it. */
static vb_status stop_at_fault(ingest_round *self, vb_error *error)
{
    vb_ingester *ingester = self->ingester;
    vb_event_fault first = self->rows.faults.items[0];
    for (size_t i = 1; i < self->rows.faults.count; i++)
        if (self->rows.faults.items[i].message < first.message)
            first = self->rows.faults.items[i];
    const vb_kafka_message message = *vb_kafka_at(&ingester->feed.pending, first.message);
    vb_error fault;
    vb_error_set(&fault, VB_INVALID_INPUT,
                 "topic %s, partition %d, offset %" PRId64
                 ": %s (a dead-letter table would take it)",
                 ingester->options->kafka.topics.items[message.topic], message.partition,
                 message.offset, first.reason);
    vb_arena_release(&self->arena);
    vb_feed_cut(&ingester->feed, first.message);
    if (first.message)
        VB_TRY(vb_ingester_commit(ingester, error));
    *error = fault;
    return VB_INVALID_INPUT;
}

static vb_status play(ingest_round *self, vb_error *error)
{
    vb_ingester *ingester = self->ingester;
    VB_TRY(make_rows(self, error));
    if (self->rows.faults.count && !ingester->options->dead_letters)
        return stop_at_fault(self, error);
    if (self->rows.faults.count)
        VB_TRY(vb_ingester_bury(ingester, &self->arena, &self->rows, error));
    if (ingester->table)
        VB_TRY(write_rows(self, error));
    vb_feed_settle(&ingester->feed, ingester->table != NULL);
    account(self);
    return VB_OK;
}

vb_status vb_ingester_commit(vb_ingester *self, vb_error *error)
{
    ingest_round played = {.ingester = self,
                           .run = &self->options->run,
                           .started_ns = vb_clock_steady_ns(),
                           .target.name = self->name};
    const vb_status status = play(&played, error);
    vb_arena_release(&played.arena);
    return status;
}
