/* Turns a change into a snapshot: write and sync the files, then swap the catalog's pointer if it
 * has not moved. On losing, reload, check, rebuild the small files and try again. */
#ifndef VB_ICEBERG_COMMIT_COMMIT_H
#define VB_ICEBERG_COMMIT_COMMIT_H

#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/edit.h"
#include "iceberg/commit/idempotency.h"
#include "iceberg/scan/plan.h"
#include "iceberg/write/data_writer.h"

typedef struct vb_change vb_change;

/* One try at a commit, as its participants see it. */
typedef struct vb_attempt {
    vb_arena *arena; /* lasts for this attempt */
    vb_io *io;
    const vb_metadata *metadata; /* what the commit builds on */
    const vb_snapshot *parent;   /* the head of the branch, or NULL */
    int64_t sequence_number;
    vb_change *change;
    vb_properties summary;    /* participants add to the snapshot's summary, in `arena` */
    vb_properties properties; /* and to the changes of the table's properties */
    /* Set by a participant that needs a snapshot even if no file is added or removed. */
    bool needs_snapshot;
} vb_attempt;

/* Something that takes part in a commit. They are called in order, and each function is optional.
 */
typedef struct vb_participant {
    /* Before each attempt. It may refuse the commit, or bring the change's files up to date. */
    vb_status (*prepare)(void *context, vb_attempt *attempt, vb_error *error);
    /* The latest attempt has surely not landed: remove what `prepare` wrote for it. */
    void (*abort)(void *context);
    void *context;
} vb_participant;

/* Start from vb_change_begin. Everything is borrowed. */
struct vb_change {
    int64_t snapshot_id; /* chosen at the start and kept across retries */
    int64_t started_ms;
    const char *branch;      /* NULL: main */
    const vb_schema *schema; /* that the added data files were written in */
    vb_data_files added;     /* data files and delete files */
    vb_data_files removed;   /* live files of the parent, of either kind */
    /* The rows stay the same, as in a compaction or a change of the index alone. Otherwise the
     * operation follows from what is added and removed. */
    bool is_replace;
    int64_t data_sequence_number; /* for the added data files; VB_ABSENT: the commit's own */
    vb_properties summary;
    vb_idempotency idempotency; /* checked on each attempt, before the participants */
    /* Optional: changes the metadata in the same commit. Each attempt builds on its result. */
    vb_edit_fn edit;
    void *edit_context;
    const vb_participant *participants;
    size_t participant_count;
    const vb_run *run;
};

vb_status vb_change_begin(vb_change *out, const vb_metadata *metadata, vb_error *error);

typedef struct vb_commit_outcome {
    int64_t snapshot_id; /* VB_NO_SNAPSHOT if there was nothing to commit */
    int64_t parent_id;
    int64_t retries;
    /* The idempotency key was used before, by `snapshot_id`. Nothing has been committed, so the
     * caller removes its files. */
    bool is_repeat;
} vb_commit_outcome;

/* Commits `change` on top of the branch's newest snapshot, and moves `table` to the result. If the
 * change is empty and no participant needs a snapshot, only the properties are committed, if any.
 * After any failure but VB_COMMIT_UNKNOWN nothing has changed, and the caller removes its files. */
vb_status vb_commit(vb_commit_outcome *out, vb_iceberg_table *table, vb_change *change,
                    vb_error *error);

/* Summary keys that start with this are copied into each later snapshot of their branch, until a
 * commit gives them another value, or NULL. */
#define VB_CARRIED_PREFIX "vecberg.carried."

/* The summary that holds the carried keys for `snapshot`, which may be NULL. Other engines drop
 * them, so it is that of the nearest ancestor that Vecberg wrote; NULL if none is retained. */
const vb_properties *vb_carried_summary(const vb_metadata *metadata, const vb_snapshot *snapshot);

#endif
