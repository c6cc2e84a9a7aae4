/* Catalogs, which map a table's name to its current metadata. Names are `namespace.table`; a
 * namespace may itself hold dots. A catalog may be used by several threads, and after a fork. */
#ifndef VB_ICEBERG_CATALOG_CATALOG_H
#define VB_ICEBERG_CATALOG_CATALOG_H

#include <stdatomic.h>

#include "base/run.h"
#include "iceberg/spec/update.h"
#include "io/batch.h"

typedef struct vb_iceberg_catalog vb_iceberg_catalog;

typedef struct vb_table_identifier {
    const char *full;
    const char *space; /* the namespace */
    const char *table;
} vb_table_identifier;

/* A loaded table, for one thread at a time. Refreshes and commits replace `metadata`, so a reader
 * retains the version that it works on. */
typedef struct vb_iceberg_table {
    vb_table_identifier name;
    const vb_metadata *metadata;
    vb_io *io;
    vb_iceberg_catalog *catalog; /* retained; NULL for a table opened from its metadata file */
    bool is_staged;              /* not in the catalog until its first swap */
    const char *token;           /* that a REST catalog gave for this table, or NULL */
    /* Optional: hears of each snapshot that is committed through this table. */
    void (*committed)(void *context, const char *branch, int64_t parent_id, int64_t snapshot_id);
    void *committed_context;
    vb_arena arena;
} vb_iceberg_table;

typedef VB_LIST(const char *) vb_name_list;

/* What a kind of catalog implements. Each that takes a table sets its `metadata`, and may set its
 * `io`. */
typedef struct vb_catalog_functions {
    vb_status (*create)(vb_iceberg_table *table, const vb_table_definition *definition,
                        vb_error *error);
    /* As `create`; but if it can, it sets `is_staged` and leaves the entry to `commit`. */
    vb_status (*stage)(vb_iceberg_table *table, const vb_table_definition *definition,
                       vb_error *error);
    vb_status (*adopt)(vb_iceberg_table *table, const char *metadata_file, vb_error *error);
    /* Any `metadata` that the table has is an earlier version, to be kept if it is still current.
     */
    vb_status (*load)(vb_iceberg_table *table, vb_error *error);
    /* Syncs `files`, to which it may add, before anything can name them. */
    vb_status (*commit)(vb_iceberg_table *table, const json_t *updates, vb_io_batch *files,
                        vb_error *error);
    /* At least the tables in `space`, or all if that is NULL. */
    vb_status (*list)(vb_name_list *out, vb_arena *arena, vb_iceberg_catalog *catalog,
                      const char *space, vb_error *error);
    /* The name and the metadata file of each other table that may use the files of `table`. */
    vb_status (*list_others)(vb_pair_list *out, vb_arena *arena, const vb_iceberg_table *table,
                             const vb_run *run, vb_error *error);
    /* Optional: whether the table was registered from a place that another catalog may keep. */
    vb_status (*is_borrowed)(bool *out, const vb_iceberg_table *table, const vb_metadata *metadata,
                             vb_error *error);
    vb_status (*drop)(vb_iceberg_catalog *catalog, const vb_table_identifier *name,
                      vb_error *error);
    bool lists_slowly; /* each namespace takes a request */
} vb_catalog_functions;

/* So that every kind of catalog fails in the same words. */
vb_status vb_fail_no_such_table(const vb_table_identifier *name, vb_error *error);
vb_status vb_fail_table_exists(const vb_table_identifier *name, vb_error *error);

struct vb_iceberg_catalog {
    const vb_catalog_functions *functions;
    void *state; /* of its kind; in `arena` */
    const char *name;
    vb_properties properties;
    vb_io *io; /* given to tables as they are loaded; a test may put its own here */
    vb_arena arena;
    atomic_size_t references;
};

/* Configures the catalog `name`, or the default one if that is NULL, from `.pyiceberg.yaml`, the
 * environment and `properties`, which may be NULL; later ones win. Creates nothing. */
vb_status vb_iceberg_catalog_open(vb_iceberg_catalog **out, const char *name,
                                  const vb_properties *properties, vb_error *error);

/* Accepts NULL. The catalog lasts until its tables are closed too. */
void vb_iceberg_catalog_release(vb_iceberg_catalog *catalog);

/* The full names of the tables in `space`, or of all if that is NULL, in order. */
vb_status vb_iceberg_catalog_list(vb_name_list *out, vb_arena *arena, vb_iceberg_catalog *catalog,
                                  const char *space, vb_error *error);

/* Forgets a table, and deletes no file. */
vb_status vb_iceberg_catalog_drop(vb_iceberg_catalog *catalog, const char *name, vb_error *error);

/* Makes the warehouse and the namespace too, if they are missing. */
vb_status vb_iceberg_table_create(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                  const char *name, const vb_table_definition *definition,
                                  vb_error *error);

/* The same, but if the catalog can stage tables, nobody sees this one yet: the first swap enters
 * it, or fails with VB_TABLE_EXISTS. */
vb_status vb_iceberg_table_stage(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                 const char *name, const vb_table_definition *definition,
                                 vb_error *error);

/* Enters an existing table in the catalog. */
vb_status vb_iceberg_table_register(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                    const char *name, const char *metadata_file, vb_error *error);

/* The error for a missing table suggests the nearest name. */
vb_status vb_iceberg_table_load(vb_iceberg_table **out, vb_iceberg_catalog *catalog,
                                const char *name, vb_error *error);

/* A read-only table, with no catalog. */
vb_status vb_iceberg_table_open_file(vb_iceberg_table **out, vb_io *io, const char *metadata_file,
                                     vb_error *error);

/* Moves to the current version: one look-up if nothing has changed. It is VB_NO_SUCH_TABLE if the
 * table was dropped, even if another now has its name. */
vb_status vb_iceberg_table_refresh(vb_iceberg_table *table, vb_error *error);

/* Tries once to apply `updates` to the version that the table is at, and moves it to the result.
 * VB_COMMIT_FAILED means that another writer came first. After any failure but VB_COMMIT_UNKNOWN,
 * nothing has changed. */
vb_status vb_iceberg_table_swap(vb_iceberg_table *table, const json_t *updates, vb_error *error);

/* The same for updates that name `files`, which are synced first. */
vb_status vb_iceberg_table_swap_with(vb_iceberg_table *table, const json_t *updates,
                                     vb_io_batch *files, vb_error *error);

/* Refuses to delete files of a table that others may use: its `gc.enabled` is false, or is not set
 * and the table is borrowed. Uses only what never changes in `table`. */
vb_status vb_iceberg_table_check_owner(const vb_iceberg_table *table, const vb_metadata *metadata,
                                       vb_error *error);

/* Takes one reference to `metadata`, and releases the table's earlier version. */
void vb_iceberg_table_advance(vb_iceberg_table *table, const vb_metadata *metadata);

/* Accepts NULL. */
void vb_iceberg_table_close(vb_iceberg_table *table);

#endif
