/* The routes that show subjects, versions and schemas. */
#include <stdlib.h>

#include "registry/versions.h"

enum {
    MAX_LISTED_SCHEMAS = 1000,
};

vb_status vb_answer_describe(vb_exchange *exchange, vb_error *error)
{
    return VB_REPLY(exchange, error, "{}");
}

vb_status vb_answer_list_contexts(vb_exchange *exchange, vb_error *error)
{
    return VB_REPLY(exchange, error, "[s]", ".");
}

vb_status vb_answer_list_types(vb_exchange *exchange, vb_error *error)
{
    return VB_REPLY(exchange, error, "[s]", "AVRO");
}

/* Told this, Confluent's serializers name the subject after the topic. */
vb_status vb_answer_find_associations(vb_exchange *exchange, vb_error *error)
{
    return VB_REFUSE(exchange, VB_CODE_NO_ASSOCIATION, error, "associations are not supported");
}

/* ---- Lists ---- */

static bool with_deleted(const vb_exchange *exchange)
{
    return vb_exchange_flag(exchange, "deleted") || vb_exchange_flag(exchange, "deletedOnly") ||
           vb_exchange_flag(exchange, "deletedAsNegative");
}

static const char *least_deleted(const vb_exchange *exchange)
{
    return vb_most_deleted(vb_exchange_flag(exchange, "deletedOnly"));
}

static const char *subject_prefix(const vb_exchange *exchange)
{
    const char *prefix = vb_exchange_parameter(exchange, "subjectPrefix");
    return prefix && strcmp(prefix, ":*:") != 0 ? prefix : ""; /* that is every context */
}

typedef json_t *item_maker(const char *const *row);

static json_t *subject_item(const char *const *row)
{
    return json_string(row[0]);
}

static json_t *number_item(const char *const *row)
{
    return json_integer(strtoll(row[1], NULL, 10));
}

static json_t *version_item(const char *const *row)
{
    return json_pack("{ss so}", "subject", row[0], "version", number_item(row));
}

/* Replies with a page of the rows whose first value is a subject that the caller may read. Of equal
 * items in a row, one is kept. */
static vb_status reply_list(vb_exchange *exchange, const vb_sql_rows *rows, item_maker *make,
                            vb_error *error)
{
    size_t offset = (size_t)vb_positive_number(vb_exchange_parameter(exchange, "offset"));
    size_t limit = (size_t)vb_positive_number(vb_exchange_parameter(exchange, "limit"));
    VB_TRY(VB_REPLY(exchange, error, "[]"));
    const json_t *last = NULL;
    for (size_t i = 0, seen = 0; i < rows->count && (!limit || seen < offset + limit); i++) {
        const char *const *row = rows->values.items + i * rows->width;
        if (!vb_exchange_allows(exchange, row[0], false))
            continue;
        json_t *item = vb_json_own(exchange->arena, make(row));
        VB_TRY_ALLOC(item, error);
        if (!json_equal(item, last) && seen++ >= offset)
            VB_TRY_ALLOC(json_array_append(exchange->reply, item) == 0, error);
        last = item;
    }
    return VB_OK;
}

vb_status vb_answer_list_subjects(vb_exchange *exchange, vb_error *error)
{
    /* SQLite gives the result of MIN no type, so its bounds need one. */
    const char *text =
        "SELECT subject FROM vecberg_versions WHERE substr(subject, 1, length($1)) = $1"
        " GROUP BY subject HAVING MIN(deleted) BETWEEN CAST($2 AS INTEGER)"
        " AND CAST($3 AS INTEGER) ORDER BY subject";
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange,
                          VB_SQL(text, subject_prefix(exchange), least_deleted(exchange),
                                 vb_most_deleted(with_deleted(exchange))),
                          error));
    return reply_list(exchange, &rows, subject_item, error);
}

vb_status vb_answer_list_versions(vb_exchange *exchange, vb_error *error)
{
    const char *text =
        "SELECT subject, CASE WHEN deleted > $4 THEN -version ELSE version END AS shown"
        " FROM vecberg_versions WHERE subject = $1 AND deleted BETWEEN $2 AND $3"
        " ORDER BY version";
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange,
                          VB_SQL(text, exchange->subject, least_deleted(exchange),
                                 vb_most_deleted(with_deleted(exchange)),
                                 vb_most_deleted(!vb_exchange_flag(exchange, "deletedAsNegative"))),
                          error));
    if (!rows.count)
        return vb_refuse_missing(exchange, exchange->subject, with_deleted(exchange),
                                 VB_CODE_NO_VERSION, "version", error);
    return reply_list(exchange, &rows, number_item, error);
}

#define LISTED_VERSIONS                                                                            \
    " WHERE substr(v.subject, 1, length($1)) = $1 AND v.deleted <= $2 AND ($3 = 'all' OR"          \
    " v.version = (SELECT MAX(version) FROM vecberg_versions"                                      \
    " WHERE subject = v.subject AND deleted <= $2)) ORDER BY v.subject, v.version"

/* A page counts only what the caller may read: a short one would pass for the last. */
static vb_status reply_readable_page(vb_exchange *exchange, const vb_sql_rows *versions,
                                     size_t offset, size_t limit, vb_error *error)
{
    VB_TRY(VB_REPLY(exchange, error, "[]"));
    for (size_t i = 0, seen = 0; i < versions->count && seen < offset + limit; i++) {
        const char *subject = vb_sql_value(versions, i, 0);
        if (!vb_exchange_allows(exchange, subject, false) || seen++ < offset)
            continue;
        json_t *found;
        VB_TRY(vb_entries_find(&found, exchange,
                               VB_SQL(VB_SELECT_ENTRIES " WHERE v.subject = $1 AND v.version = $2",
                                      subject, vb_sql_value(versions, i, 1)),
                               error));
        VB_TRY_ALLOC(json_array_extend(exchange->reply, found) == 0, error);
    }
    return VB_OK;
}

vb_status vb_answer_list_schemas(vb_exchange *exchange, vb_error *error)
{
    const char *rule_type = vb_exchange_parameter(exchange, "ruleType");
    if (rule_type && *rule_type)
        return VB_REFUSE(exchange, VB_CODE_NOT_PERMITTED, error, "ruleType is not supported");
    const char *prefix = subject_prefix(exchange);
    const char *deleted = vb_most_deleted(with_deleted(exchange));
    const char *which = vb_exchange_flag(exchange, "latestOnly") ? "latest" : "all";
    int32_t offset = vb_positive_number(vb_exchange_parameter(exchange, "offset"));
    int32_t limit = vb_positive_number(vb_exchange_parameter(exchange, "limit"));
    limit = limit && limit < MAX_LISTED_SCHEMAS ? limit : MAX_LISTED_SCHEMAS;
    if (!exchange->request->allows)
        return vb_entries_find(&exchange->reply, exchange,
                               VB_SQL(VB_SELECT_ENTRIES LISTED_VERSIONS " LIMIT $4 OFFSET $5",
                                      prefix, deleted, which, VB_DIGITS(limit), VB_DIGITS(offset)),
                               error);
    vb_sql_rows versions;
    VB_TRY(
        vb_store_query(&versions, exchange,
                       VB_SQL("SELECT v.subject, v.version FROM vecberg_versions v" LISTED_VERSIONS,
                              prefix, deleted, which),
                       error));
    return reply_readable_page(exchange, &versions, (size_t)offset, (size_t)limit, error);
}

/* ---- Schemas ---- */

#define BY_KEY(by_id, select, rest)                                                                \
    ((by_id) ? select " WHERE s.id = $1" rest : select " WHERE s.guid = lower($1)" rest)
#define SELECT_HOLDERS                                                                             \
    "SELECT v.subject, s.id FROM vecberg_versions v JOIN vecberg_schemas s ON s.id = v.schema_id"

/* Thousands of subjects may hold one schema, so only if the first is hidden are they listed. */
static vb_status find_holder(json_t **entries, vb_exchange *exchange, bool by_id, const char *key,
                             vb_error *error)
{
    VB_TRY(vb_entries_find(entries, exchange,
                           VB_SQL(BY_KEY(by_id, VB_SELECT_ENTRIES, " LIMIT 1"), key), error));
    if (json_array_size(*entries) || !exchange->request->allows)
        return VB_OK;
    vb_sql_rows holders;
    VB_TRY(
        vb_store_query(&holders, exchange, VB_SQL(BY_KEY(by_id, SELECT_HOLDERS, ""), key), error));
    for (size_t i = 0; i < holders.count; i++) {
        const char *subject = vb_sql_value(&holders, i, 0);
        const char *text = BY_KEY(by_id, VB_SELECT_ENTRIES, " AND v.subject = $2 LIMIT 1");
        if (vb_exchange_allows(exchange, subject, false))
            return vb_entries_find(entries, exchange, VB_SQL(text, key, subject), error);
    }
    return VB_OK;
}

/* Messages outlive their versions, so a schema is found by id until it is deleted for good. */
vb_status vb_answer_get_schema(vb_exchange *exchange, vb_error *error)
{
    bool by_id = strstr(exchange->request->route, "{id}");
    const char *key = vb_exchange_parameter(exchange, by_id ? "id" : "guid");
    json_t *entries;
    VB_TRY(find_holder(&entries, exchange, by_id, by_id ? VB_DIGITS(vb_positive_number(key)) : key,
                       error));
    exchange->reply = json_array_get(entries, 0);
    if (!exchange->reply)
        return VB_REFUSE(exchange, VB_CODE_NO_SCHEMA, error, "there is no schema %s", key);
    json_object_del(exchange->reply, "subject");
    json_object_del(exchange->reply, "version");
    json_object_del(exchange->reply, "deleted");
    if (vb_exchange_flag(exchange, "fetchMaxId")) {
        const char *last;
        VB_TRY(vb_setting_get(&last, exchange, NULL, "last_id", error));
        VB_TRY(
            vb_member_set(exchange->reply, "maxId", json_integer(vb_positive_number(last)), error));
    }
    return vb_entry_format(exchange->reply, exchange, error);
}

static json_t *context_item(const char *const *row)
{
    return json_pack("{ss so}", "context", ".", "id", number_item(row));
}

vb_status vb_answer_list_guid_ids(vb_exchange *exchange, vb_error *error)
{
    vb_sql_rows holders;
    VB_TRY(vb_answer_get_schema(exchange, error));
    VB_TRY(vb_store_query(&holders, exchange,
                          VB_SQL(SELECT_HOLDERS " WHERE s.guid = $1 ORDER BY s.id",
                                 vb_entry_text(exchange->reply, "guid")),
                          error));
    return reply_list(exchange, &holders, context_item, error);
}

vb_status vb_answer_get_schema_text(vb_exchange *exchange, vb_error *error)
{
    VB_TRY(vb_answer_get_schema(exchange, error));
    exchange->text = vb_entry_text(exchange->reply, "schema");
    return VB_OK;
}

static vb_status list_uses(vb_exchange *exchange, item_maker *make, vb_error *error)
{
    const char *text = "SELECT subject, version FROM vecberg_versions WHERE schema_id = $1"
                       " AND deleted <= $2 ORDER BY subject, version";
    VB_TRY(vb_answer_get_schema(exchange, error));
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange,
                          VB_SQL(text, VB_DIGITS(vb_entry_number(exchange->reply, "id")),
                                 vb_most_deleted(with_deleted(exchange))),
                          error));
    return reply_list(exchange, &rows, make, error);
}

vb_status vb_answer_list_schema_subjects(vb_exchange *exchange, vb_error *error)
{
    return list_uses(exchange, subject_item, error);
}

vb_status vb_answer_list_schema_versions(vb_exchange *exchange, vb_error *error)
{
    return list_uses(exchange, version_item, error);
}

/* ---- Versions ---- */

vb_status vb_answer_get_version(vb_exchange *exchange, vb_error *error)
{
    VB_TRY(vb_entry_of_version(&exchange->reply, exchange, exchange->subject,
                               vb_exchange_parameter(exchange, "version"), with_deleted(exchange),
                               error));
    VB_TRY(vb_entry_format(exchange->reply, exchange, error));
    return vb_exchange_flag(exchange, "report")
               ? vb_entry_add_details(exchange->reply, exchange, error)
               : VB_OK;
}

vb_status vb_answer_get_version_text(vb_exchange *exchange, vb_error *error)
{
    VB_TRY(vb_answer_get_version(exchange, error));
    exchange->text = vb_entry_text(exchange->reply, "schema");
    return VB_OK;
}

vb_status vb_answer_list_referrers(vb_exchange *exchange, vb_error *error)
{
    vb_sql_rows rows;
    VB_TRY(vb_answer_get_version(exchange, error));
    VB_TRY(vb_find_referrers(&rows, exchange,
                             VB_DIGITS(vb_entry_number(exchange->reply, "version")),
                             with_deleted(exchange), error));
    return reply_list(exchange, &rows, number_item, error);
}

/* The query holds each `key` and, in the same order, each `value`. */
static bool has_properties(const json_t *entry, vb_pairs query)
{
    const json_t *properties = json_object_get(json_object_get(entry, "metadata"), "properties");
    for (size_t key = 0, value = 0; key < query.count; key++) {
        if (strcmp(query.items[key].key, "key") != 0)
            continue;
        while (value < query.count && strcmp(query.items[value].key, "value") != 0)
            value++;
        const char *found = vb_entry_text(properties, query.items[key].value);
        if (!found || value == query.count || strcmp(found, query.items[value++].value) != 0)
            return false;
    }
    return true;
}

vb_status vb_answer_find_by_metadata(vb_exchange *exchange, vb_error *error)
{
    const char *text = VB_SELECT_ENTRIES " WHERE v.subject = $1 AND v.deleted <= $2"
                                         " ORDER BY v.version DESC";
    json_t *entries;
    VB_TRY(vb_entries_find(&entries, exchange,
                           VB_SQL(text, exchange->subject, vb_most_deleted(with_deleted(exchange))),
                           error));
    for (size_t i = 0; (exchange->reply = json_array_get(entries, i)); i++) {
        if (has_properties(exchange->reply, exchange->request->parameters))
            return VB_OK;
    }
    return vb_refuse_missing(exchange, exchange->subject, with_deleted(exchange), VB_CODE_NO_SCHEMA,
                             "metadata", error);
}
