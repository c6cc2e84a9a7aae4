/* Reading versions of subjects. An entry is one as JSON, with Confluent's members. */
#ifndef VB_REGISTRY_VERSIONS_H
#define VB_REGISTRY_VERSIONS_H

#include "registry/routes.h"

/* Add a WHERE clause on `v` and `s`. */
#define VB_SELECT_ENTRIES                                                                          \
    "SELECT v.subject, v.version, v.deleted, s.id, s.guid, s.refs, s.extras, s.text"               \
    " FROM vecberg_versions v JOIN vecberg_schemas s ON s.id = v.schema_id"

/* An array of the entries that such a query finds and the caller may read. */
vb_status vb_entries_find(json_t **out, vb_exchange *exchange, vb_sql_statement statement,
                          vb_error *error);

bool vb_version_is_latest(const char *version);

/* The entry of `version`, which is a number, "latest" or "-1". Refuses if there is none. */
vb_status vb_entry_of_version(json_t **out, vb_exchange *exchange, const char *subject,
                              const char *version, bool with_deleted, vb_error *error);

/* The live entries of the exchange's subject, latest first: all, or at most one. */
vb_status vb_entries_of_subject(json_t **out, vb_exchange *exchange, bool all, vb_error *error);

/* Fails with `code`, or as an unknown subject if it has no version at all. */
vb_status vb_refuse_missing(vb_exchange *exchange, const char *subject, bool with_deleted, int code,
                            const char *what, vb_error *error);

/* Parses a stored entry. The result belongs to `arena`. */
vb_status vb_entry_parse(vb_avsc **out, vb_arena *arena, vb_exchange *exchange, const json_t *entry,
                         vb_error *error);

/* Writes its references into its schema, if the request has `format=resolved`. */
vb_status vb_entry_format(json_t *entry, vb_exchange *exchange, vb_error *error);

/* Adds what only Vecberg keeps: fingerprints, the note, the gate's report and so on. */
vb_status vb_entry_add_details(json_t *entry, vb_exchange *exchange, vb_error *error);

/* The subject and id of each version that refers to one of the exchange's, or with NULL to any. */
vb_status vb_find_referrers(vb_sql_rows *out, vb_exchange *exchange, const char *version,
                            bool with_deleted, vb_error *error);

static inline int64_t vb_entry_number(const json_t *entry, const char *member)
{
    return json_integer_value(json_object_get(entry, member));
}

static inline const char *vb_entry_text(const json_t *entry, const char *member)
{
    return json_string_value(json_object_get(entry, member));
}

/* For `deleted <= $n`. */
static inline const char *vb_most_deleted(bool with_deleted)
{
    return with_deleted ? "1" : "0";
}

#endif
