#include <stdlib.h>

#include "api/handle.h"
#include "api/report.h"
#include "api/settings.h"

static vb_status open_parts(vb_catalog *catalog, vb_arena *arena, const vb_catalog_options *options,
                            vb_error *error)
{
    vb_properties properties = {0};
    VB_TRY(vb_settings_read(&properties, arena, options->properties, error));
    catalog->budget = vb_cache_budget_new(options->cache_bytes);
    VB_TRY_ALLOC(catalog->budget, error);
    return vb_iceberg_catalog_open(&catalog->iceberg, options->name, &properties, error);
}

vb_status vb_catalog_open(vb_catalog **out, const vb_catalog_options *options, vb_error *error)
{
    *out = NULL;
    vb_catalog *catalog = calloc(1, sizeof *catalog);
    VB_TRY_ALLOC(catalog, error);
    vb_arena arena = {0};
    vb_status status =
        open_parts(catalog, &arena, options ? options : &(vb_catalog_options){0}, error);
    vb_arena_release(&arena);
    if (status == VB_OK)
        *out = catalog;
    else
        vb_catalog_close(catalog);
    return status;
}

void vb_catalog_close(vb_catalog *catalog)
{
    if (!catalog)
        return;
    vb_iceberg_catalog_release(catalog->iceberg);
    vb_cache_budget_release(catalog->budget);
    free(catalog);
}

static json_t *report_tables(const vb_name_list *names)
{
    json_t *report = json_array();
    for (size_t i = 0; i < names->count; i++)
        report = vb_json_push(report, json_pack("{ss}", "table", names->items[i]));
    return report;
}

vb_status vb_catalog_list_tables(char **json, vb_catalog *catalog, const char *name_space,
                                 vb_error *error)
{
    *json = NULL;
    vb_arena arena = {0};
    vb_name_list names = {0};
    vb_status status = vb_iceberg_catalog_list(&names, &arena, catalog->iceberg, name_space, error);
    if (status == VB_OK)
        status = vb_report_deliver(json, report_tables(&names), error);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_catalog_load_table(vb_table **out, vb_catalog *catalog, const char *name,
                                vb_error *error)
{
    *out = NULL;
    vb_iceberg_table *iceberg = NULL;
    VB_TRY(vb_iceberg_table_load(&iceberg, catalog->iceberg, name, error));
    return vb_table_wrap(out, catalog, iceberg, error);
}
