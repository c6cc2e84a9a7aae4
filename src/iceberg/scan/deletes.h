/* The delete files of a plan: delete_index.c finds those that may apply to each data file, and
 * deletes.c reads each of them when it is first needed, once. */
#ifndef VB_ICEBERG_SCAN_DELETES_H
#define VB_ICEBERG_SCAN_DELETES_H

#include <pthread.h>

#include "base/map.h"
#include "expr/keys.h"
#include "iceberg/scan/plan.h"

/* The columns of a position delete file. */
enum {
    VB_DELETED_PATH_ID = INT32_MAX - 101,
    VB_DELETED_POSITION_ID = INT32_MAX - 102,
};

/* Guards what is loaded on demand. Once it is loaded, that does not change. */
typedef struct vb_lazy {
    pthread_mutex_t lock;
    bool is_loaded;
    vb_arena arena;
} vb_lazy;

/* The equality deletes of one partition that have the same columns. They share one set of keys,
 * marked with sequence numbers, so that a row takes one look-up however many files there are. */
typedef struct vb_equality_group {
    const int32_t *ids;
    size_t id_count;
    vb_field projection; /* may have columns that have been dropped since */
    VB_LIST(struct vb_indexed_delete *) members;
    vb_lazy lazy;
    vb_key_set *keys;
} vb_equality_group;

typedef struct vb_indexed_delete {
    vb_delete_file file;
    bool is_used;             /* by some file of the plan */
    vb_bounds *bounds;        /* while planning: of its paths, or of each equality column */
    vb_equality_group *group; /* NULL for position deletes */
    vb_lazy lazy;
    vb_bytes vector;
    vb_map positions; /* by path */
} vb_indexed_delete;

/* Gives the plan's `files` their deletes. `deletes` live in `arena`, as does all that is added. */
vb_status vb_deletes_assign(vb_planned_file *files, vb_arena *arena, const vb_plan *plan,
                            vb_indexed_delete *deletes, size_t delete_count, vb_error *error);

/* Released with `arena`. False if memory has run out. */
bool vb_lazy_start(vb_lazy *lazy, vb_arena *arena);

/* Loads the group's keys if no one has. */
vb_status vb_equality_group_load(vb_equality_group *group, const vb_plan *plan, vb_error *error);

#endif
