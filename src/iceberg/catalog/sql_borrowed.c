#include "iceberg/catalog/sql_borrowed.h"

#include "http/digest.h"
#include "io/path.h"

/* A location may be longer than a key. NULL if memory has run out. */
static const char *key_of(vb_arena *arena, const vb_metadata *metadata)
{
    const char *digest = vb_sha256_hex(arena, vb_bytes_of_text(metadata->location));
    return digest ? vb_arena_format(arena, "vecberg.borrowed.%s", digest) : NULL;
}

static vb_status is_in_warehouse(bool *out, vb_iceberg_table *table, vb_error *error)
{
    vb_arena *arena = &table->arena;
    const char *warehouse = vb_properties_get(&table->catalog->properties, "warehouse");
    *out = false;
    if (!warehouse)
        return VB_OK;
    const char *folder = vb_path_normalized(arena, vb_folder_trimmed(arena, warehouse));
    const char *location = vb_path_normalized(arena, table->metadata->location);
    VB_TRY_ALLOC(folder && location, error);
    *out = vb_path_within(location, folder) != NULL;
    return VB_OK;
}

vb_status vb_sql_mark_borrowed(vb_sql *transaction, vb_iceberg_table *table, vb_error *error)
{
    bool is_own;
    VB_TRY(is_in_warehouse(&is_own, table, error));
    if (is_own)
        return VB_OK;
    const char *key = key_of(&table->arena, table->metadata);
    VB_TRY_ALLOC(key, error);
    return vb_sql_flag_namespace(transaction, table, key, error);
}

static vb_status find_mark(bool *out, vb_arena *arena, const vb_iceberg_catalog *catalog,
                           const vb_metadata *metadata, vb_error *error)
{
    const char *key = key_of(arena, metadata);
    VB_TRY_ALLOC(key, error);
    vb_sql_rows rows;
    VB_TRY(vb_sql_query(&rows, arena, vb_catalog_database(catalog),
                        VB_SQL("SELECT 1 FROM iceberg_namespace_properties WHERE catalog_name = $1 "
                               "AND property_key = $2",
                               catalog->name, key),
                        error));
    *out = rows.count > 0;
    return VB_OK;
}

vb_status vb_sql_is_borrowed(bool *out, const vb_iceberg_table *table, const vb_metadata *metadata,
                             vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = find_mark(out, &arena, table->catalog, metadata, error);
    vb_arena_release(&arena);
    return status;
}
