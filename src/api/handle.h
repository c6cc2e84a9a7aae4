/* What the public handles hold. */
#ifndef VB_API_HANDLE_H
#define VB_API_HANDLE_H

#include <pthread.h>

#include <vecberg/vecberg.h>

#include "iceberg/catalog/catalog.h"
#include "iceberg/scan/plan.h"
#include "iceberg/write/bases.h"
#include "vector/searcher.h"

struct vb_catalog {
    vb_iceberg_catalog *iceberg;
    vb_cache_budget *budget;
};

struct vb_table {
    pthread_mutex_t writing;   /* writes and refreshes take turns */
    vb_iceberg_table *iceberg; /* under `writing`, but for its name and `io`, which do not change */
    pthread_mutex_t reading;   /* held only to exchange or retain the next two */
    const vb_metadata *metadata; /* the version that reads see */
    const vb_plan *latest_plan;  /* or NULL; its manifests need not be read again */
    vb_searcher *searcher;
    vb_bases *bases;
    atomic_size_t references; /* the user's, and one for each open stream */
    /* A restricted handle has only these and `references`; see access.h. */
    vb_table *whole;
    const struct vb_access *access;
};

static inline vb_table *vb_table_whole(vb_table *table)
{
    return table->whole ? table->whole : table;
}

/* VB_DENIED if the handle is restricted. */
vb_status vb_table_check_whole(const vb_table *table, vb_error *error);

/* Takes `iceberg`, unless memory has run out: then it is NULL. */
vb_table *vb_table_new(vb_catalog *catalog, vb_iceberg_table *iceberg);

/* Takes `iceberg`, also on failure. */
vb_status vb_table_wrap(vb_table **out, vb_catalog *catalog, vb_iceberg_table *iceberg,
                        vb_error *error);

/* Keeps the table, and so its `io`, alive until `arena` is released. False if memory has run out.
 */
bool vb_table_hold(vb_arena *arena, vb_table *table);

/* Every write or refresh lies between these two. Ending it shows reads the table's new version. */
void vb_table_begin_write(vb_table *table);
void vb_table_end_write(vb_table *table);

vb_status vb_choose_snapshot(vb_snapshot_choice *out, const vb_read_at *at, vb_error *error);

/* The state that a read works on. */
typedef struct vb_table_state {
    const vb_metadata *metadata; /* retained: the caller releases it */
    const vb_snapshot *snapshot; /* NULL for an empty table */
    const vb_schema *schema;
    bool is_draft; /* it may never be committed, so nothing is cached for it */
} vb_table_state;

/* `at` may be NULL. Allocates nothing, as it is on the path of every search. */
vb_status vb_table_pin(vb_table_state *out, vb_table *table, const vb_read_at *at, vb_error *error);

/* As vb_table_pin, but `arena` releases the metadata. */
vb_status vb_table_pin_in(vb_table_state *out, vb_arena *arena, vb_table *table,
                          const vb_read_at *at, vb_error *error);

/* The plan of all files of `state`, for the caller to release. */
vb_status vb_table_plan(const vb_plan **out, vb_table *table, const vb_table_state *state,
                        const vb_run *run, vb_error *error);

/* The same, but files that cannot match `filter` may be left out, and their manifests unread. */
vb_status vb_table_plan_for(const vb_plan **out, vb_table *table, const vb_table_state *state,
                            const vb_expr *filter, const vb_run *run, vb_error *error);

/* As vb_table_plan, but `arena` releases it. */
vb_status vb_table_plan_in(const vb_plan **out, vb_arena *arena, vb_table *table,
                           const vb_table_state *state, const vb_run *run, vb_error *error);

/* The same for a read at `at`, which may be NULL. */
vb_status vb_table_plan_at(const vb_plan **out, vb_arena *arena, vb_table *table,
                           const vb_read_at *at, const vb_run *run, vb_error *error);

/* Within a write: refreshes the table, and plans the head of `branch`, or of main if that is NULL.
 * `arena` releases the plan. */
vb_status vb_table_plan_latest(const vb_plan **out, vb_arena *arena, vb_table *table,
                               const char *branch, const vb_run *run, vb_error *error);

#endif
