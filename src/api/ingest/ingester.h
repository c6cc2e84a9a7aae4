/* One run of an ingest: a feed of messages, composed with a registry and a table. */
#ifndef VB_API_INGEST_INGESTER_H
#define VB_API_INGEST_INGESTER_H

#include "api/handle.h"
#include "ingest/kafka/feed.h"
#include "ingest/kafka/rows.h"

typedef struct vb_ingester {
    vb_catalog *catalog;
    vb_registry *registry;
    const char *name;
    const vb_ingest_options *options;
    vb_table *table;        /* NULL until it exists */
    vb_table *dead_letters; /* NULL until it is needed */
    vb_feed feed;
    vb_ingest_result result;
    int32_t announced_schema_id; /* the table's, when it last became a consumer; else -1 */
} vb_ingester;

/* NULL if there is no table. Only this thread moves the handle, so it holds until the next write.
 */
static inline const vb_metadata *vb_ingester_metadata(const vb_ingester *self)
{
    return self->table ? self->table->metadata : NULL;
}

/* ---- table.c ---- */

/* Loads a table, or creates it with `columns`, as another process may be doing too. */
vb_status vb_ingester_ensure_table(vb_table **out, vb_catalog *catalog, const char *name,
                                   const vb_field *columns, vb_create_options options,
                                   vb_error *error);

/* Moves to the table's latest version, if it exists by now. */
vb_status vb_ingester_refresh(vb_ingester *self, vb_error *error);

/* Creates the table, if there is none and a group allows it, and evolves it until it takes them.
 * Each group of values is left with its fields or a refusal. */
vb_status vb_ingester_fit(vb_ingester *self, vb_arena *arena, vb_event_groups *groups,
                          vb_error *error);

/* Registers the table as a consumer of its subjects, if its columns have changed. A failure is
 * logged, and tried again at the next call if the registry was out of reach. */
void vb_ingester_announce(vb_ingester *self);

/* ---- round.c ---- */

/* Commits the pending messages, or fails with nothing of them in the table. */
vb_status vb_ingester_commit(vb_ingester *self, vb_error *error);

/* ---- dead_letters.c ---- */

/* Commits the faults to the dead-letter table. Doing so again changes nothing. */
vb_status vb_ingester_bury(vb_ingester *self, vb_arena *arena, const vb_event_rows *rows,
                           vb_error *error);

#endif
