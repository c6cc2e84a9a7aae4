/* Adding a version. Ids are never given twice, even after a hard delete: an old message must not
 * find a new schema. */
#include <uuid.h>

#include "base/clock.h"
#include "base/random.h"
#include "http/digest.h"
#include "registry/gate.h"

typedef struct registration {
    vb_exchange *exchange;
    vb_subject_settings settings;
    vb_proposed proposed;
    const char *extras;
    int64_t id; /* 0 until it is chosen; likewise the version */
    int64_t version;
    json_t *report; /* NULL for an import */
} registration;

/* A producer that knows nothing of the subject's rules must not drop them. */
static vb_status inherit_extras(registration *self, vb_error *error)
{
    json_t *entries;
    VB_TRY(vb_entries_of_subject(&entries, self->exchange, false, error));
    json_t *inherited;
    VB_TRY(vb_json_pack(&inherited, self->exchange->arena, error, "{sO* sO*}", "metadata",
                        json_object_get(json_array_get(entries, 0), "metadata"), "ruleSet",
                        json_object_get(json_array_get(entries, 0), "ruleSet")));
    VB_TRY_ALLOC(json_object_update_missing(self->proposed.extras, inherited) == 0, error);
    return VB_OK;
}

static vb_status pass_gate(registration *self, vb_error *error)
{
    if (self->id)
        return VB_REFUSE(self->exchange, VB_CODE_NOT_PERMITTED, error,
                         "an id may be given only in IMPORT mode");
    VB_TRY(vb_gate_judge(&self->report, self->exchange, &self->settings, self->proposed.schema,
                         NULL, error));
    VB_TRY(vb_gate_enforce(self->exchange, json_object_get(self->report, "breaks"),
                           json_object_get(self->report, "broken_consumers"), error));
    return inherit_extras(self, error);
}

static vb_status choose_version(registration *self, bool is_import, vb_error *error)
{
    vb_exchange *exchange = self->exchange;
    const char *last, *taken;
    VB_TRY(vb_store_value(
        &last, exchange,
        VB_SQL("SELECT MAX(version) FROM vecberg_versions WHERE subject = $1", exchange->subject),
        error));
    int64_t next = (int64_t)vb_positive_number(last) + 1;
    self->version = self->version ? self->version : next;
    if (self->version > INT32_MAX || (!is_import && self->version != next))
        return VB_REFUSE(exchange, VB_CODE_BAD_SCHEMA, error, "the next version of %s is not %s",
                         exchange->subject, VB_DIGITS(self->version));
    if (self->version >= next)
        return VB_OK;
    VB_TRY(
        vb_store_value(&taken, exchange,
                       VB_SQL("SELECT 1 FROM vecberg_versions WHERE subject = $1 AND version = $2",
                              exchange->subject, VB_DIGITS(self->version)),
                       error));
    return taken ? VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error, "%s has a version %s already",
                             exchange->subject, VB_DIGITS(self->version))
                 : VB_OK;
}

/* The one that an import brings, or else one that follows from the content. */
static vb_status choose_guid(char out[VB_UUID_TEXT_SIZE], registration *self, vb_error *error)
{
    const char *given = NULL, *holder;
    if (!self->report)
        VB_TRY(vb_exchange_text(&given, self->exchange, "guid", error));
    const char *content =
        vb_arena_format(self->exchange->arena, "%s%s", self->proposed.identity, self->extras);
    vb_sha256 digest;
    VB_TRY_ALLOC(content && vb_sha256_of(&digest, vb_bytes_of_text(content)), error);
    if (given && uuid_parse(given, digest.bytes) != 0)
        return VB_REFUSE(self->exchange, VB_CODE_BAD_REQUEST, error, "\"guid\" must be a UUID");
    uuid_unparse_lower(digest.bytes, out);
    VB_TRY(
        vb_store_value(&holder, self->exchange,
                       VB_SQL("SELECT id FROM vecberg_schemas WHERE guid = $1 AND identity <> $2",
                              out, self->proposed.identity),
                       error));
    return holder ? VB_REFUSE(self->exchange, VB_CODE_NOT_PERMITTED, error,
                              "the guid %s belongs to another schema", out)
                  : VB_OK;
}

static vb_status take_id(registration *self, vb_error *error)
{
    const char *text;
    VB_TRY(vb_setting_get(&text, self->exchange, NULL, "last_id", error));
    int64_t last = vb_positive_number(text);
    self->id = self->id ? self->id : last + 1;
    if (self->id > INT32_MAX)
        return VB_REFUSE(self->exchange, VB_CODE_NOT_PERMITTED, error, "all ids have been used");
    return vb_setting_set(self->exchange, NULL, "last_id", VB_DIGITS(VB_MAX(last, self->id)),
                          error);
}

static vb_status add_schema(registration *self, vb_error *error)
{
    vb_exchange *exchange = self->exchange;
    const vb_proposed *proposed = &self->proposed;
    char guid[VB_UUID_TEXT_SIZE];
    const char *meaning, *references;
    VB_TRY(choose_guid(guid, self, error));
    VB_TRY(take_id(self, error));
    VB_TRY(vb_avsc_meaning(&meaning, exchange->arena, proposed->schema, error));
    VB_TRY(vb_stored_json(&references, exchange->arena, proposed->references, error));
    const char *id = VB_DIGITS(self->id);
    VB_TRY(vb_store_change(
        exchange,
        VB_SQL("INSERT INTO vecberg_schemas VALUES ($1, $2, $3, $4, $5, $6, $7, $8)", id, guid,
               proposed->identity, meaning, VB_AVRO_SPECIFICATION, references, self->extras,
               proposed->schema->text),
        error));
    for (size_t i = 0; i < json_array_size(proposed->references); i++) {
        const json_t *reference = json_array_get(proposed->references, i);
        const char *text =
            "INSERT INTO vecberg_references VALUES ($1, $2, $3) ON CONFLICT DO NOTHING";
        VB_TRY(vb_store_change(exchange,
                               VB_SQL(text, vb_entry_text(reference, "subject"),
                                      VB_DIGITS(vb_entry_number(reference, "version")), id),
                               error));
    }
    if (self->settings.other)
        VB_TRY(vb_store_keys(exchange, proposed->schema, id, self->settings.other, error));
    VB_TRY(vb_store_keys(exchange, proposed->schema, id, self->settings.canonicalizer, error));
    return vb_alert_of_collisions(exchange, id, error);
}

static vb_status find_or_add_schema(registration *self, vb_error *error)
{
    vb_exchange *exchange = self->exchange;
    VB_TRY(vb_stored_json(&self->extras, exchange->arena, self->proposed.extras, error));
    vb_sql_rows rows;
    VB_TRY(vb_store_query(
        &rows, exchange,
        self->id ? VB_SQL("SELECT id, identity, extras FROM vecberg_schemas WHERE id = $1",
                          VB_DIGITS(self->id))
                 : VB_SQL("SELECT id, identity, extras FROM vecberg_schemas WHERE identity = $1"
                          " AND extras = $2 ORDER BY id LIMIT 1",
                          self->proposed.identity, self->extras),
        error));
    if (!rows.count)
        return add_schema(self, error);
    if (strcmp(vb_sql_value(&rows, 0, 1), self->proposed.identity) != 0 ||
        strcmp(vb_sql_value(&rows, 0, 2), self->extras) != 0)
        return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error,
                         "the id %s belongs to another schema", vb_sql_value(&rows, 0, 0));
    self->id = vb_positive_number(vb_sql_value(&rows, 0, 0));
    return VB_OK;
}

static vb_status add_version(registration *self, vb_error *error)
{
    vb_exchange *exchange = self->exchange;
    const char *note, *business_version, *report = NULL;
    VB_TRY(vb_exchange_text(&note, exchange, "note", error));
    VB_TRY(vb_exchange_text(&business_version, exchange, "business_version", error));
    if (self->report)
        VB_TRY(vb_stored_json(&report, exchange->arena, self->report, error));
    const char *version = VB_DIGITS(self->version);
    VB_TRY(vb_store_change(
        exchange,
        VB_SQL("INSERT INTO vecberg_versions VALUES ($1, $2, $3, 0, $4, $5, $6, $7, $8)",
               exchange->subject, version, VB_DIGITS(self->id), VB_DIGITS(vb_clock_now_ms()),
               exchange->request->client, note, business_version, report),
        error));
    return vb_entry_of_version(&exchange->reply, exchange, exchange->subject, version, false,
                               error);
}

/* Sets the reply, to NULL unless the subject has just this already. */
static vb_status find_registered(registration *self, vb_exchange *exchange, vb_error *error)
{
    /* Confluent's clients send 0 or -1 for "none". */
    *self = (registration){.exchange = exchange,
                           .id = VB_MAX(vb_entry_number(exchange->body, "id"), 0),
                           .version = VB_MAX(vb_entry_number(exchange->body, "version"), 0)};
    if (self->id > INT32_MAX)
        return VB_REFUSE(exchange, VB_CODE_BAD_REQUEST, error, "an id must fit 31 bits");
    VB_TRY(vb_proposed_read(&self->proposed, exchange, error));
    VB_TRY(vb_proposed_find(&exchange->reply, exchange, &self->proposed, false, error));
    if ((self->id && self->id != vb_entry_number(exchange->reply, "id")) ||
        (self->version && self->version != vb_entry_number(exchange->reply, "version")))
        exchange->reply = NULL;
    return VB_OK;
}

static vb_status register_in_turn(vb_exchange *exchange, vb_error *error)
{
    registration self;
    VB_TRY(find_registered(&self, exchange, error));
    if (exchange->reply)
        return VB_OK;
    VB_TRY(vb_check_writable(&self.settings, exchange, error));
    bool is_import = strcmp(self.settings.mode, "IMPORT") == 0;
    if (is_import && !self.id)
        return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error,
                         "%s is in IMPORT mode, where a schema must bring its id",
                         exchange->subject);
    /* Ids are shared by all subjects, and one that was deleted for good may still be in messages.
     */
    if (is_import && !vb_exchange_allows(exchange, NULL, true))
        return VB_REFUSE(exchange, VB_CODE_FORBIDDEN, error, "you may not choose ids");
    if (!is_import)
        VB_TRY(pass_gate(&self, error));
    VB_TRY(choose_version(&self, is_import, error));
    VB_TRY(find_or_add_schema(&self, error));
    return add_version(&self, error);
}

/* Producers register at each start, so what is there already is found without taking a turn. */
vb_status vb_answer_register(vb_exchange *exchange, vb_error *error)
{
    registration self;
    VB_TRY(find_registered(&self, exchange, error));
    if (!exchange->reply)
        VB_TRY(vb_store_transact(exchange, register_in_turn, error));
    return vb_exchange_flag(exchange, "report")
               ? vb_entry_add_details(exchange->reply, exchange, error)
               : VB_OK;
}
