/* Changing the canonicalizer while the registry serves:
 *
 *     none --prepare--> comparing --switch--> switched --finish--> none
 *          <-rollback--           <-rollback--
 *
 * From the start of `prepare`, registrations store both kinds of key. Only a step to `none` drops
 * one kind, and messages that carry it are then a miss until it is prepared again. */
#include <stdlib.h>

#include <vecberg/telemetry.h>

#include "registry/versions.h"

#define BATCH_SIZE "200" /* schemas in a transaction, between which others may register */

static vb_status save_counts(void *context, vb_sql *transaction, vb_error *error)
{
    const char *text = "INSERT INTO vecberg_settings VALUES ('', 'seen ' || $1 || ' ' || $2, $3)"
                       " ON CONFLICT (subject, name) DO UPDATE SET value = CAST(CAST(excluded.value"
                       " AS BIGINT) + CAST(vecberg_settings.value AS BIGINT) AS TEXT)";
    vb_registry_store *store = context;
    for (size_t i = 0; i < VB_CANONICALIZER_COUNT; i++) {
        for (size_t j = 0; j < VB_OUTCOME_COUNT; j++) {
            int64_t count = atomic_exchange(&store->unsaved[i][j], 0);
            if (count)
                VB_TRY(vb_sql_change(
                    NULL, transaction,
                    VB_SQL(text, vb_canonicalizers[i].name, vb_outcome_names[j], VB_DIGITS(count)),
                    error));
        }
    }
    return VB_OK;
}

void vb_store_save_counts(vb_registry_store *store)
{
    bool has_counts = false;
    for (size_t j = 0; j < VB_OUTCOME_COUNT; j++)
        has_counts |= store->unsaved[0][j] != 0;
    vb_error error;
    if (has_counts && vb_sql_transact(store->sql, save_counts, store, &error) != VB_OK)
        VB_LOG(VB_LOG_WARNING, "counts_lost", VB_LOG_TEXT("error", error.message));
}

/* ---- Status ---- */

static json_int_t count_of(const char *text)
{
    return text ? strtoll(text, NULL, 10) : 0;
}

static vb_status add_keys_report(json_t *reports, vb_exchange *exchange, const char *name,
                                 vb_error *error)
{
    const char *text = "SELECT COUNT(*), SUM(CASE WHEN forms = 1 AND meanings > 1 THEN 1 END),"
                       " SUM(CASE WHEN forms > 1 THEN 1 END) FROM (SELECT COUNT(DISTINCT sha256)"
                       " AS forms, COUNT(DISTINCT meaning) AS meanings FROM vecberg_keys k"
                       " JOIN vecberg_schemas s ON s.id = k.schema_id WHERE canonicalizer = $1"
                       " GROUP BY crc64) AS fingerprints";
    static const char *const members[] = {"fingerprints", "ambiguous_fingerprints",
                                          "conflicting_fingerprints"};
    vb_sql_rows rows;
    json_t *report = json_pack("{ss}", "canonicalizer", name);
    VB_TRY_ALLOC(json_array_append_new(reports, report) == 0, error);
    VB_TRY(vb_store_query(&rows, exchange, VB_SQL(text, name), error));
    for (size_t i = 0; i < VB_COUNT(members); i++) {
        json_int_t count = count_of(rows.count ? vb_sql_value(&rows, 0, i) : NULL);
        VB_TRY(vb_member_set(report, members[i], json_integer(count), error));
    }
    for (size_t i = 0; i < VB_OUTCOME_COUNT; i++) {
        const char *seen =
            vb_arena_format(exchange->arena, "seen %s %s", name, vb_outcome_names[i]);
        VB_TRY_ALLOC(seen, error);
        VB_TRY(vb_setting_get(&seen, exchange, NULL, seen, error));
        VB_TRY(vb_member_set(report, vb_outcome_names[i], json_integer(count_of(seen)), error));
    }
    return VB_OK;
}

static vb_status add_differences(vb_exchange *exchange, vb_error *error)
{
#define JOIN_KEYS(alias, version, argument)                                                        \
    " JOIN vecberg_keys " alias " ON " alias ".schema_id = " version ".schema_id AND " alias       \
    ".canonicalizer = " argument
    static const vb_pair counts[] = {
        {"changed_fingerprints",
         "SELECT COUNT(*) FROM vecberg_keys a" JOIN_KEYS(
             "b", "a", "$2") " WHERE a.canonicalizer = $1 AND a.sha256 <> b.sha256"},
        /* Successive versions that only one of the two calls the same canonical form. */
        {"changed_verdicts",
         "SELECT COUNT(*) FROM vecberg_versions v JOIN vecberg_versions w"
         " ON w.subject = v.subject AND w.version = v.version + 1" JOIN_KEYS("a", "v", "$1")
             JOIN_KEYS("b", "w", "$1") JOIN_KEYS("c", "v", "$2")
                 JOIN_KEYS("d", "w", "$2") " WHERE (a.sha256 = b.sha256) <> (c.sha256 = d.sha256)"},
    };
    const char *first = vb_entry_text(exchange->reply, "active");
    const char *second = vb_entry_text(exchange->reply, "other");
    for (size_t i = 0; i < VB_COUNT(counts); i++) {
        const char *count;
        VB_TRY(vb_store_value(&count, exchange, VB_SQL(counts[i].value, first, second), error));
        VB_TRY(vb_member_set(exchange->reply, counts[i].key, json_integer(count_of(count)), error));
    }
    return VB_OK;
}

static vb_status reply_state(vb_subject_settings *settings, vb_exchange *exchange, vb_error *error)
{
    VB_TRY(vb_settings_of_subject(settings, exchange, error));
    return VB_REPLY(exchange, error, "{ss ss ss?}", "state",
                    settings->migration ? settings->migration : "none", "active",
                    settings->canonicalizer->name, "other",
                    settings->other ? settings->other->name : NULL);
}

vb_status vb_answer_migration_status(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    vb_store_save_counts(exchange->store);
    VB_TRY(reply_state(&settings, exchange, error));
    json_t *keys = json_array();
    VB_TRY(vb_member_set(exchange->reply, "keys", keys, error));
    VB_TRY(add_keys_report(keys, exchange, settings.canonicalizer->name, error));
    if (!settings.other)
        return VB_OK;
    VB_TRY(add_keys_report(keys, exchange, settings.other->name, error));
    return add_differences(exchange, error);
}

/* ---- Steps ---- */

static bool is_in(const vb_subject_settings *settings, const char *state)
{
    return settings->migration && strcmp(settings->migration, state) == 0;
}

static vb_status enter(vb_exchange *exchange, const char *state, const vb_canonicalizer *active,
                       const vb_canonicalizer *other, vb_error *error)
{
    VB_TRY(vb_setting_set(exchange, NULL, "migration", state, error));
    VB_TRY(vb_setting_set(exchange, NULL, "canonicalizer", active->name, error));
    VB_TRY(vb_setting_set(exchange, NULL, "other", other ? other->name : NULL, error));
    VB_LOG(VB_LOG_INFO, "migration", VB_LOG_TEXT("state", state ? state : "none"),
           VB_LOG_TEXT("canonicalizer", active->name));
    vb_subject_settings settings;
    return reply_state(&settings, exchange, error);
}

static vb_status refuse_step(vb_exchange *exchange, const vb_subject_settings *settings,
                             vb_error *error)
{
    return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error,
                     "the migration's state is \"%s\"; its steps are prepare, switch and finish",
                     settings->migration ? settings->migration : "none");
}

static vb_status drop_other(vb_exchange *exchange, const vb_subject_settings *settings,
                            vb_error *error)
{
    VB_TRY(vb_store_change(
        exchange,
        VB_SQL("DELETE FROM vecberg_keys WHERE canonicalizer = $1", settings->other->name), error));
    VB_TRY(vb_store_change(exchange,
                           VB_SQL_PLAIN("DELETE FROM vecberg_settings WHERE subject = ''"
                                        " AND (name LIKE 'seen %' OR name = 'prepared')"),
                           error));
    return enter(exchange, NULL, settings->canonicalizer, NULL, error);
}

static vb_status begin(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    const vb_canonicalizer *target;
    const char *name;
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    VB_TRY(vb_exchange_text(&name, exchange, "to", error));
    VB_TRY(vb_canonicalizer_find(&target, name ? name : "", error));
    if (target == settings.canonicalizer)
        return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error, "%s is in use already", name);
    if (settings.migration && !is_in(&settings, "preparing"))
        return refuse_step(exchange, &settings, error);
    return enter(exchange, "preparing", settings.canonicalizer, target, error);
}

/* Its place is stored, so a `prepare` that was cut short goes on from there. */
static vb_status recompute_batch(vb_exchange *exchange, vb_error *error)
{
    const char *text = "SELECT id, refs, text FROM vecberg_schemas WHERE id > $1 ORDER BY id"
                       " LIMIT " BATCH_SIZE;
    vb_subject_settings settings;
    vb_sql_rows rows;
    const char *last;
    VB_TRY(reply_state(&settings, exchange, error));
    if (!is_in(&settings, "preparing"))
        return VB_OK;
    VB_TRY(vb_setting_get(&last, exchange, NULL, "prepared", error));
    VB_TRY(vb_store_query(&rows, exchange, VB_SQL(text, last ? last : "0"), error));
    for (size_t i = 0; i < rows.count; i++) {
        json_t *references, *entry;
        vb_avsc *schema;
        last = vb_sql_value(&rows, i, 0);
        VB_TRY(vb_json_parse(&references, exchange->arena,
                             vb_bytes_of_text(vb_sql_value(&rows, i, 1)), error));
        VB_TRY(vb_json_pack(&entry, exchange->arena, error, "{ss sO}", "schema",
                            vb_sql_value(&rows, i, 2), "references", references));
        VB_TRY(vb_entry_parse(&schema, exchange->arena, exchange, entry, error));
        VB_TRY_AT(vb_store_keys(exchange, schema, last, settings.other, error), error, "schema %s",
                  last);
    }
    return rows.count ? vb_setting_set(exchange, NULL, "prepared", last, error)
                      : enter(exchange, "comparing", settings.canonicalizer, settings.other, error);
}

vb_status vb_answer_migration_prepare(vb_exchange *exchange, vb_error *error)
{
    VB_TRY(vb_store_transact(exchange, begin, error));
    for (bool is_preparing = true; is_preparing;) {
        vb_arena arena = {0};
        vb_exchange batch = *exchange;
        batch.arena = &arena;
        vb_status status = vb_store_transact(&batch, recompute_batch, error);
        is_preparing =
            status == VB_OK && strcmp(vb_entry_text(batch.reply, "state"), "preparing") == 0;
        vb_arena_release(&arena);
        VB_TRY(status);
    }
    return vb_answer_migration_status(exchange, error);
}

vb_status vb_answer_migration_switch(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    if (!is_in(&settings, "comparing"))
        return refuse_step(exchange, &settings, error);
    return enter(exchange, "switched", settings.other, settings.canonicalizer, error);
}

vb_status vb_answer_migration_rollback(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    if (!settings.other)
        return refuse_step(exchange, &settings, error);
    if (is_in(&settings, "switched"))
        return enter(exchange, "comparing", settings.other, settings.canonicalizer, error);
    return drop_other(exchange, &settings, error);
}

vb_status vb_answer_migration_finish(vb_exchange *exchange, vb_error *error)
{
    vb_subject_settings settings;
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    if (!is_in(&settings, "switched"))
        return refuse_step(exchange, &settings, error);
    return drop_other(exchange, &settings, error);
}
