/* A key belongs in one small set of slots, which are kept in the order of their last use. */
#include "registry/cache.h"

#include "base/lock.h"
#include "base/random.h"

enum {
    WAYS = 8,
};

static size_t size_of(const vb_cached *entry)
{
    return entry->schema ? entry->schema->shared.arena.held : 0;
}

static vb_cached *set_of(vb_schema_cache *cache, const vb_cached *entry)
{
    uint64_t set = vb_random_below(&(vb_random){entry->key.number}, VB_SCHEMA_CACHE_SLOTS / WAYS);
    return &cache->slots[set * WAYS];
}

/* The entry's place in its set, or WAYS. */
static size_t find(const vb_cached *set, const vb_cached *entry)
{
    size_t way = 0;
    while (way < WAYS && (set[way].key.kind != entry->key.kind ||
                          memcmp(set[way].key.guid, entry->key.guid, VB_UUID_SIZE) != 0))
        way++;
    return way;
}

static void put_first(vb_cached *set, size_t way, const vb_cached *entry)
{
    memmove(set + 1, set, way * sizeof *set);
    *set = *entry;
}

bool vb_schema_cache_get(vb_cached *entry, vb_schema_cache *cache)
{
    vb_cached *set = set_of(cache, entry);
    vb_process_lock();
    size_t way = find(set, entry);
    if (way < WAYS) {
        *entry = set[way];
        put_first(set, way, entry);
        if (entry->schema)
            vb_shared_retain(entry->schema);
    }
    vb_process_unlock();
    return way < WAYS;
}

static vb_avsc *take(vb_schema_cache *cache, vb_cached *slot)
{
    vb_avsc *schema = slot->schema;
    cache->bytes -= size_of(slot);
    *slot = (vb_cached){0};
    return schema;
}

/* Schemas are freed outside the lock, so it goes one slot at a time. */
static void shrink(vb_schema_cache *cache)
{
    for (bool is_full = true; is_full;) {
        vb_process_lock();
        is_full = cache->bytes > VB_SCHEMA_CACHE_BYTES;
        vb_avsc *dropped =
            is_full ? take(cache, &cache->slots[cache->hand++ % VB_SCHEMA_CACHE_SLOTS]) : NULL;
        vb_process_unlock();
        vb_shared_release(dropped);
    }
}

void vb_schema_cache_put(vb_schema_cache *cache, const vb_cached *entry)
{
    vb_cached *set = set_of(cache, entry);
    vb_avsc *dropped = NULL;
    vb_process_lock();
    size_t way = find(set, entry);
    if (entry->outcome != VB_MISS) {
        way = VB_MIN(way, WAYS - 1);
        dropped = take(cache, &set[way]);
        put_first(set, way, entry);
        cache->bytes += size_of(entry);
        if (entry->schema)
            vb_shared_retain(entry->schema);
    } else if (way < WAYS) {
        dropped = take(cache, &set[way]);
    }
    vb_process_unlock();
    vb_shared_release(dropped);
    shrink(cache);
}

void vb_schema_cache_release(vb_schema_cache *cache)
{
    for (size_t i = 0; i < VB_SCHEMA_CACHE_SLOTS; i++)
        vb_shared_release(take(cache, &cache->slots[i]));
}
