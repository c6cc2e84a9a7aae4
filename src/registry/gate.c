#include "registry/gate.h"

#include <vecberg/telemetry.h>

#include "avro/resolve.h"
#include "base/clock.h"
#include "registry/compare.h"

static const char proposed_name[] = "the new schema";

static vb_instrument verdicts_total = {
    .name = "vecberg_registry_verdicts_total",
    .help = "Schemas that the gate has judged.",
    .labels = {"verdict", "producer", "canonicalizer"},
};
static vb_instrument gate_seconds = {
    .name = "vecberg_registry_gate_seconds",
    .help = "Time that the gate took.",
    .kind = VB_HISTOGRAM,
};

static vb_status add_breaks(json_t *breaks, vb_arena *arena, bool ignore_logical, vb_party writer,
                            vb_party reader, vb_error *error)
{
    json_t *found;
    VB_TRY(vb_compare_breaks(&found, arena, writer.schema, reader.schema, ignore_logical, error));
    /* Past the limit, each pair still adds one, so that every consumer that breaks is seen to. */
    for (size_t i = 0; i < json_array_size(found); i++) {
        json_t *item = json_array_get(found, i);
        VB_TRY(vb_member_set(item, "reader", json_string(reader.name), error));
        VB_TRY(vb_member_set(item, "writer", json_string(writer.name), error));
        VB_TRY_ALLOC(json_array_append(breaks, item) == 0, error);
        if (json_array_size(breaks) >= VB_AVRO_MAX_BREAKS)
            break;
    }
    return VB_OK;
}

vb_status vb_gate_add_breaks(json_t *breaks, const vb_subject_settings *settings, vb_party writer,
                             vb_party reader, vb_error *error)
{
    vb_arena arena = {0};
    bool ignore_logical = strcmp(settings->logical_types, "IGNORE") == 0;
    vb_status status = add_breaks(breaks, &arena, ignore_logical, writer, reader, error);
    vb_arena_release(&arena);
    return status;
}

typedef struct judging {
    vb_exchange *exchange;
    const vb_subject_settings *settings;
    vb_party proposed;
    vb_arena scratch; /* for one earlier version or consumer at a time */
    json_t *breaks;
    json_t *consumers;
    json_t *changes;
    bool is_same_form;
} judging;

static vb_status describe_change(judging *self, const vb_avsc *before, vb_error *error)
{
    const vb_avsc *after = self->proposed.schema;
    vb_avro_form form = self->settings->canonicalizer->form;
    vb_bytes first, second;
    VB_TRY(vb_avro_canonical(&first, &self->scratch, before->root, form, error));
    VB_TRY(vb_avro_canonical(&second, &self->scratch, after->root, form, error));
    self->is_same_form = vb_bytes_equal(first, second);
    return vb_compare_changes(&self->changes, self->exchange->arena, before, after, error);
}

static vb_status judge_version(judging *self, const json_t *entry, bool is_latest, vb_error *error)
{
    const char *level = self->settings->level;
    vb_avsc *schema;
    VB_TRY(vb_entry_parse(&schema, &self->scratch, self->exchange, entry, error));
    vb_party earlier = {schema, vb_arena_format(&self->scratch, "version %d",
                                                (int)vb_entry_number(entry, "version"))};
    VB_TRY_ALLOC(earlier.name, error);
    if (is_latest)
        VB_TRY(describe_change(self, schema, error));
    if (strstr(level, "BACKWARD") || strstr(level, "FULL"))
        VB_TRY(vb_gate_add_breaks(self->breaks, self->settings, earlier, self->proposed, error));
    if (strstr(level, "FORWARD") || strstr(level, "FULL"))
        VB_TRY(vb_gate_add_breaks(self->breaks, self->settings, self->proposed, earlier, error));
    return VB_OK;
}

static vb_status judge_consumer(judging *self, const char *name, const char *text, vb_error *error)
{
    vb_avsc *schema;
    VB_TRY_AT(vb_avsc_new(&schema, text, (vb_names){0}, error), error, "the consumer %s", name);
    VB_TRY_ALLOC(vb_shared_give(&self->scratch, schema), error);
    vb_party consumer = {schema, vb_arena_format(&self->scratch, "consumer %s", name)};
    VB_TRY_ALLOC(consumer.name, error);
    size_t earlier_breaks = json_array_size(self->breaks);
    VB_TRY(vb_gate_add_breaks(self->breaks, self->settings, self->proposed, consumer, error));
    if (json_array_size(self->breaks) > earlier_breaks)
        VB_TRY_ALLOC(json_array_append_new(self->consumers, json_string(name)) == 0, error);
    return VB_OK;
}

static vb_status judge(json_t **report, judging *self, json_t *entries, vb_error *error)
{
    vb_exchange *exchange = self->exchange;
    const char *level = self->settings->level;
    const char *text = "SELECT name, whole FROM vecberg_consumers WHERE subject = $1 ORDER BY name";
    vb_sql_rows consumers;
    VB_TRY(vb_store_query(&consumers, exchange, VB_SQL(text, exchange->subject), error));
    if (!entries)
        VB_TRY(vb_entries_of_subject(&entries, exchange, strstr(level, "TRANSITIVE"), error));
    VB_TRY(vb_json_pack(&self->breaks, exchange->arena, error, "[]"));
    VB_TRY(vb_json_pack(&self->consumers, exchange->arena, error, "[]"));
    VB_TRY(vb_json_pack(&self->changes, exchange->arena, error, "[]"));
    for (size_t i = 0; i < json_array_size(entries); i++, vb_arena_reset(&self->scratch))
        VB_TRY(judge_version(self, json_array_get(entries, i), i == 0, error));
    for (size_t i = 0; i < consumers.count; i++, vb_arena_reset(&self->scratch))
        VB_TRY(judge_consumer(self, vb_sql_value(&consumers, i, 0), vb_sql_value(&consumers, i, 1),
                              error));
    const char *verdict = json_array_size(self->breaks) ? "incompatible"
                          : self->is_same_form          ? "same_canonical_form"
                                                        : "compatible";
    return vb_json_pack(report, exchange->arena, error, "{ss ss sO? sO sO sO ss}", "verdict",
                        verdict, "level", level, "compared_with",
                        json_object_get(json_array_get(entries, 0), "version"), "changes",
                        self->changes, "breaks", self->breaks, "broken_consumers", self->consumers,
                        "canonicalizer", self->settings->canonicalizer->name);
}

static vb_status record(const judging *self, const json_t *report, int64_t start, vb_error *error)
{
    const vb_canonicalizer *canonicalizer = self->settings->canonicalizer;
    const char *verdict = vb_entry_text(report, "verdict");
    const char *producer = self->exchange->request->client;
    vb_arena *arena = self->exchange->arena;
    vb_schema_keys keys;
    const char *consumers;
    VB_TRY(vb_keys_of_schema(&keys, arena, self->proposed.schema, canonicalizer, error));
    VB_TRY(vb_stored_json(&consumers, arena, self->consumers, error));
    int64_t microseconds = (vb_clock_steady_ns() - start) / 1000;
    VB_MEASURE(&verdicts_total, 1, verdict, producer, canonicalizer->name);
    VB_MEASURE(&gate_seconds, (double)microseconds * 1e-6, NULL);
    VB_LOG(VB_LOG_INFO, "gate", VB_LOG_TEXT("subject", self->exchange->subject),
           VB_LOG_TEXT("producer", producer), VB_LOG_TEXT("fingerprint", keys.crc64),
           VB_LOG_TEXT("canonicalizer", canonicalizer->name), VB_LOG_TEXT("verdict", verdict),
           VB_LOG_NUMBER("breaks", json_array_size(self->breaks)),
           VB_LOG_TEXT("broken_consumers", json_array_size(self->consumers) ? consumers : NULL),
           VB_LOG_NUMBER("microseconds", microseconds));
    return VB_OK;
}

vb_status vb_gate_judge(json_t **report, vb_exchange *exchange, const vb_subject_settings *settings,
                        const vb_avsc *schema, json_t *entries, vb_error *error)
{
    int64_t start = vb_clock_steady_ns();
    judging self = {exchange, settings, .proposed = {schema, proposed_name}};
    vb_status status = judge(report, &self, entries, error);
    vb_arena_release(&self.scratch);
    return status == VB_OK ? record(&self, *report, start, error) : status;
}

static void write_break(vb_buffer *out, const json_t *item)
{
    const char *path = vb_entry_text(item, "path");
    vb_buffer_format(out, "%s cannot read %s: %s%s%s", vb_entry_text(item, "reader"),
                     vb_entry_text(item, "writer"), path, *path ? ": " : "",
                     vb_entry_text(item, "message"));
}

vb_status vb_gate_enforce(vb_exchange *exchange, const json_t *breaks, const json_t *consumers,
                          vb_error *error)
{
    if (!json_array_size(breaks))
        return VB_OK;
    vb_buffer *text = vb_buffer_new(exchange->arena);
    VB_TRY_ALLOC(text, error);
    for (size_t i = 0; i < json_array_size(consumers); i++)
        vb_buffer_format(text, "%s %s", i ? "," : ", and would break",
                         json_string_value(json_array_get(consumers, i)));
    for (size_t i = 0; i < json_array_size(breaks) && text->size < VB_ERROR_MESSAGE_SIZE; i++) {
        vb_buffer_append_text(text, i ? "; " : ": ");
        write_break(text, json_array_get(breaks, i));
    }
    VB_TRY_ALLOC(vb_buffer_text(text), error);
    return VB_REFUSE(exchange, VB_CODE_INCOMPATIBLE, error, "the schema is incompatible with %s%s",
                     exchange->subject, vb_buffer_text(text));
}

static vb_status add_messages(vb_exchange *exchange, const json_t *breaks, vb_error *error)
{
    vb_buffer *text = vb_buffer_new(exchange->arena);
    json_t *messages = json_array();
    VB_TRY(vb_member_set(exchange->reply, "messages", messages, error));
    VB_TRY_ALLOC(text, error);
    for (size_t i = 0; i < json_array_size(breaks); i++, text->size = 0) {
        write_break(text, json_array_get(breaks, i));
        VB_TRY_ALLOC(json_array_append_new(messages, json_string(vb_buffer_text(text))) == 0,
                     error);
    }
    return VB_OK;
}

/* As with Confluent, anything is compatible with the latest version of a new subject. */
static vb_status find_named_version(json_t **entries, vb_exchange *exchange, vb_error *error)
{
    const char *version = vb_exchange_parameter(exchange, "version");
    if (vb_version_is_latest(version))
        return vb_entries_of_subject(entries, exchange, false, error);
    json_t *entry;
    VB_TRY(vb_entry_of_version(&entry, exchange, exchange->subject, version, false, error));
    return vb_json_pack(entries, exchange->arena, error, "[O]", entry);
}

static vb_status check(vb_exchange *exchange, vb_error *error)
{
    vb_proposed proposed;
    vb_subject_settings settings;
    json_t *entries = NULL, *report;
    VB_TRY(vb_proposed_read(&proposed, exchange, error));
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    if (strstr(exchange->request->route, "{version}"))
        VB_TRY(find_named_version(&entries, exchange, error));
    VB_TRY(vb_gate_judge(&report, exchange, &settings, proposed.schema, entries, error));
    const json_t *breaks = json_object_get(report, "breaks");
    VB_TRY(VB_REPLY(exchange, error, "{sb sO*}", "is_compatible", json_array_size(breaks) == 0,
                    "report", vb_exchange_flag(exchange, "report") ? report : NULL));
    return vb_exchange_flag(exchange, "verbose") ? add_messages(exchange, breaks, error) : VB_OK;
}

/* Confluent tells a verbose caller of an invalid schema as it does of an incompatible one. */
vb_status vb_answer_check(vb_exchange *exchange, vb_error *error)
{
    const vb_status status = check(exchange, error);
    if (status != VB_INVALID_INPUT || (exchange->code && exchange->code != VB_CODE_BAD_SCHEMA) ||
        !vb_exchange_flag(exchange, "verbose") || vb_exchange_flag(exchange, "report"))
        return status;
    json_t *message = json_string(error->message);
    if (!message)
        return status;
    return VB_REPLY(exchange, error, "{sb s[o]}", "is_compatible", false, "messages", message);
}
