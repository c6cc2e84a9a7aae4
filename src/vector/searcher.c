#include "vector/searcher.h"

#include <stdlib.h>

enum {
    LARGEST_IDLE_ARENA = 1 << 20,
};

struct vb_searcher {
    vb_arena arena;
    vb_cache_budget *budget;
    vb_cache_holder views;
    pthread_mutex_t lock; /* of `idle` */
    vb_workspace *idle;
};

vb_searcher *vb_searcher_new(vb_cache_budget *budget)
{
    vb_searcher *searcher = malloc(sizeof *searcher);
    if (!searcher)
        return NULL;
    *searcher =
        (vb_searcher){.budget = vb_cache_budget_retain(budget), .lock = PTHREAD_MUTEX_INITIALIZER};
    searcher->views.objects = vb_recent_new(&searcher->arena, 0);
    if (!searcher->views.objects) {
        vb_searcher_release(searcher);
        return NULL;
    }
    vb_cache_budget_join(budget, &searcher->views);
    return searcher;
}

void vb_searcher_release(vb_searcher *searcher)
{
    if (!searcher)
        return;
    for (vb_workspace *workspace = searcher->idle, *next; workspace; workspace = next) {
        next = workspace->next;
        vb_arena_release(&workspace->call);
        vb_arena_release(&workspace->query);
        vb_arena_release(&workspace->scratch_arena);
        free(workspace);
    }
    if (searcher->views.objects)
        vb_cache_budget_leave(searcher->budget, &searcher->views);
    vb_arena_release(&searcher->arena);
    vb_cache_budget_release(searcher->budget);
    pthread_mutex_destroy(&searcher->lock);
    free(searcher);
}

/* A view that met a failing store is kept for what it did read, but is not used as it is. */
static bool answers(const void *item, const void *key)
{
    const vb_view *view = item;
    return vb_view_key_equal(&view->key, key) && !view->survey.is_provisional;
}

const vb_view *vb_searcher_find(vb_searcher *searcher, const vb_view_key *key)
{
    vb_cache_budget_renew(searcher->budget);
    return vb_recent_find(searcher->views.objects, answers, key);
}

/* The new view has taken over all that is still of use from an earlier one of the present, or of
 * the same snapshot; and to keep that would hold on to files that are gone. */
static bool is_outdated(const void *item, const void *by)
{
    const vb_view_key *old = &((const vb_view *)item)->key;
    vb_view_key latest = ((const vb_view *)by)->key;
    bool both_are_present =
        old->snapshot == old->metadata->current && latest.snapshot == latest.metadata->current;
    if (!both_are_present && old->snapshot != latest.snapshot)
        return false;
    latest.metadata = old->metadata;
    latest.snapshot = old->snapshot;
    latest.schema = old->schema;
    return vb_view_key_equal(old, &latest);
}

vb_status vb_searcher_open(const vb_view **out, vb_searcher *searcher, const vb_view_key *key,
                           const vb_plan *plan, vb_error *error)
{
    const void *items[VB_RECENT_COUNT];
    const vb_view *earlier[VB_RECENT_COUNT];
    size_t count = vb_recent_list(items, searcher->views.objects);
    for (size_t i = 0; i < count; i++)
        earlier[i] = items[i];
    vb_status status = vb_view_open(out, key, plan, searcher->budget, earlier, count, error);
    if (status == VB_OK)
        vb_recent_add(searcher->views.objects, *out, is_outdated);
    for (size_t i = 0; i < count; i++)
        vb_shared_release(earlier[i]);
    return status;
}

vb_workspace *vb_workspace_take(vb_searcher *searcher)
{
    pthread_mutex_lock(&searcher->lock);
    vb_workspace *workspace = searcher->idle;
    if (workspace)
        searcher->idle = workspace->next;
    pthread_mutex_unlock(&searcher->lock);
    return workspace ? workspace : calloc(1, sizeof *workspace);
}

static void tidy(vb_arena *arena)
{
    vb_arena_reset(arena);
    if (arena->held > LARGEST_IDLE_ARENA)
        vb_arena_release(arena);
}

void vb_workspace_give_back(vb_searcher *searcher, vb_workspace *workspace)
{
    if (!workspace)
        return;
    tidy(&workspace->query);
    tidy(&workspace->call);
    pthread_mutex_lock(&searcher->lock);
    workspace->next = searcher->idle;
    searcher->idle = workspace;
    pthread_mutex_unlock(&searcher->lock);
}

vb_ann_scratch *vb_workspace_scratch(vb_workspace *workspace, const vb_ann_algorithm *algorithm)
{
    if (workspace->algorithm != algorithm || !workspace->scratch) {
        vb_arena_release(&workspace->scratch_arena);
        workspace->algorithm = algorithm;
        workspace->scratch = algorithm->new_scratch(&workspace->scratch_arena);
    }
    return workspace->scratch;
}
