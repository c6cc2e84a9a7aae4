/* Finding schemas by fingerprint in the store. During a migration the keys of both canonicalizers
 * count together, since a message does not say which one made its fingerprint. */
#include <vecberg/telemetry.h>

#include "base/clock.h"
#include "registry/versions.h"

#define SAVE_INTERVAL_NS INT64_C(1000000000)

static vb_instrument negotiations_total = {
    .name = "vecberg_registry_negotiations_total",
    .help = "Fingerprints that were looked up; during a migration, under each canonicalizer.",
    .labels = {"outcome", "consumer", "canonicalizer"},
};
static vb_instrument negotiation_seconds = {
    .name = "vecberg_registry_negotiation_seconds",
    .help = "Time that looking up a fingerprint took.",
    .kind = VB_HISTOGRAM,
};

#define CONFLICT_PREFIX "conflict "

/* Of schemas that decode alike, the latest stands for all. */
#define SELECT_BY(column)                                                                          \
    "SELECT MAX(s.id), canonicalizer, canonical, crc64, md5, sha256, meaning, (SELECT 1 FROM"      \
    " vecberg_settings WHERE subject = '' AND name = '" CONFLICT_PREFIX "' || $1)"                 \
    " FROM vecberg_keys k JOIN vecberg_schemas s ON s.id = k.schema_id WHERE " column " = $1"      \
    " AND canonicalizer IN ($2, $3) GROUP BY 2, 3, 4, 5, 6, 7 ORDER BY 1"

/* The other canonicalizer, once all of its keys are there. */
static const vb_canonicalizer *second_of(const vb_subject_settings *settings)
{
    return settings->other && strcmp(settings->migration, "preparing") != 0 ? settings->other
                                                                            : NULL;
}

static vb_status find_candidates(vb_candidates *out, bool *is_blocked, vb_exchange *exchange,
                                 const vb_subject_settings *settings, const vb_negotiation *known,
                                 vb_error *error)
{
    const char *text = known->crc64 ? SELECT_BY("crc64")
                       : known->md5 ? SELECT_BY("md5")
                                    : SELECT_BY("sha256");
    const vb_canonicalizer *second = second_of(settings);
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange,
                          VB_SQL(text, vb_negotiation_key(known), settings->canonicalizer->name,
                                 second ? second->name : ""),
                          error));
    *out = (vb_candidates){0};
    *is_blocked = rows.count && vb_sql_value(&rows, 0, rows.width - 1);
    for (size_t i = 0; i < rows.count; i++) {
        const char *const *row = rows.values.items + i * rows.width;
        vb_candidate found = {
            vb_positive_number(row[0]), NULL, {row[2], row[3], row[4], row[5]}, row[6]};
        VB_TRY(vb_canonicalizer_find(&found.canonicalizer, row[1], error));
        if (!known->canonicalizer || strcmp(known->canonicalizer, row[1]) == 0)
            VB_TRY_ALLOC(VB_PUSH(exchange->arena, out, found), error);
    }
    return VB_OK;
}

vb_status vb_alert_of_collisions(vb_exchange *exchange, const char *id, vb_error *error)
{
    const char *text = "SELECT a.crc64 FROM vecberg_keys a JOIN vecberg_keys b ON b.crc64 = a.crc64"
                       " WHERE a.schema_id = $1 AND b.sha256 <> a.sha256 LIMIT 1";
    const char *fingerprint;
    VB_TRY(vb_store_value(&fingerprint, exchange, VB_SQL(text, id), error));
    if (fingerprint)
        vb_record_conflict(fingerprint, exchange->request->client);
    return VB_OK;
}

/* ---- Conflicts with schemas that are not registered ---- */

static vb_status conflict_name(const char **out, vb_arena *arena, const char *key, vb_error *error)
{
    VB_TRY_ALLOC(*out = vb_arena_format(arena, CONFLICT_PREFIX "%s", key), error);
    return VB_OK;
}

/* A client that shows its canonical bytes has proved that the fingerprint is not safe for anyone.
 * Such bytes are easy to make for a CRC, so only one who may change the registry is believed. */
static vb_status block_if_proved(vb_exchange *exchange, const vb_negotiation *known,
                                 const vb_candidates *candidates, vb_error *error)
{
    if (!known->canonical || !candidates->count || !vb_exchange_allows(exchange, NULL, true))
        return VB_OK;
    for (size_t i = 0; i < candidates->count; i++) {
        if (strcmp(candidates->items[i].keys.canonical, known->canonical) == 0)
            return VB_OK;
    }
    const char *name;
    VB_TRY(conflict_name(&name, exchange->arena, vb_negotiation_key(known), error));
    return vb_setting_set(exchange, NULL, name, known->canonical, error);
}

vb_status vb_answer_lift_conflict(vb_exchange *exchange, vb_error *error)
{
    const char *fingerprint = vb_exchange_parameter(exchange, "fingerprint");
    const char *name, *block;
    VB_TRY(conflict_name(&name, exchange->arena, fingerprint, error));
    VB_TRY(vb_setting_get(&block, exchange, NULL, name, error));
    if (!block)
        return VB_REFUSE(exchange, VB_CODE_NO_SCHEMA, error,
                         "no client has shown a conflict for %s", fingerprint);
    VB_TRY(vb_setting_set(exchange, NULL, name, NULL, error));
    return VB_REPLY(exchange, error, "{ss}", "canonical", block);
}

/* ---- Telemetry ---- */

static void count(vb_exchange *exchange, const vb_canonicalizer *canonicalizer, vb_outcome outcome,
                  bool is_compared)
{
    VB_MEASURE(&negotiations_total, 1, vb_outcome_names[outcome], exchange->request->client,
               canonicalizer->name);
    if (is_compared)
        exchange->store->unsaved[canonicalizer - vb_canonicalizers][outcome]++;
}

static void compare_keys(vb_exchange *exchange, const vb_subject_settings *settings,
                         const vb_negotiation *known, const vb_candidates *candidates)
{
    vb_outcome active = vb_outcome_of(known, candidates, settings->canonicalizer);
    vb_outcome other = vb_outcome_of(known, candidates, settings->other);
    count(exchange, settings->canonicalizer, active, true);
    count(exchange, settings->other, other, true);
    if (active == VB_MISS && other != VB_MISS)
        vb_record_fallback("other_canonicalizer", vb_negotiation_key(known),
                           exchange->request->client);
    int64_t now = vb_clock_steady_ns();
    int64_t due = exchange->store->next_save_ns;
    if (now >= due && atomic_compare_exchange_strong(&exchange->store->next_save_ns, &due,
                                                     now + SAVE_INTERVAL_NS))
        vb_store_save_counts(exchange->store);
}

static void record(const vb_exchange *exchange, const char *key, vb_outcome outcome, int64_t start)
{
    const char *client = exchange->request->client;
    int64_t microseconds = (vb_clock_steady_ns() - start) / 1000;
    VB_MEASURE(&negotiation_seconds, (double)microseconds * 1e-6, NULL);
    VB_LOG(outcome == VB_HIT ? VB_LOG_INFO : VB_LOG_WARNING, "negotiation",
           VB_LOG_TEXT("consumer", client), VB_LOG_TEXT("fingerprint", key),
           VB_LOG_TEXT("canonicalizer", vb_entry_text(exchange->reply, "active_canonicalizer")),
           VB_LOG_TEXT("outcome", vb_outcome_names[outcome]),
           VB_LOG_NUMBER("microseconds", microseconds));
    if (outcome == VB_COLLISION)
        vb_record_conflict(key, client);
}

/* ---- The answer ---- */

/* All schemas count towards the outcome, but only those that the caller may read are shown. */
static vb_status keep_readable(vb_candidates *candidates, vb_exchange *exchange, vb_error *error)
{
    const char *text = "SELECT v.subject, s.id FROM vecberg_keys k"
                       " JOIN vecberg_schemas s ON s.id = k.schema_id"
                       " JOIN vecberg_versions v ON v.schema_id = s.id"
                       " WHERE k.sha256 = $1 AND s.meaning = $2 ORDER BY s.id DESC";
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        vb_candidate candidate = candidates->items[i];
        vb_sql_rows rows;
        VB_TRY(vb_store_query(&rows, exchange,
                              VB_SQL(text, candidate.keys.sha256, candidate.meaning), error));
        size_t row = 0;
        while (row < rows.count &&
               !vb_exchange_allows(exchange, vb_sql_value(&rows, row, 0), false))
            row++;
        if (row < rows.count) {
            candidate.id = vb_positive_number(vb_sql_value(&rows, row, 1));
            candidates->items[kept++] = candidate;
        }
    }
    candidates->count = kept;
    return VB_OK;
}

vb_status vb_answer_negotiate(vb_exchange *exchange, vb_error *error)
{
    int64_t start = vb_clock_steady_ns();
    vb_negotiation known;
    vb_subject_settings settings;
    vb_candidates candidates;
    bool is_blocked;
    VB_TRY(vb_negotiation_read(&known, exchange->arena, exchange->body, error));
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    VB_TRY(find_candidates(&candidates, &is_blocked, exchange, &settings, &known, error));
    vb_outcome outcome = is_blocked ? VB_COLLISION : vb_outcome_of(&known, &candidates, NULL);
    if (!is_blocked)
        VB_TRY(block_if_proved(exchange, &known, &candidates, error));
    if (second_of(&settings))
        compare_keys(exchange, &settings, &known, &candidates);
    else
        count(exchange, settings.canonicalizer, outcome, false);
    if (exchange->request->allows)
        VB_TRY(keep_readable(&candidates, exchange, error));
    outcome = candidates.count ? outcome : VB_MISS;
    VB_TRY(vb_outcome_report(&exchange->reply, exchange->arena, outcome, &candidates, error));
    VB_TRY(vb_member_set(exchange->reply, "active_canonicalizer",
                         json_string(settings.canonicalizer->name), error));
    record(exchange, vb_negotiation_key(&known), outcome, start);
    return VB_OK;
}
