/* A table is one row of `iceberg_tables`, and a commit is the update of that row from the metadata
 * file that the writer built on to the one that it wrote. */
#include "iceberg/catalog/sql_catalog.h"

#include "iceberg/catalog/old_metadata.h"
#include "iceberg/catalog/sql_borrowed.h"
#include "io/path.h"

#define IS_THE_ROW "catalog_name = $1 AND table_namespace = $2 AND table_name = $3"
#define THE_ROW " WHERE " IS_THE_ROW
#define IS_TABLE " AND (iceberg_type = 'TABLE' OR iceberg_type IS NULL)"
#define FOR_TABLES(layout, text) ((layout) == VB_LAYOUT_TYPED ? text IS_TABLE : (text))

/* Gives NULL if there is no such table. */
static vb_status find_metadata_file(const char **out, vb_arena *arena,
                                    const vb_iceberg_table *table, vb_error *error)
{
    *out = NULL;
    vb_sql_layout layout;
    VB_TRY(vb_sql_layout_find(&layout, table->catalog, error));
    if (layout == VB_LAYOUT_MISSING)
        return VB_OK;
    vb_sql_rows rows;
    const char *text = FOR_TABLES(layout, "SELECT metadata_location FROM iceberg_tables" THE_ROW);
    VB_TRY(vb_sql_query(&rows, arena, vb_catalog_database(table->catalog),
                        VB_SQL(text, table->catalog->name, table->name.space, table->name.table),
                        error));
    if (rows.count)
        *out = vb_sql_value(&rows, 0, 0);
    return VB_OK;
}

static vb_status load_current(vb_iceberg_table *table, vb_arena *arena, vb_error *error)
{
    /* Between the look-up and the read, later commits may clean the file away. */
    for (const char *missing = "";;) {
        const char *file;
        VB_TRY(find_metadata_file(&file, arena, table, error));
        if (!file)
            return vb_fail_no_such_table(&table->name, error);
        if (table->metadata && strcmp(file, table->metadata->file) == 0)
            return VB_OK;
        const vb_metadata *metadata;
        vb_status status = vb_metadata_load(&metadata, table->io, file, table->metadata, error);
        if (status == VB_OK)
            vb_iceberg_table_advance(table, metadata);
        if (status != VB_NOT_FOUND || strcmp(file, missing) == 0)
            return status;
        missing = file;
    }
}

static vb_status sql_load(vb_iceberg_table *table, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = load_current(table, &arena, error);
    vb_arena_release(&arena);
    return status;
}

typedef struct new_entry {
    vb_iceberg_table *table;
    const char *metadata_file;
    bool is_registered;
} new_entry;

static vb_status insert_rows(void *context, vb_sql *transaction, vb_error *error)
{
    const new_entry *entry = context;
    const vb_iceberg_table *table = entry->table;
    const char *catalog = table->catalog->name;
    const vb_sql_catalog *state = table->catalog->state;
    VB_TRY(vb_sql_flag_namespace(transaction, table, "exists", error));
    if (entry->is_registered)
        VB_TRY(vb_sql_mark_borrowed(transaction, entry->table, error));
    const char *text = state->layout == VB_LAYOUT_TYPED
                           ? "INSERT INTO iceberg_tables (catalog_name, table_namespace,"
                             " table_name, metadata_location, iceberg_type)"
                             " VALUES ($1, $2, $3, $4, 'TABLE')"
                           : "INSERT INTO iceberg_tables (catalog_name, table_namespace,"
                             " table_name, metadata_location) VALUES ($1, $2, $3, $4)";
    return vb_sql_change(
        NULL, transaction,
        VB_SQL(text, catalog, table->name.space, table->name.table, entry->metadata_file), error);
}

static vb_status enter_table(new_entry entry, vb_error *error)
{
    const vb_iceberg_table *table = entry.table;
    vb_sql_layout layout;
    VB_TRY(vb_sql_layout_find(&layout, table->catalog, error));
    vb_status status =
        vb_sql_transact(vb_catalog_database(table->catalog), insert_rows, &entry, error);
    return status == VB_CONFLICT ? vb_fail_table_exists(&table->name, error) : status;
}

static vb_status default_location(const char **out, vb_iceberg_table *table, vb_error *error)
{
    const vb_iceberg_catalog *catalog = table->catalog;
    vb_sql_rows rows;
    VB_TRY(vb_sql_query(&rows, &table->arena, vb_catalog_database(catalog),
                        VB_SQL("SELECT property_value FROM iceberg_namespace_properties WHERE"
                               " catalog_name = $1 AND namespace = $2 AND property_key = 'location'"
                               " AND property_value <> ''",
                               catalog->name, table->name.space),
                        error));
    const char *parent = rows.count ? vb_sql_value(&rows, 0, 0)
                                    : vb_properties_get(&catalog->properties, "warehouse");
    if (!parent)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s needs a location: set `warehouse` for the catalog \"%s\"",
                       table->name.full, catalog->name);
    VB_TRY_ALLOC(parent = vb_folder_trimmed(&table->arena, parent), error);
    *out = rows.count ? vb_arena_format(&table->arena, "%s/%s", parent, table->name.table)
                      : vb_arena_format(&table->arena, "%s/%s/%s", parent, table->name.space,
                                        table->name.table);
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

/* Removes a metadata file that the catalog has surely not taken. */
static vb_status undo_store(vb_status status, vb_io *io, const vb_metadata *metadata)
{
    vb_error ignored;
    if (status != VB_OK && status != VB_COMMIT_UNKNOWN)
        vb_io_remove(io, metadata->file, &ignored);
    return status;
}

static vb_status store_first(vb_iceberg_table *table, const vb_table_definition *definition,
                             vb_error *error)
{
    VB_TRY(vb_sql_layout_make(table->catalog, &table->arena, error));
    const char *existing;
    VB_TRY(find_metadata_file(&existing, &table->arena, table, error));
    if (existing)
        return vb_fail_table_exists(&table->name, error);
    vb_table_definition placed = *definition;
    if (!placed.location)
        VB_TRY(default_location(&placed.location, table, error));
    VB_TRY(vb_metadata_new(&table->metadata, &placed, error));
    return vb_metadata_store(table->metadata, table->io, error);
}

static vb_status sql_stage(vb_iceberg_table *table, const vb_table_definition *definition,
                           vb_error *error)
{
    table->is_staged = true;
    return store_first(table, definition, error);
}

static vb_status sql_create(vb_iceberg_table *table, const vb_table_definition *definition,
                            vb_error *error)
{
    VB_TRY(store_first(table, definition, error));
    return undo_store(
        enter_table((new_entry){table, .metadata_file = table->metadata->file}, error), table->io,
        table->metadata);
}

static vb_status sql_adopt(vb_iceberg_table *table, const char *metadata_file, vb_error *error)
{
    VB_TRY(vb_metadata_load(&table->metadata, table->io, metadata_file, NULL, error));
    VB_TRY(vb_sql_layout_make(table->catalog, &table->arena, error));
    return enter_table((new_entry){table, table->metadata->file, .is_registered = true}, error);
}

static vb_status move_pointer(vb_iceberg_table *table, const char *file, vb_error *error)
{
    if (table->is_staged)
        return enter_table((new_entry){table, .metadata_file = file}, error);
    int64_t changed;
    VB_TRY(vb_sql_change(&changed, vb_catalog_database(table->catalog),
                         VB_SQL("UPDATE iceberg_tables SET metadata_location = $5,"
                                " previous_metadata_location = $4" THE_ROW
                                " AND metadata_location = $4",
                                table->catalog->name, table->name.space, table->name.table,
                                table->metadata->file, file),
                         error));
    if (changed == 0)
        return VB_FAIL(error, VB_COMMIT_FAILED, "another writer has changed %s", table->name.full);
    if (changed > 1)
        return VB_FAIL(error, VB_COMMIT_UNKNOWN, "`iceberg_tables` has several rows for %s",
                       table->name.full);
    return VB_OK;
}

static vb_status sql_commit(vb_iceberg_table *table, const json_t *updates, vb_io_batch *files,
                            vb_error *error)
{
    const vb_metadata *next;
    VB_TRY(vb_metadata_apply(&next, table->metadata, updates, error));
    vb_status status = vb_metadata_store(next, &files->io, error);
    if (status == VB_OK)
        status = undo_store(vb_io_batch_sync(files, error), table->io, next);
    if (status == VB_OK)
        status = undo_store(move_pointer(table, next->file, error), table->io, next);
    if (status == VB_OK) {
        vb_remove_old_metadata(table, next);
        vb_iceberg_table_advance(table, vb_metadata_retain(next));
    }
    vb_metadata_release(next);
    return status;
}

static vb_status sql_list(vb_name_list *out, vb_arena *arena, vb_iceberg_catalog *catalog,
                          const char *space, vb_error *error)
{
    (void)space;
    vb_sql_layout layout;
    VB_TRY(vb_sql_layout_find(&layout, catalog, error));
    if (layout == VB_LAYOUT_MISSING)
        return VB_OK;
    vb_sql_rows rows;
    const char *text = FOR_TABLES(layout, "SELECT table_namespace || '.' || table_name"
                                          " FROM iceberg_tables WHERE catalog_name = $1");
    VB_TRY(vb_sql_query(&rows, arena, vb_catalog_database(catalog), VB_SQL(text, catalog->name),
                        error));
    for (size_t i = 0; i < rows.count; i++)
        VB_TRY_ALLOC(VB_PUSH(arena, out, vb_sql_value(&rows, i, 0)), error);
    return VB_OK;
}

/* Those of other catalogs in the database too: an engine that gives the catalog another name sees
 * no tables, and registering them again is the obvious remedy. */
static vb_status sql_list_others(vb_pair_list *out, vb_arena *arena, const vb_iceberg_table *table,
                                 const vb_run *run, vb_error *error)
{
    (void)run;
    vb_sql_layout layout;
    VB_TRY(vb_sql_layout_find(&layout, table->catalog, error));
    vb_sql_rows rows;
    const char *text = FOR_TABLES(
        layout,
        "SELECT table_namespace || '.' || table_name || CASE catalog_name WHEN $1 THEN ''"
        " ELSE ' of the catalog ' || catalog_name END, metadata_location FROM iceberg_tables"
        " WHERE NOT (" IS_THE_ROW ") AND metadata_location IS NOT NULL");
    VB_TRY(vb_sql_query(&rows, arena, vb_catalog_database(table->catalog),
                        VB_SQL(text, table->catalog->name, table->name.space, table->name.table),
                        error));
    for (size_t i = 0; i < rows.count; i++) {
        vb_pair other = {vb_sql_value(&rows, i, 0), vb_sql_value(&rows, i, 1)};
        VB_TRY_ALLOC(VB_PUSH(arena, out, other), error);
    }
    return VB_OK;
}

static vb_status sql_drop(vb_iceberg_catalog *catalog, const vb_table_identifier *name,
                          vb_error *error)
{
    vb_sql_layout layout;
    VB_TRY(vb_sql_layout_find(&layout, catalog, error));
    int64_t dropped = 0;
    const char *text = FOR_TABLES(layout, "DELETE FROM iceberg_tables" THE_ROW);
    if (layout != VB_LAYOUT_MISSING)
        VB_TRY(vb_sql_change(&dropped, vb_catalog_database(catalog),
                             VB_SQL(text, catalog->name, name->space, name->table), error));
    return dropped ? VB_OK : vb_fail_no_such_table(name, error);
}

vb_status vb_sql_catalog_init(vb_iceberg_catalog *catalog, vb_error *error)
{
    static const vb_catalog_functions functions = {
        .create = sql_create,
        .stage = sql_stage,
        .adopt = sql_adopt,
        .load = sql_load,
        .commit = sql_commit,
        .list = sql_list,
        .list_others = sql_list_others,
        .is_borrowed = vb_sql_is_borrowed,
        .drop = sql_drop,
    };
    vb_sql_catalog *state = VB_NEW(&catalog->arena, vb_sql_catalog);
    VB_TRY_ALLOC(state, error);
    catalog->functions = &functions;
    catalog->state = state;
    return vb_sql_open(&state->sql, &catalog->arena, vb_properties_get(&catalog->properties, "uri"),
                       error);
}
