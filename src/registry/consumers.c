/* The readers of a subject, whose schemas the gate protects. */
#include <stdlib.h>

#include "base/clock.h"
#include "registry/gate.h"

vb_status vb_answer_list_consumers(vb_exchange *exchange, vb_error *error)
{
    const char *text = "SELECT name, updated_ms, text FROM vecberg_consumers WHERE subject = $1"
                       " ORDER BY name";
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange, VB_SQL(text, exchange->subject), error));
    VB_TRY(VB_REPLY(exchange, error, "[]"));
    for (size_t i = 0; i < rows.count; i++) {
        json_t *item = json_pack("{ss sI ss}", "consumer", vb_sql_value(&rows, i, 0), "ts",
                                 strtoll(vb_sql_value(&rows, i, 1), NULL, 10), "schema",
                                 vb_sql_value(&rows, i, 2));
        VB_TRY_ALLOC(json_array_append_new(exchange->reply, item) == 0, error);
    }
    return VB_OK;
}

/* One that cannot read the subject as it is would make the gate refuse even harmless changes. */
static vb_status check_reads_latest(vb_exchange *exchange, const vb_subject_settings *settings,
                                    vb_party consumer, vb_error *error)
{
    json_t *entries, *breaks;
    VB_TRY(vb_entries_of_subject(&entries, exchange, false, error));
    if (!json_array_size(entries))
        return VB_OK;
    vb_avsc *latest;
    VB_TRY(vb_entry_parse(&latest, exchange->arena, exchange, json_array_get(entries, 0), error));
    VB_TRY(vb_json_pack(&breaks, exchange->arena, error, "[]"));
    VB_TRY(vb_gate_add_breaks(breaks, settings, (vb_party){latest, "the latest version"}, consumer,
                              error));
    return vb_gate_enforce(exchange, breaks, NULL, error);
}

vb_status vb_answer_set_consumer(vb_exchange *exchange, vb_error *error)
{
    const char *text =
        "INSERT INTO vecberg_consumers VALUES ($1, $2, $3, $4, $5)"
        " ON CONFLICT (subject, name) DO UPDATE SET updated_ms = excluded.updated_ms,"
        " text = excluded.text, whole = excluded.whole";
    const char *name = vb_exchange_parameter(exchange, "consumer");
    vb_subject_settings settings;
    vb_proposed reader;
    const char *whole;
    vb_avsc *alone;
    VB_TRY(vb_exchange_check_name(exchange, name, error));
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    VB_TRY(vb_proposed_read(&reader, exchange, error));
    /* What is stored is what the gate will parse, so that is what is tried here. */
    VB_TRY(vb_avsc_whole(&whole, exchange->arena, reader.schema, error));
    VB_TRY(vb_avsc_new(&alone, whole, (vb_names){0}, error));
    VB_TRY_ALLOC(vb_shared_give(exchange->arena, alone), error);
    VB_TRY(check_reads_latest(exchange, &settings, (vb_party){alone, name}, error));
    VB_TRY(vb_store_change(exchange,
                           VB_SQL(text, exchange->subject, name, VB_DIGITS(vb_clock_now_ms()),
                                  reader.schema->text, whole),
                           error));
    return VB_REPLY(exchange, error, "{ss ss}", "subject", exchange->subject, "consumer", name);
}

vb_status vb_answer_delete_consumer(vb_exchange *exchange, vb_error *error)
{
    const char *text =
        "DELETE FROM vecberg_consumers WHERE subject = $1 AND name = $2 RETURNING name";
    const char *name = vb_exchange_parameter(exchange, "consumer");
    const char *deleted;
    VB_TRY(vb_store_value(&deleted, exchange, VB_SQL(text, exchange->subject, name), error));
    if (!deleted)
        return VB_REFUSE(exchange, VB_CODE_NO_SCHEMA, error, "the subject %s has no consumer %s",
                         exchange->subject, name);
    return VB_REPLY(exchange, error, "{ss ss}", "subject", exchange->subject, "consumer", name);
}
