#include "registry/versions.h"

#include <stdlib.h>

#include "base/spelling.h"

enum {
    SUBJECT,
    VERSION,
    DELETED,
    ID,
    GUID,
    REFERENCES,
    EXTRAS,
    TEXT
};

static vb_status parse_stored(json_t **out, vb_exchange *exchange, const char *text,
                              vb_error *error)
{
    return vb_json_parse(out, exchange->arena, vb_bytes_of_text(text), error);
}

static vb_status read_entry(json_t **out, vb_exchange *exchange, const char *const *row,
                            vb_error *error)
{
    VB_TRY(vb_json_pack(out, exchange->arena, error, "{ss si si ss ss ss}", "subject", row[SUBJECT],
                        "version", vb_positive_number(row[VERSION]), "id",
                        vb_positive_number(row[ID]), "guid", row[GUID], "schemaType", "AVRO",
                        "schema", row[TEXT]));
    json_t *part;
    if (strcmp(row[REFERENCES], "[]") != 0) {
        VB_TRY(parse_stored(&part, exchange, row[REFERENCES], error));
        VB_TRY(vb_member_set(*out, "references", json_incref(part), error));
    }
    if (strcmp(row[EXTRAS], "{}") != 0) {
        VB_TRY(parse_stored(&part, exchange, row[EXTRAS], error));
        VB_TRY_ALLOC(json_object_update(*out, part) == 0, error);
    }
    return *row[DELETED] == '0' ? VB_OK : vb_member_set(*out, "deleted", json_true(), error);
}

vb_status vb_entries_find(json_t **out, vb_exchange *exchange, vb_sql_statement statement,
                          vb_error *error)
{
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange, statement, error));
    VB_TRY(vb_json_pack(out, exchange->arena, error, "[]"));
    for (size_t i = 0; i < rows.count; i++) {
        const char *const *row = rows.values.items + i * rows.width;
        json_t *entry;
        if (!vb_exchange_allows(exchange, row[SUBJECT], false))
            continue;
        VB_TRY(read_entry(&entry, exchange, row, error));
        VB_TRY_ALLOC(json_array_append(*out, entry) == 0, error);
    }
    return VB_OK;
}

vb_status vb_refuse_missing(vb_exchange *exchange, const char *subject, bool with_deleted, int code,
                            const char *what, vb_error *error)
{
    const char *text =
        "SELECT 1 FROM vecberg_versions WHERE subject = $1 AND deleted <= $2 LIMIT 1";
    const char *found;
    VB_TRY(vb_store_value(&found, exchange, VB_SQL(text, subject, vb_most_deleted(with_deleted)),
                          error));
    if (!found || !vb_exchange_allows(exchange, subject, false))
        return VB_REFUSE(exchange, VB_CODE_NO_SUBJECT, error, "there is no subject %s", subject);
    return VB_REFUSE(exchange, code, error, "the subject %s has no such %s", subject, what);
}

bool vb_version_is_latest(const char *version)
{
    return vb_name_matches(vb_bytes_of_text(version), vb_bytes_of_text("latest")) ||
           strcmp(version, "-1") == 0;
}

vb_status vb_entry_of_version(json_t **out, vb_exchange *exchange, const char *subject,
                              const char *version, bool with_deleted, vb_error *error)
{
    bool is_latest = vb_version_is_latest(version);
    if (!is_latest && !vb_positive_number(version))
        return VB_REFUSE(exchange, VB_CODE_BAD_VERSION, error,
                         "a version is a number from 1 to %d, or \"latest\"", INT32_MAX);
    json_t *entries;
    VB_TRY(vb_entries_find(&entries, exchange,
                           VB_SQL(VB_SELECT_ENTRIES " WHERE v.subject = $1 AND v.deleted <= $2"
                                                    " AND v.version BETWEEN $3 AND $4"
                                                    " ORDER BY v.version DESC LIMIT 1",
                                  subject, vb_most_deleted(with_deleted), is_latest ? "1" : version,
                                  is_latest ? VB_DIGITS(INT32_MAX) : version),
                           error));
    *out = json_array_get(entries, 0);
    return *out ? VB_OK
                : vb_refuse_missing(exchange, subject, with_deleted, VB_CODE_NO_VERSION, "version",
                                    error);
}

vb_status vb_entries_of_subject(json_t **out, vb_exchange *exchange, bool all, vb_error *error)
{
    const char *text = VB_SELECT_ENTRIES " WHERE v.subject = $1 AND v.deleted = 0"
                                         " ORDER BY v.version DESC LIMIT $2";
    return vb_entries_find(out, exchange,
                           VB_SQL(text, exchange->subject, VB_DIGITS(all ? INT32_MAX : 1)), error);
}

/* What a stored schema refers to is part of it, whoever asks. */
static vb_status find_for_stored(json_t **out, vb_arena *arena, void *context, const char *subject,
                                 int64_t version, vb_error *error)
{
    vb_exchange inner = *(const vb_exchange *)context;
    inner.arena = arena;
    inner.request = &(const vb_registry_request){0};
    return vb_entry_of_version(out, &inner, subject, VB_DIGITS(version), true, error);
}

vb_status vb_entry_parse(vb_avsc **out, vb_arena *arena, vb_exchange *exchange, const json_t *entry,
                         vb_error *error)
{
    return vb_avsc_load(out, arena, entry, (vb_version_source){find_for_stored, exchange}, error);
}

vb_status vb_entry_format(json_t *entry, vb_exchange *exchange, vb_error *error)
{
    const char *format = vb_exchange_parameter(exchange, "format");
    if (!format || !vb_name_matches(vb_bytes_of_text(format), vb_bytes_of_text("resolved")))
        return VB_OK;
    vb_avsc *schema;
    const char *whole;
    VB_TRY(vb_entry_parse(&schema, exchange->arena, exchange, entry, error));
    VB_TRY(vb_avsc_whole(&whole, exchange->arena, schema, error));
    return vb_member_set(entry, "schema", json_string(whole), error);
}

vb_status vb_entry_add_details(json_t *entry, vb_exchange *exchange, vb_error *error)
{
    static const char *const members[] = {"producer",      "note",          "business_version",
                                          "specification", "canonicalizer", "canonical",
                                          "crc64",         "md5",           "sha256"};
    const char *text = "SELECT producer, note, business_version, specification, canonicalizer,"
                       " canonical, crc64, md5, sha256, created_ms, report FROM vecberg_versions v"
                       " JOIN vecberg_schemas s ON s.id = v.schema_id"
                       " JOIN vecberg_keys k ON k.schema_id = s.id"
                       " WHERE subject = $1 AND version = $2 AND canonicalizer = $3";
    vb_subject_settings settings;
    vb_sql_rows rows;
    VB_TRY(vb_settings_of_subject(&settings, exchange, error));
    VB_TRY(vb_store_query(&rows, exchange,
                          VB_SQL(text, vb_entry_text(entry, "subject"),
                                 VB_DIGITS(vb_entry_number(entry, "version")),
                                 settings.canonicalizer->name),
                          error));
    if (!rows.count)
        return VB_OK;
    const char *const *row = rows.values.items;
    for (size_t i = 0; i < VB_COUNT(members); i++, row++)
        VB_TRY(vb_member_set(entry, members[i], *row ? json_string(*row) : json_null(), error));
    VB_TRY(vb_member_set(entry, "ts", json_integer(strtoll(row[0], NULL, 10)), error));
    json_t *report = json_null();
    if (row[1])
        VB_TRY(parse_stored(&report, exchange, row[1], error));
    return vb_member_set(entry, "report", json_incref(report), error);
}

vb_status vb_find_referrers(vb_sql_rows *out, vb_exchange *exchange, const char *version,
                            bool with_deleted, vb_error *error)
{
    const char *text = "SELECT v.subject, v.schema_id FROM vecberg_references r"
                       " JOIN vecberg_versions v ON v.schema_id = r.schema_id WHERE r.subject = $1"
                       " AND r.version = COALESCE($2, r.version) AND v.deleted <= $3"
                       " ORDER BY v.schema_id";
    return vb_store_query(out, exchange,
                          VB_SQL(text, exchange->subject, version, vb_most_deleted(with_deleted)),
                          error);
}
