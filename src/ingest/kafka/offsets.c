#include "ingest/kafka/offsets.h"

#define SUMMARY_KEY VB_CARRIED_PREFIX "kafka.%s"
#define PROPERTY_KEY "vecberg.ingest.offsets.%s"

enum {
    RECORD_VERSION = 1,
};

/* Records of earlier versions of Vecberg have none. */
static vb_kafka_mark mark_of(const json_t *json)
{
    json_int_t offset, timestamp_ms;
    if (!json || json_unpack((json_t *)json, "[II]", &offset, &timestamp_ms) != 0)
        return VB_KAFKA_NO_MARK;
    return (vb_kafka_mark){offset, timestamp_ms};
}

static json_t *json_of_mark(vb_kafka_mark mark)
{
    return mark.offset < 0
               ? json_null()
               : json_pack("[II]", (json_int_t)mark.offset, (json_int_t)mark.timestamp_ms);
}

/* `since` is the sequence number of the table's first ingest of the topic. */
static vb_status parse(vb_offset_record *out, int64_t *since, vb_arena *arena, const char *text,
                       vb_error *error)
{
    json_t *json;
    VB_TRY(vb_json_parse(&json, arena, vb_bytes_of_text(text), error));
    if (json_integer_value(json_object_get(json, "version")) > RECORD_VERSION)
        return VB_FAIL(error, VB_UNSUPPORTED, "they were written by a newer version of Vecberg");
    json_t *offsets = json_object_get(json, "offsets");
    *since = json_integer_value(json_object_get(json, "since"));
    *out = (vb_offset_record){text, .cluster = json_string_value(json_object_get(json, "cluster")),
                              .commits = json_integer_value(json_object_get(json, "commits")),
                              .count = json_array_size(offsets)};
    VB_TRY_ALLOC(out->offsets = VB_NEW_ARRAY(arena, int64_t, out->count), error);
    VB_TRY_ALLOC(out->marks = VB_NEW_ARRAY(arena, vb_kafka_mark, out->count), error);
    bool is_sound = out->cluster && json_is_array(offsets) && out->commits < INT64_MAX;
    for (size_t i = 0; is_sound && i < out->count; i++) {
        out->offsets[i] = json_integer_value(json_array_get(offsets, i));
        out->marks[i] = mark_of(json_array_get(json_object_get(json, "marks"), i));
        is_sound = json_is_integer(json_array_get(offsets, i)) && out->offsets[i] >= 0;
    }
    return is_sound ? VB_OK : VB_FAIL(error, VB_CORRUPT, "they are damaged");
}

/* A snapshot with no parent proves nothing, as PyIceberg's expiry erases the link. */
static bool reaches_before(const vb_metadata *metadata, int64_t sequence_number)
{
    const vb_snapshot *snapshot = metadata->current;
    while (snapshot && snapshot->sequence_number >= sequence_number)
        snapshot = vb_metadata_parent(metadata, snapshot);
    return snapshot || !metadata->current;
}

vb_status vb_offsets_read(vb_offset_record *out, vb_arena *arena, const vb_metadata *metadata,
                          const char *topic, vb_error *error)
{
    *out = (vb_offset_record){.text = ""};
    if (!metadata)
        return VB_OK;
    const char *summary_key = vb_arena_format(arena, SUMMARY_KEY, topic);
    const char *property_key = vb_arena_format(arena, PROPERTY_KEY, topic);
    VB_TRY_ALLOC(summary_key && property_key, error);
    const char *carried =
        vb_properties_get(vb_carried_summary(metadata, metadata->current), summary_key);
    const char *text = carried ? carried : vb_properties_get(&metadata->properties, property_key);
    if (!text)
        return VB_OK;
    vb_offset_record found;
    int64_t since;
    VB_TRY_AT(parse(&found, &since, arena, text, error), error, "the table's offsets of topic %s",
              topic);
    found.is_cut = !carried;
    if (carried || !reaches_before(metadata, since))
        *out = found;
    return VB_OK;
}

vb_status vb_offsets_write(vb_offset_record *record, vb_attempt *attempt, const char *topic,
                           vb_error *error)
{
    vb_arena *arena = attempt->arena;
    const char *summary_key = vb_arena_format(arena, SUMMARY_KEY, topic);
    const char *property_key = vb_arena_format(arena, PROPERTY_KEY, topic);
    VB_TRY_ALLOC(summary_key && property_key, error);
    int64_t since = attempt->sequence_number;
    const char *earlier = vb_properties_get(&attempt->metadata->properties, property_key);
    if (earlier)
        VB_TRY_AT(parse(&(vb_offset_record){0}, &since, arena, earlier, error), error,
                  "the offsets in the property %s", property_key);

    json_t *json;
    VB_TRY(vb_json_pack(&json, arena, error, "{si ss sI sI s[] s[]}", "version", RECORD_VERSION,
                        "cluster", record->cluster, "since", (json_int_t)since, "commits",
                        (json_int_t)record->commits, "offsets", "marks"));
    json_t *offsets = json_object_get(json, "offsets");
    json_t *marks = json_object_get(json, "marks");
    for (size_t i = 0; i < record->count; i++)
        VB_TRY_ALLOC(json_array_append_new(offsets, json_integer(record->offsets[i])) == 0 &&
                         json_array_append_new(marks, json_of_mark(record->marks[i])) == 0,
                     error);
    vb_buffer written = {0};
    vb_json_write(&written, json);
    const char *text = record->text = vb_buffer_finish(&written, arena);
    VB_TRY_ALLOC(text, error);
    attempt->needs_snapshot = true;
    VB_TRY(vb_properties_set(&attempt->summary, arena, summary_key, text, error));
    return vb_properties_set(&attempt->properties, arena, property_key, text, error);
}
