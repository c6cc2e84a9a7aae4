/* Memory and resources that are released together. Allocators return NULL when memory runs out or
 * a size overflows, and never for a size of zero. An arena is for one thread at a time. */
#ifndef VB_BASE_ARENA_H
#define VB_BASE_ARENA_H

#include "base/bytes.h"
#include "base/error.h"

/* All zero is an empty arena. The struct may be moved by assignment. */
typedef struct vb_arena {
    struct vb_arena_block *blocks;
    struct vb_arena_cleanup *cleanups;
    uint8_t *next;
    size_t left;
    size_t held; /* bytes obtained from the system */
} vb_arena;

/* Runs the clean-ups, last first, and frees the memory. The arena is then empty and usable. */
void vb_arena_release(vb_arena *arena);

/* As vb_arena_release, but keeps the largest block for a loop's next round. */
void vb_arena_reset(vb_arena *arena);

/* `count` zeroed items, aligned for any type. */
void *vb_arena_zeroed(vb_arena *arena, size_t count, size_t item_size);

/* `count` uninitialised items, aligned to a cache line if they fill one. */
void *vb_arena_alloc(vb_arena *arena, size_t count, size_t item_size);

#define VB_NEW(arena, type) ((type *)vb_arena_zeroed(arena, 1, sizeof(type)))
#define VB_NEW_ARRAY(arena, type, count) ((type *)vb_arena_zeroed(arena, count, sizeof(type)))

void *vb_arena_copy(vb_arena *arena, const void *data, size_t size);
char *vb_arena_strdup(vb_arena *arena, const char *text);

/* A terminated copy. */
char *vb_arena_text(vb_arena *arena, vb_bytes text);
char *vb_arena_format(vb_arena *arena, const char *format, ...) VB_PRINTF(2);

/* Calls `release(resource)` when the arena is released; or at once, returning false, if memory
 * has run out. */
bool vb_arena_defer(vb_arena *arena, void (*release)(void *), void *resource);

/* Moves all that `other` holds into `arena`, leaving `other` empty. */
void vb_arena_absorb(vb_arena *arena, vb_arena *other);

/* A list that grows in an arena. All zero is empty. */
#define VB_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends a value to a VB_LIST, which may move its items. False if memory has run out. */
#define VB_PUSH(arena, list, ...)                                                                  \
    (vb_arena_grow(arena, &(list)->items, &(list)->capacity, (list)->count,                        \
                   sizeof(__typeof__(*(list)->items))) &&                                          \
     ((list)->items[(list)->count] = (__VA_ARGS__), ++(list)->count))

/* Makes room for one more item in the array that the pointer at `items` refers to. */
bool vb_arena_grow(vb_arena *arena, void *items, size_t *capacity, size_t count, size_t item_size);

#endif
