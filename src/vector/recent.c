#include "vector/recent.h"

#include "base/arithmetic.h"

void vb_recent_clear(vb_recent *recent)
{
    const void *forgotten[VB_RECENT_LIMIT];
    pthread_mutex_lock(&recent->lock);
    size_t count = recent->count;
    for (size_t i = 0; i < count; i++)
        forgotten[i] = recent->items[i];
    recent->count = 0;
    pthread_mutex_unlock(&recent->lock);
    for (size_t i = 0; i < count; i++)
        vb_shared_release(forgotten[i]);
}

static void release_recent(void *resource)
{
    vb_recent *recent = resource;
    vb_recent_clear(recent);
    pthread_mutex_destroy(&recent->lock);
}

vb_recent *vb_recent_new(vb_arena *arena, size_t most_bytes)
{
    vb_recent *recent = VB_NEW(arena, vb_recent);
    if (!recent)
        return NULL;
    *recent = (vb_recent){.lock = PTHREAD_MUTEX_INITIALIZER, .most_bytes = most_bytes};
    return vb_arena_defer(arena, release_recent, recent) ? recent : NULL;
}

/* Overwrites the item at `position`. */
static void put_first(vb_recent *recent, size_t position, const void *item)
{
    for (; position > 0; position--)
        recent->items[position] = recent->items[position - 1];
    recent->items[0] = item;
}

const void *vb_recent_find(vb_recent *recent, vb_recent_test test, const void *context)
{
    const void *found = NULL;
    pthread_mutex_lock(&recent->lock);
    for (size_t i = 0; !found && i < recent->count; i++) {
        if (test(recent->items[i], context)) {
            found = vb_shared_retain(recent->items[i]);
            put_first(recent, i, found);
        }
    }
    pthread_mutex_unlock(&recent->lock);
    return found;
}

static size_t bytes_of(const void *item)
{
    return ((const vb_shared *)item)->arena.held;
}

void vb_recent_add(vb_recent *recent, const void *item, vb_recent_test is_outdated)
{
    /* Freeing one can take long, so it waits until the lock is given up. */
    const void *forgotten[VB_RECENT_LIMIT];
    size_t forgotten_count = 0;
    size_t kept = 0;
    size_t bytes = bytes_of(item);
    pthread_mutex_lock(&recent->lock);
    for (size_t i = 0; i < recent->count; i++) {
        bytes += bytes_of(recent->items[i]);
        size_t limit = bytes < recent->most_bytes ? VB_RECENT_LIMIT : VB_RECENT_COUNT;
        if (kept + 1 >= limit || (is_outdated && is_outdated(recent->items[i], item)))
            forgotten[forgotten_count++] = recent->items[i];
        else
            recent->items[kept++] = recent->items[i];
    }
    put_first(recent, kept, vb_shared_retain(item));
    recent->count = kept + 1;
    pthread_mutex_unlock(&recent->lock);
    for (size_t i = 0; i < forgotten_count; i++)
        vb_shared_release(forgotten[i]);
}

size_t vb_recent_list(const void *out[VB_RECENT_COUNT], vb_recent *recent)
{
    pthread_mutex_lock(&recent->lock);
    size_t count = VB_MIN(recent->count, (size_t)VB_RECENT_COUNT);
    for (size_t i = 0; i < count; i++)
        out[i] = vb_shared_retain(recent->items[i]);
    pthread_mutex_unlock(&recent->lock);
    return count;
}
