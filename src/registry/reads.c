/* The routes that show subjects, versions and schemas. */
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
    return vb_exchange_flag(exchange, "deleted") || vb_exchange_flag(exchange, "deletedOnly");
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
    return json_integer(vb_positive_number(row[1]));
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
    const char *text = "SELECT subject, version FROM vecberg_versions WHERE subject = $1"
                       " AND deleted BETWEEN $2 AND $3 ORDER BY version";
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange,
                          VB_SQL(text, exchange->subject, least_deleted(exchange),
                                 vb_most_deleted(with_deleted(exchange))),
                          error));
    if (!rows.count)
        return vb_refuse_missing(exchange, exchange->subject, with_deleted(exchange),
                                 VB_CODE_NO_VERSION, "version", error);
    return reply_list(exchange, &rows, number_item, error);
}

vb_status vb_answer_list_schemas(vb_exchange *exchange, vb_error *error)
{
    const char *text = VB_SELECT_ENTRIES
        " WHERE substr(v.subject, 1, length($1)) = $1 AND v.deleted <= $2 AND ($3 = 'all' OR"
        " v.version = (SELECT MAX(version) FROM vecberg_versions"
        " WHERE subject = v.subject AND deleted <= $2))"
        " ORDER BY v.subject, v.version LIMIT $4 OFFSET $5";
    int32_t offset = vb_positive_number(vb_exchange_parameter(exchange, "offset"));
    int32_t limit = vb_positive_number(vb_exchange_parameter(exchange, "limit"));
    limit = limit && limit < MAX_LISTED_SCHEMAS ? limit : MAX_LISTED_SCHEMAS;
    return vb_entries_find(&exchange->reply, exchange,
                           VB_SQL(text, subject_prefix(exchange),
                                  vb_most_deleted(with_deleted(exchange)),
                                  vb_exchange_flag(exchange, "latestOnly") ? "latest" : "all",
                                  VB_DIGITS(limit), VB_DIGITS(offset)),
                           error);
}

/* ---- Schemas ---- */

/* Messages outlive their versions, so a schema is found by id until it is deleted for good. */
vb_status vb_answer_get_schema(vb_exchange *exchange, vb_error *error)
{
    bool by_id = strstr(exchange->request->route, "{id}");
    const char *key = vb_exchange_parameter(exchange, by_id ? "id" : "guid");
    const char *text = by_id ? VB_SELECT_ENTRIES " WHERE s.id = $1 LIMIT $2"
                             : VB_SELECT_ENTRIES " WHERE s.guid = lower($1) LIMIT $2";
    json_t *entries;
    VB_TRY(vb_entries_find(&entries, exchange,
                           VB_SQL(text, by_id ? VB_DIGITS(vb_positive_number(key)) : key,
                                  VB_DIGITS(exchange->request->allows ? INT32_MAX : 1)),
                           error));
    exchange->reply = json_array_get(entries, 0);
    if (!exchange->reply)
        return VB_REFUSE(exchange, VB_CODE_NO_SCHEMA, error, "there is no schema %s", key);
    json_object_del(exchange->reply, "subject");
    json_object_del(exchange->reply, "version");
    json_object_del(exchange->reply, "deleted");
    return VB_OK;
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
                             VB_DIGITS(vb_entry_number(exchange->reply, "version")), false, error));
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
