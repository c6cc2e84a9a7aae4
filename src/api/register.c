/* Tables that are known by their metadata file. */
#include "api/handle.h"
#include "iceberg/catalog/locate.h"

static void release_catalog(void *catalog)
{
    vb_iceberg_catalog_release(catalog);
}

static vb_status open_file(vb_iceberg_table **out, vb_iceberg_catalog *catalog, const char *file,
                           vb_error *error)
{
    VB_TRY(vb_iceberg_table_open_file(out, catalog->io, file, error));
    /* The catalog owns the store that the table reads through. */
    catalog->references++;
    if (vb_arena_defer(&(*out)->arena, release_catalog, catalog))
        return VB_OK;
    vb_iceberg_table_close(*out);
    return VB_FAIL_MEMORY(error);
}

/* Read-only, unless it is given a `name`. */
static vb_status open_located(vb_table **out, vb_catalog *catalog, const char *name,
                              const char *location, vb_error *error)
{
    vb_arena arena = {0};
    const char *file = NULL;
    vb_iceberg_table *table = NULL;
    vb_status status = vb_locate_metadata(&file, &arena, catalog->iceberg->io, location, error);
    if (status == VB_OK)
        status = name ? vb_iceberg_table_register(&table, catalog->iceberg, name, file, error)
                      : open_file(&table, catalog->iceberg, file, error);
    vb_arena_release(&arena);
    VB_TRY(status);
    return vb_table_wrap(out, catalog, table, error);
}

vb_status vb_catalog_register_table(vb_table **out, vb_catalog *catalog, const char *name,
                                    const char *metadata_location, vb_error *error)
{
    *out = NULL;
    return open_located(out, catalog, name ? name : "", metadata_location, error);
}

vb_status vb_catalog_open_metadata(vb_table **out, vb_catalog *catalog,
                                   const char *metadata_location, vb_error *error)
{
    *out = NULL;
    return open_located(out, catalog, NULL, metadata_location, error);
}
