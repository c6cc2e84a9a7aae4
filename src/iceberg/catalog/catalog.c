#include "iceberg/catalog/catalog.h"

#include <stdlib.h>

#include "base/spelling.h"
#include "iceberg/catalog/config.h"
#include "iceberg/catalog/rest/rest_catalog.h"
#include "iceberg/catalog/sql_catalog.h"
#include "io/store.h"

enum {
    MAX_NAME_PART = 255, /* what the columns of a SQL catalog hold, and a folder's name */
};

static vb_status configure(vb_iceberg_catalog *catalog, const char *name,
                           const vb_properties *properties, vb_error *error)
{
    vb_catalog_config config;
    VB_TRY(vb_catalog_config_load(&config, &catalog->arena, name, properties, error));
    catalog->name = config.name;
    catalog->properties = config.properties;
    bool is_rest = strcmp(vb_properties_get(&catalog->properties, "type"), "rest") == 0;
    VB_TRY(is_rest ? vb_rest_catalog_init(catalog, error) : vb_sql_catalog_init(catalog, error));
    /* Only now, since a REST catalog adds properties of its own. */
    return vb_store_new(&catalog->io, &catalog->arena, vb_pair_list_view(&catalog->properties),
                        NULL, NULL, error);
}

vb_status vb_iceberg_catalog_open(vb_iceberg_catalog **out, const char *name,
                                  const vb_properties *properties, vb_error *error)
{
    vb_iceberg_catalog *catalog = calloc(1, sizeof *catalog);
    VB_TRY_ALLOC(catalog, error);
    catalog->references = 1;
    vb_status status = configure(catalog, name, properties, error);
    if (status == VB_OK)
        *out = catalog;
    else
        vb_iceberg_catalog_release(catalog);
    return status;
}

void vb_iceberg_catalog_release(vb_iceberg_catalog *catalog)
{
    if (!catalog || --catalog->references)
        return;
    vb_arena_release(&catalog->arena);
    free(catalog);
}

static vb_status parse_name(vb_table_identifier *out, vb_arena *arena, const char *name,
                            vb_error *error)
{
    const char *dot = strrchr(name, '.');
    if (!dot || *name == '.' || !dot[1] || strstr(name, ".."))
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is not a table's name: use namespace.table",
                       name);
    out->full = vb_arena_strdup(arena, name);
    out->space = vb_arena_text(arena, vb_bytes_of(name, (size_t)(dot - name)));
    VB_TRY_ALLOC(out->full && out->space, error);
    out->table = out->full + (dot + 1 - name);
    return VB_OK;
}

/* A new name becomes part of a path, which other engines parse as a URL. */
static vb_status check_new_name(const vb_table_identifier *name, vb_error *error)
{
    for (const char *next = name->full; *next; next++) {
        if ((unsigned char)*next < ' ' || strchr("/\\?#", *next))
            return VB_FAIL(error, VB_INVALID_INPUT,
                           "\"%s\": a table's name cannot hold /, \\, ?, # or control characters",
                           name->full);
    }
    if (strlen(name->space) > MAX_NAME_PART || strlen(name->table) > MAX_NAME_PART)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "a namespace and a table's name may each have at most %d bytes",
                       MAX_NAME_PART);
    return VB_OK;
}

vb_status vb_fail_no_such_table(const vb_table_identifier *name, vb_error *error)
{
    return VB_FAIL(error, VB_NO_SUCH_TABLE, "there is no table %s", name->full);
}

vb_status vb_fail_table_exists(const vb_table_identifier *name, vb_error *error)
{
    return VB_FAIL(error, VB_TABLE_EXISTS, "the table %s already exists", name->full);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool is_within(const char *name, const char *space)
{
    size_t length = strlen(space);
    return strncmp(name, space, length) == 0 && strrchr(name, '.') == name + length;
}

vb_status vb_iceberg_catalog_list(vb_name_list *out, vb_arena *arena, vb_iceberg_catalog *catalog,
                                  const char *space, vb_error *error)
{
    *out = (vb_name_list){0};
    VB_TRY(catalog->functions->list(out, arena, catalog, space, error));
    size_t kept = 0;
    for (size_t i = 0; i < out->count; i++) {
        if (!space || is_within(out->items[i], space))
            out->items[kept++] = out->items[i];
    }
    out->count = kept;
    if (kept)
        qsort(out->items, kept, sizeof *out->items, compare_names);
    return VB_OK;
}

static void suggest_table(vb_arena *arena, vb_iceberg_catalog *catalog,
                          const vb_table_identifier *name, vb_error *error)
{
    vb_name_list names;
    vb_error ignored;
    const char *space = catalog->functions->lists_slowly ? name->space : NULL;
    if (vb_iceberg_catalog_list(&names, arena, catalog, space, &ignored) != VB_OK)
        return;
    vb_spelling spelling = {.typed = vb_bytes_of_text(name->full)};
    for (size_t i = 0; i < names.count; i++)
        vb_spelling_offer(&spelling, names.items[i]);
    const char *warehouse = vb_properties_get(&catalog->properties, "warehouse");
    if (spelling.nearest)
        vb_error_set(error, VB_NO_SUCH_TABLE, "there is no table %s; did you mean %s?", name->full,
                     spelling.nearest);
    else if (!names.count && !space && warehouse)
        vb_error_set(error, VB_NO_SUCH_TABLE, "there is no table %s, nor any other in %s",
                     name->full, warehouse);
}

vb_status vb_iceberg_catalog_drop(vb_iceberg_catalog *catalog, const char *name, vb_error *error)
{
    vb_arena arena = {0};
    vb_table_identifier parsed;
    vb_status status = parse_name(&parsed, &arena, name, error);
    if (status == VB_OK)
        status = catalog->functions->drop(catalog, &parsed, error);
    if (status == VB_NO_SUCH_TABLE)
        suggest_table(&arena, catalog, &parsed, error);
    vb_arena_release(&arena);
    return status;
}

/* Gives the table to the caller, or closes it after a failure. */
static vb_status hand_over(vb_iceberg_table **out, vb_iceberg_table *table, vb_status status)
{
    if (status == VB_OK)
        *out = table;
    else
        vb_iceberg_table_close(table);
    return status;
}

static vb_status new_table(vb_iceberg_table **out, vb_iceberg_catalog *catalog, const char *name,
                           vb_error *error)
{
    vb_iceberg_table *table = calloc(1, sizeof *table);
    VB_TRY_ALLOC(table, error);
    catalog->references++;
    table->catalog = catalog;
    table->io = catalog->io;
    return hand_over(out, table, parse_name(&table->name, &table->arena, name, error));
}

vb_status vb_iceberg_table_create(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                  const char *name, const vb_table_definition *definition,
                                  vb_error *error)
{
    vb_iceberg_table *table;
    VB_TRY(new_table(&table, catalog, name, error));
    vb_status status = check_new_name(&table->name, error);
    if (status == VB_OK)
        status = catalog->functions->create(table, definition, error);
    return hand_over(out, table, status);
}

vb_status vb_iceberg_table_stage(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                 const char *name, const vb_table_definition *definition,
                                 vb_error *error)
{
    vb_iceberg_table *table;
    VB_TRY(new_table(&table, catalog, name, error));
    vb_status status = check_new_name(&table->name, error);
    if (status == VB_OK)
        status = catalog->functions->stage(table, definition, error);
    return hand_over(out, table, status);
}

vb_status vb_iceberg_table_register(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                    const char *name, const char *metadata_file, vb_error *error)
{
    vb_iceberg_table *table;
    VB_TRY(new_table(&table, catalog, name, error));
    vb_status status = check_new_name(&table->name, error);
    if (status == VB_OK)
        status = catalog->functions->adopt(table, metadata_file, error);
    return hand_over(out, table, status);
}

vb_status vb_iceberg_table_load(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                const char *name, vb_error *error)
{
    vb_iceberg_table *table;
    VB_TRY(new_table(&table, catalog, name, error));
    vb_status status = catalog->functions->load(table, error);
    if (status == VB_NO_SUCH_TABLE)
        suggest_table(&table->arena, catalog, &table->name, error);
    return hand_over(out, table, status);
}

vb_status vb_iceberg_table_open_file(vb_iceberg_table **out, vb_io *io, const char *metadata_file,
                                     vb_error *error)
{
    vb_iceberg_table *table = calloc(1, sizeof *table);
    VB_TRY_ALLOC(table, error);
    const char *name = vb_arena_strdup(&table->arena, metadata_file);
    table->name = (vb_table_identifier){.full = name, .space = "", .table = name};
    table->io = io;
    return hand_over(out, table,
                     name ? vb_metadata_load(&table->metadata, io, metadata_file, NULL, error)
                          : (vb_status)VB_FAIL_MEMORY(error));
}

static vb_status reload(vb_iceberg_table *table, vb_error *error)
{
    const vb_metadata *before = vb_metadata_retain(table->metadata);
    vb_status status = table->catalog->functions->load(table, error);
    if (status == VB_OK && *before->uuid && strcmp(before->uuid, table->metadata->uuid) != 0) {
        vb_iceberg_table_advance(table, vb_metadata_retain(before));
        status = VB_FAIL(error, VB_NO_SUCH_TABLE,
                         "%s was dropped, and another table has its name: load it again",
                         table->name.full);
    }
    vb_metadata_release(before);
    return status;
}

vb_status vb_iceberg_table_refresh(vb_iceberg_table *table, vb_error *error)
{
    return table->catalog && !table->is_staged ? reload(table, error) : VB_OK;
}

/* The table that has the name may be this very one, if a reply was lost or a proxy sent the request
 * twice. Its files must then stay. */
static vb_status settle_entry(vb_iceberg_table *table, vb_status reported, vb_error *error)
{
    vb_error ignored;
    vb_status found = reload(table, &ignored);
    if (found == VB_OK)
        return VB_OK;
    return error->status = found == VB_NO_SUCH_TABLE ? reported : VB_COMMIT_UNKNOWN;
}

vb_status vb_iceberg_table_swap(vb_iceberg_table *table, const json_t *updates, vb_error *error)
{
    vb_io_batch files;
    vb_io_batch_init(&files, table->io);
    vb_status status = vb_iceberg_table_swap_with(table, updates, &files, error);
    vb_io_batch_discard(&files);
    return status;
}

vb_status vb_iceberg_table_swap_with(vb_iceberg_table *table, const json_t *updates,
                                     vb_io_batch *files, vb_error *error)
{
    if (!table->catalog)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s is read-only: register it in a catalog to write to it",
                       table->name.full);
    vb_status status = table->catalog->functions->commit(table, updates, files, error);
    if (table->is_staged && (status == VB_TABLE_EXISTS || status == VB_COMMIT_UNKNOWN))
        status = settle_entry(table, status, error);
    VB_TRY(status);
    table->is_staged = false;
    return VB_OK;
}

vb_status vb_iceberg_table_check_owner(const vb_iceberg_table *table, const vb_metadata *metadata,
                                       vb_error *error)
{
    bool enabled;
    VB_TRY(vb_properties_boolean(&enabled, &metadata->properties, "gc.enabled", true, error));
    if (!enabled)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the property gc.enabled is false: other tables may use its files");

    const vb_catalog_functions *functions = table->catalog->functions;
    bool is_borrowed = false;
    if (functions->is_borrowed && !vb_properties_get(&metadata->properties, "gc.enabled"))
        VB_TRY(functions->is_borrowed(&is_borrowed, table, metadata, error));
    if (is_borrowed)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s was registered from outside the warehouse, so another catalog may need "
                       "its files; if none does, set its property gc.enabled to true",
                       table->name.full);
    return VB_OK;
}

void vb_iceberg_table_advance(vb_iceberg_table *table, const vb_metadata *metadata)
{
    vb_metadata_release(table->metadata);
    table->metadata = metadata;
}

void vb_iceberg_table_close(vb_iceberg_table *table)
{
    if (!table)
        return;
    vb_iceberg_catalog *catalog = table->catalog;
    vb_metadata_release(table->metadata);
    vb_arena_release(&table->arena);
    free(table);
    vb_iceberg_catalog_release(catalog);
}
