/* The few shared objects (base/shared.h) that were used last. For any number of threads. */
#ifndef VB_VECTOR_RECENT_H
#define VB_VECTOR_RECENT_H

#include <pthread.h>

#include "base/shared.h"

enum {
    VB_RECENT_COUNT = 16,  /* are always kept */
    VB_RECENT_LIMIT = 256, /* are kept if they are small */
};

typedef struct vb_recent {
    pthread_mutex_t lock;
    const void *items[VB_RECENT_LIMIT]; /* the latest first */
    size_t count;
    size_t most_bytes;
} vb_recent;

/* Empty, and released with `arena`. It keeps more than VB_RECENT_COUNT objects only while their
 * arenas hold less than `most_bytes` in all. NULL if memory has run out. */
vb_recent *vb_recent_new(vb_arena *arena, size_t most_bytes);

typedef bool (*vb_recent_test)(const void *item, const void *context);

/* The first that passes, retained; or NULL. */
const void *vb_recent_find(vb_recent *recent, vb_recent_test test, const void *context);

/* Retains `item`, and forgets those that `is_outdated`, if given, says it replaces. */
void vb_recent_add(vb_recent *recent, const void *item, vb_recent_test is_outdated);

void vb_recent_clear(vb_recent *recent);

/* The latest of them, retained, and how many they are. */
size_t vb_recent_list(const void *out[VB_RECENT_COUNT], vb_recent *recent);

#endif
