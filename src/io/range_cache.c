/* The file is the next place in a ring, a hash table of places, and the ring. A record there is the
 * digest of its key, a checksum, and the bytes. Nothing is locked between processes or synced: a
 * record that was overwritten, torn or raced for fails its checksum. The name holds the version. */
#include "io/range_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/lock.h"
#include "http/digest.h"
#include "io/local.h"

enum {
    BYTES_FOR_A_SLOT = 512,
    MIN_RECORDS = 8, /* so that one range cannot push out all others */
};

struct vb_range_cache {
    int descriptor;
    uint64_t slot_count;
    uint64_t ring_start;
    uint64_t size;
};

typedef struct record_header {
    vb_sha256 key;
    uint64_t checksum;
} record_header;

static void close_cache(void *cache)
{
    close(((vb_range_cache *)cache)->descriptor);
}

vb_status vb_range_cache_open(vb_range_cache **out, vb_arena *arena, const char *folder,
                              uint64_t size, vb_error *error)
{
    vb_range_cache *cache = VB_NEW(arena, vb_range_cache);
    const char *path = vb_arena_format(arena, "%s/ranges-v1", folder);
    VB_TRY_ALLOC(cache && path, error);
    VB_TRY(vb_local_make_folder(folder, error));
    cache->descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (cache->descriptor < 0) {
        vb_error_set_errno(error, "cannot open the cache %s", path);
        return error->status = VB_IO;
    }
    VB_TRY_ALLOC(vb_arena_defer(arena, close_cache, cache), error);
    /* In a shared folder, someone else may have made the file to read or to forge its ranges. */
    struct stat info;
    if (fstat(cache->descriptor, &info) != 0 || info.st_uid != geteuid() ||
        info.st_mode & (S_IRWXG | S_IRWXO))
        return VB_FAIL(
            error, VB_IO,
            "the cache %s is not yours alone: remove it, or choose another cache.directory", path);
    if (ftruncate(cache->descriptor, (off_t)size) != 0)
        return VB_FAIL_ERRNO(error, "cannot size the cache %s", path);
    cache->size = size;
    cache->slot_count = size / BYTES_FOR_A_SLOT;
    cache->ring_start = (1 + cache->slot_count) * sizeof(uint64_t);
    *out = cache;
    return VB_OK;
}

static bool load(void *out, const vb_range_cache *cache, uint64_t offset, size_t size)
{
    return pread(cache->descriptor, out, size, (off_t)offset) == (ssize_t)size;
}

static bool store(const vb_range_cache *cache, uint64_t offset, const void *data, size_t size)
{
    return pwrite(cache->descriptor, data, size, (off_t)offset) == (ssize_t)size;
}

static bool make_key(vb_sha256 *out, const char *identity, const vb_read *read)
{
    struct {
        vb_sha256 identity;
        uint64_t offset;
        uint64_t size;
    } parts = {.offset = read->offset, .size = read->size};
    return vb_sha256_of(&parts.identity, vb_bytes_of_text(identity)) &&
           vb_sha256_of(out, vb_bytes_of(&parts, sizeof parts));
}

static uint64_t number_of(const vb_sha256 *key)
{
    return vb_hash(vb_bytes_of(key, sizeof *key));
}

static uint64_t slot_offset(const vb_range_cache *cache, const vb_sha256 *key)
{
    return (1 + number_of(key) % cache->slot_count) * sizeof(uint64_t);
}

/* It covers the key, so that two racing headers cannot join one's key to the other's bytes. */
static uint64_t checksum_of(const vb_sha256 *key, const vb_read *read)
{
    return number_of(key) ^ vb_hash(vb_bytes_of(read->out, read->size));
}

bool vb_range_cache_get(vb_range_cache *cache, const char *identity, const vb_read *read)
{
    vb_sha256 key;
    uint64_t place;
    record_header header;
    return make_key(&key, identity, read) &&
           load(&place, cache, slot_offset(cache, &key), sizeof place) &&
           load(&header, cache, place, sizeof header) &&
           memcmp(&header.key, &key, sizeof key) == 0 &&
           load(read->out, cache, place + sizeof header, read->size) &&
           header.checksum == checksum_of(&key, read);
}

static uint64_t take_place(const vb_range_cache *cache, size_t size)
{
    uint64_t place;
    vb_process_lock();
    if (!load(&place, cache, 0, sizeof place) || place < cache->ring_start ||
        place > cache->size - size)
        place = cache->ring_start;
    store(cache, 0, &(uint64_t){place + size}, sizeof place);
    vb_process_unlock();
    return place;
}

void vb_range_cache_put(vb_range_cache *cache, const char *identity, const vb_read *read)
{
    record_header header;
    if (read->size > cache->size / MIN_RECORDS || !make_key(&header.key, identity, read))
        return;
    header.checksum = checksum_of(&header.key, read);
    uint64_t place = take_place(cache, sizeof header + read->size);
    if (store(cache, place + sizeof header, read->out, read->size) &&
        store(cache, place, &header, sizeof header))
        store(cache, slot_offset(cache, &header.key), &place, sizeof place);
}
