/* Catalogs name tables. A catalog may be used by several threads at once. */
#ifndef VECBERG_CATALOG_H
#define VECBERG_CATALOG_H

#include <vecberg/arrow.h>
#include <vecberg/common.h>
#include <vecberg/run.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct vb_catalog vb_catalog;
typedef struct vb_table vb_table;

typedef struct vb_catalog_options {
    const char *name;    /* NULL: the default catalog */
    vb_pairs properties; /* PyIceberg's keys, such as `warehouse` and `uri` */
    /* The memory in which the catalog's tables keep indexes and decoded pages between searches.
     * 0: a quarter of the machine's. */
    uint64_t cache_bytes;
} vb_catalog_options;

/* Finds the catalog as PyIceberg does: in `properties`, then in PYICEBERG_CATALOG__* and
 * `.pyiceberg.yaml`. Nothing is created until a table is. `options` may be NULL. */
VB_API vb_status vb_catalog_open(vb_catalog **out, const vb_catalog_options *options,
                                 vb_error *error);

/* Its tables stay usable until they are closed themselves. Accepts NULL. */
VB_API void vb_catalog_close(vb_catalog *catalog);

/* A JSON array of {"table": "namespace.name"}, sorted; free it with vb_free. `name_space` may be
 * NULL for all. */
VB_API vb_status vb_catalog_list_tables(char **json, vb_catalog *catalog, const char *name_space,
                                        vb_error *error);

/* Close the table with vb_table_close. */
VB_API vb_status vb_catalog_load_table(vb_table **out, vb_catalog *catalog, const char *name,
                                       vb_error *error);

/* Enters an existing table in the catalog, as `name`. `metadata_location` is its current metadata
 * file, or its folder if that has a `metadata/version-hint.text`. */
VB_API vb_status vb_catalog_register_table(vb_table **out, vb_catalog *catalog, const char *name,
                                           const char *metadata_location, vb_error *error);

/* Opens such a table read-only, without entering it. The catalog only lends its settings. */
VB_API vb_status vb_catalog_open_metadata(vb_table **out, vb_catalog *catalog,
                                          const char *metadata_location, vb_error *error);

typedef struct vb_vector_column {
    const char *name;
    int32_t dimension; /* 0: that of a fixed-size list, or of the first vector in `rows` */
} vb_vector_column;

typedef struct vb_create_options {
    const struct ArrowSchema *schema; /* borrowed; NULL: that of `rows` */
    /* The first rows, or NULL. Taken, also on failure. If they are refused, no table is left. */
    struct ArrowArrayStream *rows;
    const vb_vector_column *vectors; /* these become list<float> */
    size_t vector_count;
    vb_names key;          /* the columns that identify a row; they become required */
    vb_names partition_by; /* `tenant`, `day(ts)`, `bucket(16, id)`, `truncate(3, sku)` */
    vb_pairs types;        /* a column and the Iceberg type that it should have instead */
    vb_pairs properties;
    vb_run run;
} vb_create_options;

/* Creates `namespace.table`, and the namespace if it is new. */
VB_API vb_status vb_catalog_create_table(vb_table **out, vb_catalog *catalog, const char *name,
                                         const vb_create_options *options, vb_error *error);

#ifdef __cplusplus
}
#endif

#endif
