#include "iceberg/catalog/sql_layout.h"

#include "io/local.h"

static vb_status probe_layout(vb_sql_layout *out, vb_sql_catalog *state, vb_error *error)
{
    bool exists;
    bool is_typed = false;
    VB_TRY(vb_sql_has_column(&exists, state->sql, "iceberg_tables", "table_name", error));
    if (exists)
        VB_TRY(vb_sql_has_column(&is_typed, state->sql, "iceberg_tables", "iceberg_type", error));
    state->layout = *out = is_typed ? VB_LAYOUT_TYPED
                           : exists ? VB_LAYOUT_UNTYPED
                                    : VB_LAYOUT_MISSING;
    return VB_OK;
}

vb_status vb_sql_layout_find(vb_sql_layout *out, vb_iceberg_catalog *catalog, vb_error *error)
{
    vb_sql_catalog *state = catalog->state;
    *out = state->layout;
    return *out == VB_LAYOUT_MISSING ? probe_layout(out, state, error) : VB_OK;
}

static vb_status create_tables(void *context, vb_sql *transaction, vb_error *error)
{
    (void)context;
    static const char *const statements[] = {
        "CREATE TABLE IF NOT EXISTS iceberg_namespace_properties ("
        "catalog_name VARCHAR(255) NOT NULL, namespace VARCHAR(255) NOT NULL, "
        "property_key VARCHAR(255) NOT NULL, property_value VARCHAR(1000), "
        "PRIMARY KEY (catalog_name, namespace, property_key))",
        "CREATE TABLE IF NOT EXISTS iceberg_tables ("
        "catalog_name VARCHAR(255) NOT NULL, table_namespace VARCHAR(255) NOT NULL, "
        "table_name VARCHAR(255) NOT NULL, metadata_location VARCHAR(1000), "
        "previous_metadata_location VARCHAR(1000), iceberg_type VARCHAR(5), "
        "PRIMARY KEY (catalog_name, table_namespace, table_name))",
    };
    for (size_t i = 0; i < VB_COUNT(statements); i++)
        VB_TRY(vb_sql_change(NULL, transaction, VB_SQL_PLAIN(statements[i]), error));
    return VB_OK;
}

vb_status vb_sql_layout_make(vb_iceberg_catalog *catalog, vb_arena *arena, vb_error *error)
{
    vb_sql_layout layout;
    VB_TRY(probe_layout(&layout, catalog->state, error)); /* it may have been removed since */
    if (layout != VB_LAYOUT_MISSING)
        return VB_OK;
    bool may_create;
    VB_TRY(vb_properties_boolean(&may_create, &catalog->properties, "init_catalog_tables", true,
                                 error));
    if (!may_create)
        return VB_FAIL(error, VB_NOT_FOUND,
                       "the database has no `iceberg_tables`, and `init_catalog_tables` is false");
    const char *file = vb_sql_file(vb_catalog_database(catalog));
    if (file) {
        const char *folder =
            vb_arena_text(arena, vb_bytes_of(file, (size_t)(strrchr(file, '/') + 1 - file)));
        VB_TRY_ALLOC(folder, error);
        VB_TRY(vb_local_make_folder(folder, error));
    }
    return vb_sql_transact(vb_catalog_database(catalog), create_tables, NULL, error);
}

vb_status vb_sql_flag_namespace(vb_sql *transaction, const vb_iceberg_table *table, const char *key,
                                vb_error *error)
{
    return vb_sql_change(NULL, transaction,
                         VB_SQL("INSERT INTO iceberg_namespace_properties"
                                " (catalog_name, namespace, property_key, property_value)"
                                " VALUES ($1, $2, $3, 'true') ON CONFLICT DO NOTHING",
                                table->catalog->name, table->name.space, key),
                         error);
}
