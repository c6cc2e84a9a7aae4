#include "registry/store.h"

#include "io/local.h"

#define FORMAT "1"

static const char *const definitions[] = {
    /* The subject '' is the registry itself. */
    "CREATE TABLE vecberg_settings (subject TEXT NOT NULL, name TEXT NOT NULL,"
    " value TEXT NOT NULL, PRIMARY KEY (subject, name))",
    /* `identity` is a digest of the whole schema and its references, and `extras` holds Confluent's
     * metadata and rules. Only an import can give one identity and extras two ids. */
    "CREATE TABLE vecberg_schemas (id INTEGER PRIMARY KEY, guid TEXT NOT NULL,"
    " identity TEXT NOT NULL, meaning TEXT NOT NULL, specification TEXT NOT NULL,"
    " refs TEXT NOT NULL, extras TEXT NOT NULL, text TEXT NOT NULL)",
    "CREATE INDEX vecberg_schemas_guid ON vecberg_schemas (guid)",
    "CREATE INDEX vecberg_schemas_identity ON vecberg_schemas (identity)",
    "CREATE TABLE vecberg_keys (schema_id INTEGER NOT NULL, canonicalizer TEXT NOT NULL,"
    " crc64 TEXT NOT NULL, md5 TEXT NOT NULL, sha256 TEXT NOT NULL, canonical TEXT NOT NULL,"
    " PRIMARY KEY (schema_id, canonicalizer))",
    "CREATE INDEX vecberg_keys_crc64 ON vecberg_keys (crc64)",
    "CREATE INDEX vecberg_keys_md5 ON vecberg_keys (md5)",
    "CREATE INDEX vecberg_keys_sha256 ON vecberg_keys (sha256)",
    "CREATE TABLE vecberg_versions (subject TEXT NOT NULL, version INTEGER NOT NULL,"
    " schema_id INTEGER NOT NULL, deleted INTEGER NOT NULL, created_ms BIGINT NOT NULL,"
    " producer TEXT, note TEXT, business_version TEXT, report TEXT,"
    " PRIMARY KEY (subject, version))",
    "CREATE INDEX vecberg_versions_schema ON vecberg_versions (schema_id)",
    "CREATE TABLE vecberg_references (subject TEXT NOT NULL, version INTEGER NOT NULL,"
    " schema_id INTEGER NOT NULL, PRIMARY KEY (subject, version, schema_id))",
    "CREATE INDEX vecberg_references_schema ON vecberg_references (schema_id)",
    /* `whole` has the types of its references written in, so that it outlives them. */
    "CREATE TABLE vecberg_consumers (subject TEXT NOT NULL, name TEXT NOT NULL,"
    " updated_ms BIGINT NOT NULL, text TEXT NOT NULL, whole TEXT NOT NULL,"
    " PRIMARY KEY (subject, name))",
    "INSERT INTO vecberg_settings VALUES ('', 'format', '" FORMAT "')",
};

vb_status vb_store_connect(vb_exchange *exchange, vb_error *error)
{
    vb_registry_store *store = exchange->store;
    bool is_made = store->is_made;
    if (!is_made)
        VB_TRY(vb_sql_has_column(&is_made, store->sql, "vecberg_settings", "value", error));
    exchange->sql = is_made ? store->sql : NULL;
    if (!is_made || store->is_made)
        return VB_OK;
    const char *format;
    VB_TRY(vb_setting_get(&format, exchange, NULL, "format", error));
    if (!format || strcmp(format, FORMAT) != 0) {
        exchange->code = VB_CODE_STORE_FAILED;
        return VB_FAIL(error, VB_IO, "the registry has the format %s, but this Vecberg knows %s",
                       format ? format : "none", FORMAT);
    }
    store->is_made = true;
    return VB_OK;
}

static vb_status define_tables(void *context, vb_sql *transaction, vb_error *error)
{
    (void)context;
    bool is_made;
    VB_TRY(vb_sql_has_column(&is_made, transaction, "vecberg_settings", "value", error));
    for (size_t i = 0; !is_made && i < VB_COUNT(definitions); i++)
        VB_TRY(vb_sql_change(NULL, transaction, VB_SQL_PLAIN(definitions[i]), error));
    return VB_OK;
}

static vb_status make(vb_exchange *exchange, vb_error *error)
{
    const char *file = vb_sql_file(exchange->store->sql);
    if (file) {
        size_t size = (size_t)(strrchr(file, '/') - file);
        const char *folder = vb_arena_text(exchange->arena, vb_bytes_of(file, size ? size : 1));
        VB_TRY_ALLOC(folder, error);
        VB_TRY(vb_local_make_folder(folder, error));
    }
    VB_TRY(vb_sql_transact(exchange->store->sql, define_tables, NULL, error));
    return vb_store_connect(exchange, error);
}

typedef struct job {
    vb_exchange *exchange;
    vb_handler *work;
} job;

static vb_status run_job(void *context, vb_sql *transaction, vb_error *error)
{
    const job *self = context;
    self->exchange->sql = transaction;
    return self->work(self->exchange, error);
}

vb_status vb_store_transact(vb_exchange *exchange, vb_handler *work, vb_error *error)
{
    if (!exchange->sql)
        VB_TRY(make(exchange, error));
    vb_status status =
        vb_sql_transact(exchange->store->sql, run_job, &(job){exchange, work}, error);
    exchange->sql = exchange->store->sql;
    return status;
}

/* A database that has gone missing must not pass for a schema that is unknown. */
static vb_status as_failure_of_store(vb_status status, vb_error *error)
{
    return status == VB_OK || status == VB_NO_MEMORY ? status : (error->status = VB_IO);
}

vb_status vb_store_query(vb_sql_rows *out, vb_exchange *exchange, vb_sql_statement statement,
                         vb_error *error)
{
    *out = (vb_sql_rows){0};
    if (!exchange->sql)
        return VB_OK;
    return as_failure_of_store(vb_sql_query(out, exchange->arena, exchange->sql, statement, error),
                               error);
}

vb_status vb_store_change(vb_exchange *exchange, vb_sql_statement statement, vb_error *error)
{
    return as_failure_of_store(vb_sql_change(NULL, exchange->sql, statement, error), error);
}

vb_status vb_store_value(const char **out, vb_exchange *exchange, vb_sql_statement statement,
                         vb_error *error)
{
    vb_sql_rows rows;
    VB_TRY(vb_store_query(&rows, exchange, statement, error));
    *out = rows.count ? vb_sql_value(&rows, 0, 0) : NULL;
    return VB_OK;
}

vb_status vb_setting_get(const char **out, vb_exchange *exchange, const char *subject,
                         const char *name, vb_error *error)
{
    const char *text = "SELECT value FROM vecberg_settings WHERE subject = $1 AND name = $2";
    return vb_store_value(out, exchange, VB_SQL(text, subject ? subject : "", name), error);
}

vb_status vb_setting_set(vb_exchange *exchange, const char *subject, const char *name,
                         const char *value, vb_error *error)
{
    const char *removal = "DELETE FROM vecberg_settings WHERE subject = $1 AND name = $2";
    const char *upsert = "INSERT INTO vecberg_settings VALUES ($1, $2, $3)"
                         " ON CONFLICT (subject, name) DO UPDATE SET value = excluded.value";
    subject = subject ? subject : "";
    return vb_store_change(
        exchange, value ? VB_SQL(upsert, subject, name, value) : VB_SQL(removal, subject, name),
        error);
}

vb_status vb_store_keys(vb_exchange *exchange, const vb_avsc *schema, const char *id,
                        const vb_canonicalizer *canonicalizer, vb_error *error)
{
    vb_schema_keys keys;
    VB_TRY(vb_keys_of_schema(&keys, exchange->arena, schema, canonicalizer, error));
    const char *text = "INSERT INTO vecberg_keys VALUES ($1, $2, $3, $4, $5, $6)"
                       " ON CONFLICT DO NOTHING";
    return vb_store_change(
        exchange,
        VB_SQL(text, id, canonicalizer->name, keys.crc64, keys.md5, keys.sha256, keys.canonical),
        error);
}
