/* A soft delete hides a version from the gate and from lists, but its messages still decode. A hard
 * one must follow a soft one. It removes the schema too, unless another version holds it. */
#include "registry/versions.h"

static vb_status check_unreferenced(vb_exchange *exchange, const char *version, bool is_hard,
                                    vb_error *error)
{
    vb_sql_rows rows;
    VB_TRY(vb_find_referrers(&rows, exchange, version, is_hard, error));
    for (size_t i = 0; i < rows.count; i++) {
        if (version || strcmp(vb_sql_value(&rows, i, 0), exchange->subject) != 0)
            return VB_REFUSE(exchange, VB_CODE_REFERENCED, error,
                             "the schema %s refers to it; delete that first",
                             vb_sql_value(&rows, i, 1));
    }
    return VB_OK;
}

static vb_status remove_if_unused(vb_exchange *exchange, const char *id, vb_error *error)
{
    static const char *const removals[] = {
        "DELETE FROM vecberg_schemas WHERE id = $1",
        "DELETE FROM vecberg_keys WHERE schema_id = $1",
        "DELETE FROM vecberg_references WHERE schema_id = $1",
    };
    const char *use;
    VB_TRY(vb_store_value(&use, exchange,
                          VB_SQL("SELECT 1 FROM vecberg_versions WHERE schema_id = $1 LIMIT 1", id),
                          error));
    for (size_t i = 0; !use && i < VB_COUNT(removals); i++)
        VB_TRY(vb_store_change(exchange, VB_SQL(removals[i], id), error));
    return VB_OK;
}

static vb_status delete_one(vb_exchange *exchange, const char *version, const char *id,
                            bool is_hard, vb_error *error)
{
    const char *text =
        is_hard ? "DELETE FROM vecberg_versions WHERE subject = $1 AND version = $2"
                : "UPDATE vecberg_versions SET deleted = 1 WHERE subject = $1 AND version = $2";
    VB_TRY(vb_store_change(exchange, VB_SQL(text, exchange->subject, version), error));
    return is_hard ? remove_if_unused(exchange, id, error) : VB_OK;
}

vb_status vb_answer_delete_version(vb_exchange *exchange, vb_error *error)
{
    bool is_hard = vb_exchange_flag(exchange, "permanent");
    const char *asked = vb_exchange_parameter(exchange, "version");
    vb_subject_settings settings;
    json_t *entry;
    VB_TRY(vb_check_writable(&settings, exchange, error));
    VB_TRY(vb_entry_of_version(&entry, exchange, exchange->subject, asked,
                               is_hard || vb_positive_number(asked), error));
    const char *version = VB_DIGITS(vb_entry_number(entry, "version"));
    bool is_deleted = json_object_get(entry, "deleted");
    if (is_hard && !is_deleted)
        return VB_REFUSE(exchange, VB_CODE_VERSION_NOT_DELETED, error,
                         "version %s must be deleted softly first", version);
    if (!is_hard && is_deleted)
        return VB_REFUSE(exchange, VB_CODE_VERSION_DELETED, error,
                         "version %s is deleted already; permanent=true removes it", version);
    VB_TRY(check_unreferenced(exchange, version, is_hard, error));
    VB_TRY(delete_one(exchange, version, VB_DIGITS(vb_entry_number(entry, "id")), is_hard, error));
    return VB_REPLY(exchange, error, "O", json_object_get(entry, "version"));
}

static vb_status check_subject_state(vb_exchange *exchange, const vb_sql_rows *versions,
                                     bool is_hard, vb_error *error)
{
    const char *subject = exchange->subject;
    size_t live = 0;
    for (size_t i = 0; i < versions->count; i++)
        live += *vb_sql_value(versions, i, 2) == '0';
    if (!versions->count)
        return VB_REFUSE(exchange, VB_CODE_NO_SUBJECT, error, "there is no subject %s", subject);
    if (is_hard && live)
        return VB_REFUSE(exchange, VB_CODE_SUBJECT_NOT_DELETED, error,
                         "the subject %s must be deleted softly first", subject);
    if (!is_hard && !live)
        return VB_REFUSE(exchange, VB_CODE_SUBJECT_DELETED, error,
                         "the subject %s is deleted already; permanent=true removes it", subject);
    return check_unreferenced(exchange, NULL, is_hard, error);
}

/* Its settings and its consumers stay, so that deleting is no way around the gate. */
vb_status vb_answer_delete_subject(vb_exchange *exchange, vb_error *error)
{
    const char *text = "SELECT version, schema_id, deleted FROM vecberg_versions"
                       " WHERE subject = $1 ORDER BY version";
    bool is_hard = vb_exchange_flag(exchange, "permanent");
    vb_subject_settings settings;
    vb_sql_rows rows;
    VB_TRY(vb_check_writable(&settings, exchange, error));
    VB_TRY(vb_store_query(&rows, exchange, VB_SQL(text, exchange->subject), error));
    VB_TRY(check_subject_state(exchange, &rows, is_hard, error));
    VB_TRY(VB_REPLY(exchange, error, "[]"));
    for (size_t i = 0; i < rows.count; i++) {
        const char *version = vb_sql_value(&rows, i, 0);
        if (!is_hard && *vb_sql_value(&rows, i, 2) != '0')
            continue;
        VB_TRY(delete_one(exchange, version, vb_sql_value(&rows, i, 1), is_hard, error));
        json_t *number = json_integer(vb_positive_number(version));
        VB_TRY_ALLOC(json_array_append_new(exchange->reply, number) == 0, error);
    }
    return VB_OK;
}
