/* Dropping a table. A purge finds the files first and deletes them last, so that a failure never
 * leaves a table in the catalog without them. */
#include "api/cleanup.h"
#include "api/report.h"
#include "iceberg/maintain/neighbours.h"
#include "iceberg/maintain/twins.h"

static vb_status check_twins(const vb_garbage *listed, const vb_iceberg_table *table,
                             vb_error *error)
{
    const char *file;
    VB_TRY(vb_cleanup_check_one_name(table, table->metadata, listed->run, error));
    VB_TRY(vb_twin_find_commit(&file, listed, table->metadata, INT64_MAX, error));
    if (file)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "%s is a version of it that this catalog has not seen; if no other catalog "
                       "has the table, first delete its orphans of any age, with force",
                       file);
    return VB_OK;
}

static vb_status find_files(vb_garbage *garbage, const vb_iceberg_table *table, vb_error *error)
{
    const vb_metadata *metadata = table->metadata;
    vb_other_table neighbour;
    vb_index_files index = {0};
    VB_TRY(vb_iceberg_table_check_owner(table, metadata, error));
    VB_TRY(vb_garbage_add_listed(garbage, metadata, error));
    VB_TRY(check_twins(garbage, table, error));
    VB_TRY(vb_other_table_find(&neighbour, garbage, table->catalog, metadata, error));
    /* In folders that another table uses, only what this one reaches is known to be its own. */
    if (neighbour.file)
        *garbage = (vb_garbage){.arena = garbage->arena, .io = garbage->io, .run = garbage->run};
    VB_TRY(vb_garbage_add_reached(garbage, metadata, error));
    VB_TRY(vb_index_files_list(&index, garbage->arena, garbage->io, metadata, error));
    for (size_t i = 0; i < index.count; i++)
        VB_TRY(vb_garbage_add(garbage, &index.items[i], error));
    if (neighbour.file)
        VB_TRY(vb_cleanup_visit_index(garbage, metadata, vb_garbage_spare, error));
    vb_garbage_settle(garbage);
    return VB_OK;
}

static vb_status drop(char **json, vb_arena *arena, vb_iceberg_table **table, vb_catalog *catalog,
                      const char *name, const vb_drop_options *options, vb_error *error)
{
    vb_garbage garbage = {.arena = arena, .run = &options->run};
    /* A table whose metadata is lost can still be dropped. */
    if (options->purge || options->dry_run)
        VB_TRY(vb_iceberg_table_load(table, catalog->iceberg, name, error));
    if (options->purge) {
        garbage.io = (*table)->io;
        VB_TRY_AT(find_files(&garbage, *table, error), error, "cannot purge %s", name);
        /* Fails if another table has taken the name meanwhile. */
        VB_TRY(vb_iceberg_table_refresh(*table, error));
    }
    if (!options->dry_run) {
        VB_TRY(vb_iceberg_catalog_drop(catalog->iceberg, name, error));
        VB_TRY_AT(vb_garbage_delete(&garbage, INT64_MAX, error), error,
                  "%s is dropped, but some of its files are left", name);
    }
    return vb_report_deliver(json,
                             json_pack("{ss sb so}", "table", name, "dry_run", options->dry_run,
                                       "files", vb_cleanup_report(&garbage)),
                             error);
}

vb_status vb_catalog_drop_table(char **json, vb_catalog *catalog, const char *name,
                                const vb_drop_options *options, vb_error *error)
{
    *json = NULL;
    vb_arena arena = {0};
    vb_iceberg_table *table = NULL;
    vb_status status =
        drop(json, &arena, &table, catalog, name, options ? options : &(vb_drop_options){0}, error);
    vb_arena_release(&arena);
    vb_iceberg_table_close(table);
    return status;
}
