#include "iceberg/write/bases.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "base/map.h"
#include "base/shared.h"
#include "expr/filter_key.h"

/* Held by its stream, by the record while it is listed there, and by the writes that check it. */
typedef struct scan_record {
    vb_shared shared;
    const char *branch;
    vb_bytes filter_key; /* empty if there is no filter */
    vb_field schema;     /* that the filter is bound to */
    vb_field_ids filter_ids;
    bool is_by_key; /* the filter reads only the table's key */

    /* The rest is under the lock. */
    vb_base base;
    bool is_listed;
    TAILQ_ENTRY(scan_record) link;
} scan_record;

struct vb_bases {
    pthread_mutex_t lock;
    TAILQ_HEAD(scan_list, scan_record) scans; /* latest first */
    size_t scan_count;
    vb_map commits; /* from a snapshot's id to its parent's */
    vb_arena commit_arena;
};

static bool is_of_branch(const scan_record *scan, const char *branch)
{
    return strcmp(scan->branch, vb_branch_or_main(branch)) == 0;
}

static void unlist(vb_bases *bases, scan_record *scan)
{
    TAILQ_REMOVE(&bases->scans, scan, link);
    bases->scan_count--;
    scan->is_listed = false;
    vb_shared_release(scan);
}

vb_bases *vb_bases_new(void)
{
    vb_bases *bases = malloc(sizeof *bases);
    if (bases)
        *bases =
            (vb_bases){PTHREAD_MUTEX_INITIALIZER, .scans = TAILQ_HEAD_INITIALIZER(bases->scans)};
    return bases;
}

void vb_bases_release(vb_bases *bases)
{
    if (!bases)
        return;
    for (scan_record *scan = TAILQ_FIRST(&bases->scans), *older; scan; scan = older) {
        older = TAILQ_NEXT(scan, link);
        vb_shared_release(scan);
    }
    vb_arena_release(&bases->commit_arena);
    pthread_mutex_destroy(&bases->lock);
    free(bases);
}

/* Whether the scan has read every row that a filter with that key matches. */
static bool covers(const scan_record *scan, vb_bytes key)
{
    return scan->base.extent == VB_READ_ALL &&
           (scan->filter_key.size == 0 || vb_bytes_equal(scan->filter_key, key));
}

/* A filter on other columns than the key may have lost rows since it was last used, and the earlier
 * scan stays their base. */
static bool supersedes(const scan_record *latest, const scan_record *scan)
{
    if (!is_of_branch(scan, latest->branch))
        return false;
    return latest->filter_key.size == 0 ||
           (scan->base.extent != VB_READ_UNKNOWN && covers(latest, scan->filter_key) &&
            (latest->is_by_key || latest->base.read_at == scan->base.read_at));
}

static void forget_superseded(vb_bases *bases, const scan_record *latest)
{
    for (scan_record *scan = TAILQ_NEXT(latest, link), *older; scan; scan = older) {
        older = TAILQ_NEXT(scan, link);
        if (supersedes(latest, scan))
            unlist(bases, scan);
    }
}

/* The oldest scan of a branch comes to stand for the next one too, as a scan of unknown rows. That
 * may refuse a write that was safe, but never lets one through that was not. */
static void merge_oldest(vb_bases *bases)
{
    scan_record *oldest = TAILQ_LAST(&bases->scans, scan_list);
    for (; oldest; oldest = TAILQ_PREV(oldest, scan_list, link)) {
        scan_record *next = TAILQ_PREV(oldest, scan_list, link);
        while (next && !is_of_branch(next, oldest->branch))
            next = TAILQ_PREV(next, scan_list, link);
        if (next) {
            oldest->base.extent = VB_READ_UNKNOWN;
            unlist(bases, next);
            return;
        }
    }
}

static void note_rows(vb_bases *bases, scan_record *scan, int64_t row_count, bool is_all)
{
    pthread_mutex_lock(&bases->lock);
    if (scan->is_listed) {
        TAILQ_REMOVE(&bases->scans, scan, link);
    } else {
        vb_shared_retain(scan);
        scan->is_listed = true;
        bases->scan_count++;
    }
    TAILQ_INSERT_HEAD(&bases->scans, scan, link);
    scan->base.row_count = row_count;
    if (is_all && scan->base.extent == VB_READ_FIRST) {
        scan->base.extent = VB_READ_ALL;
        forget_superseded(bases, scan);
    }
    if (bases->scan_count > VB_MAX_REMEMBERED_SCANS)
        merge_oldest(bases);
    pthread_mutex_unlock(&bases->lock);
}

typedef struct watched_stream {
    vb_stream stream;
    vb_stream *source;
    vb_bases *bases;
    scan_record *record;
    int64_t row_count;
    int64_t limit;
} watched_stream;

static vb_status next_watched(vb_batch **out, vb_stream *stream, vb_error *error)
{
    watched_stream *self = (watched_stream *)stream;
    VB_TRY(self->source->next(out, self->source, error));
    if (*out)
        self->row_count += (int64_t)(*out)->rows.length;
    const bool is_all = !*out && self->row_count < self->limit;
    if (*out || is_all)
        note_rows(self->bases, self->record, self->row_count, is_all);
    return VB_OK;
}

static void close_watched(vb_stream *stream)
{
    watched_stream *self = (watched_stream *)stream;
    vb_shared_release(self->record);
    vb_stream_close(self->source);
    free(self);
}

static vb_status start_record(watched_stream *self, const vb_scan_note *note, vb_error *error)
{
    scan_record *scan = self->record = VB_NEW_SHARED(scan_record);
    VB_TRY_ALLOC(scan, error);
    vb_arena *arena = &scan->shared.arena;
    scan->base =
        (vb_base){note->snapshot_id, .extent = VB_READ_FIRST, .read_at = note->snapshot_id};
    scan->branch = vb_arena_strdup(arena, vb_branch_or_main(note->branch));
    VB_TRY_ALLOC(scan->branch, error);
    if (!note->filter || !note->filter->text)
        return VB_OK;
    /* Bound to a copy of the schema, so as not to keep a whole version of the metadata alive. */
    VB_TRY(vb_field_copy(&scan->schema, arena, &note->schema->root, error));
    VB_TRY(vb_expr_compile(&scan->base.filter, arena, note->filter, &scan->schema, error));
    VB_TRY(vb_expr_add_field_ids(&scan->filter_ids, arena, scan->base.filter, error));
    scan->is_by_key = vb_field_ids_within(&scan->filter_ids, note->schema->identifier_ids,
                                          note->schema->identifier_count);
    return vb_filter_key(&scan->filter_key, arena, note->filter, error);
}

vb_status vb_bases_watch(vb_stream **out, vb_bases *bases, vb_stream *scan,
                         const vb_scan_note *note, vb_error *error)
{
    watched_stream *self = malloc(sizeof *self);
    if (!self) {
        vb_stream_close(scan);
        return VB_FAIL_MEMORY(error);
    }
    *self = (watched_stream){.stream = {scan->schema, next_watched, close_watched, NULL},
                             .source = scan,
                             .bases = bases,
                             .limit = note->limit};
    return vb_stream_deliver(out, &self->stream, start_record(self, note, error));
}

void vb_bases_note_commit(vb_bases *bases, const char *branch, int64_t parent_id,
                          int64_t snapshot_id)
{
    pthread_mutex_lock(&bases->lock);
    for (scan_record *scan = TAILQ_FIRST(&bases->scans); scan; scan = TAILQ_NEXT(scan, link)) {
        if (scan->base.snapshot_id == parent_id && is_of_branch(scan, branch))
            scan->base.snapshot_id = snapshot_id;
    }
    if (bases->commits.entries.count == VB_MAX_REMEMBERED_COMMITS) {
        vb_arena_release(&bases->commit_arena);
        bases->commits = (vb_map){0};
    }
    vb_map_entry *entry = vb_map_entry_for(&bases->commits, &bases->commit_arena,
                                           vb_bytes_of(&snapshot_id, sizeof snapshot_id));
    if (entry)
        entry->number = parent_id;
    pthread_mutex_unlock(&bases->lock);
}

bool vb_bases_own_commit(int64_t *parent_id, vb_bases *bases, int64_t snapshot_id)
{
    pthread_mutex_lock(&bases->lock);
    const vb_map_entry *entry =
        vb_map_find(&bases->commits, vb_bytes_of(&snapshot_id, sizeof snapshot_id));
    if (entry)
        *parent_id = entry->number;
    pthread_mutex_unlock(&bases->lock);
    return entry != NULL;
}

static bool filter_fits(const scan_record *scan, const vb_field *schema)
{
    for (size_t i = 0; i < scan->filter_ids.count; i++) {
        const int32_t id = scan->filter_ids.items[i];
        const vb_field *then = vb_field_by_id(&scan->schema, id);
        const vb_field *now = vb_field_by_id(schema, id);
        if (!then || !now || !vb_field_same_type(then, now))
            return false;
    }
    return true;
}

static vb_status list_scans(vb_base_list *out, vb_arena *arena, vb_bases *bases, const char *branch,
                            const vb_field *schema, vb_bytes key, vb_error *error)
{
    for (scan_record *scan = TAILQ_FIRST(&bases->scans); scan; scan = TAILQ_NEXT(scan, link)) {
        if (!is_of_branch(scan, branch))
            continue;
        vb_base base = scan->base;
        if (!filter_fits(scan, schema))
            base.extent = VB_READ_UNKNOWN;
        VB_TRY_ALLOC(vb_shared_give(arena, vb_shared_retain(scan)) && VB_PUSH(arena, out, base),
                     error);
        if (base.extent == VB_READ_ALL && covers(scan, key))
            break;
    }
    return VB_OK;
}

vb_status vb_bases_list(vb_base_list *out, vb_arena *arena, vb_bases *bases, const char *branch,
                        const vb_field *schema, const vb_filter *filter, vb_error *error)
{
    vb_bytes key;
    VB_TRY(vb_filter_key(&key, arena, filter, error));
    pthread_mutex_lock(&bases->lock);
    const vb_status status = list_scans(out, arena, bases, branch, schema, key, error);
    pthread_mutex_unlock(&bases->lock);
    return status;
}
