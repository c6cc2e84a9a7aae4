#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/arithmetic.h"

enum {
    CACHE_LINE = 64,
    SMALLEST_BLOCK = 1008, /* with its header, the most that glibc caches for each thread */
    LARGEST_SHARED_BLOCK = 1 << 20,
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
    GAP = 16, /* left poisoned after each allocation, so that an overrun is seen */
#else
    GAP = 0,
#endif
};

typedef struct vb_arena_block {
    struct vb_arena_block *next;
    size_t size;
    uint8_t data[];
} vb_arena_block;

typedef struct vb_arena_cleanup {
    struct vb_arena_cleanup *next;
    void (*release)(void *);
    void *resource;
} vb_arena_cleanup;

static void run_cleanups(vb_arena *arena)
{
    for (vb_arena_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->release(cleanup->resource);
}

static void free_blocks_except(vb_arena_block *block, const vb_arena_block *kept)
{
    while (block) {
        vb_arena_block *next = block->next;
        if (block != kept)
            free(block);
        block = next;
    }
}

/* The struct may itself live in one of its blocks, so it is emptied before they go. */
void vb_arena_release(vb_arena *arena)
{
    run_cleanups(arena);
    vb_arena_block *blocks = arena->blocks;
    *arena = (vb_arena){0};
    free_blocks_except(blocks, NULL);
}

void vb_arena_reset(vb_arena *arena)
{
    run_cleanups(arena);
    vb_arena_block *largest = arena->blocks;
    for (vb_arena_block *block = largest; block; block = block->next) {
        if (block->size > largest->size)
            largest = block;
    }
    free_blocks_except(arena->blocks, largest);
    *arena = (vb_arena){0};
    if (!largest)
        return;
    largest->next = NULL;
    ASAN_POISON_MEMORY_REGION(largest->data, largest->size);
    *arena = (vb_arena){
        .blocks = largest, .next = largest->data, .left = largest->size, .held = largest->size};
}

static size_t padding_for(const uint8_t *address, size_t alignment)
{
    return -(uintptr_t)address & (alignment - 1);
}

/* Blocks double up to a limit. A request larger than the next block gets one to itself, and the
 * room left in the current block stays in use. */
static uint8_t *take_from_new_block(vb_arena *arena, size_t size, size_t alignment)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    size_t usual = VB_CLAMP(arena->held, (size_t)SMALLEST_BLOCK, (size_t)LARGEST_SHARED_BLOCK);
    size_t block_size = VB_MAX(size + alignment + GAP, usual);
    vb_arena_block *block = malloc(sizeof *block + block_size);
    if (!block)
        return NULL;
    *block = (vb_arena_block){.next = arena->blocks, .size = block_size};
    ASAN_POISON_MEMORY_REGION(block->data, block_size);
    arena->blocks = block;
    arena->held += block_size;

    size_t padding = padding_for(block->data, alignment);
    size_t used = padding + size + GAP;
    if (block_size - used > arena->left) {
        arena->next = block->data + used;
        arena->left = block_size - used;
    }
    return block->data + padding;
}

static void *take(vb_arena *arena, size_t size, size_t alignment)
{
    size_t padding = padding_for(arena->next, alignment);
    uint8_t *start;
    if (size < arena->left && padding + GAP <= arena->left - size) {
        start = arena->next + padding;
        arena->next = start + size + GAP;
        arena->left -= padding + size + GAP;
    } else {
        start = take_from_new_block(arena, size, alignment);
    }
    if (start)
        ASAN_UNPOISON_MEMORY_REGION(start, size);
    return start;
}

void *vb_arena_alloc(vb_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (!VB_CHECKED_MULTIPLY(&size, count, item_size))
        return NULL;
    return take(arena, size, size >= CACHE_LINE ? CACHE_LINE : alignof(max_align_t));
}

void *vb_arena_zeroed(vb_arena *arena, size_t count, size_t item_size)
{
    void *items = vb_arena_alloc(arena, count, item_size);
    return items ? memset(items, 0, count * item_size) : NULL;
}

void *vb_arena_copy(vb_arena *arena, const void *data, size_t size)
{
    void *copy = take(arena, size, alignof(max_align_t));
    if (copy && size)
        memcpy(copy, data, size);
    return copy;
}

char *vb_arena_text(vb_arena *arena, vb_bytes text)
{
    char *copy = take(arena, text.size + 1, 1);
    if (!copy)
        return NULL;
    if (text.size)
        memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return copy;
}

char *vb_arena_strdup(vb_arena *arena, const char *text)
{
    return vb_arena_text(arena, vb_bytes_of_text(text));
}

char *vb_arena_format(vb_arena *arena, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length >= 0 && vb_arena_defer(arena, free, text) ? text : NULL;
}

bool vb_arena_defer(vb_arena *arena, void (*release)(void *), void *resource)
{
    vb_arena_cleanup *cleanup = take(arena, sizeof *cleanup, alignof(vb_arena_cleanup));
    if (!cleanup) {
        release(resource);
        return false;
    }
    *cleanup = (vb_arena_cleanup){arena->cleanups, release, resource};
    arena->cleanups = cleanup;
    return true;
}

void vb_arena_absorb(vb_arena *arena, vb_arena *other)
{
    vb_arena_block **last_block = &other->blocks;
    while (*last_block)
        last_block = &(*last_block)->next;
    *last_block = arena->blocks;
    arena->blocks = other->blocks;

    vb_arena_cleanup **last_cleanup = &other->cleanups;
    while (*last_cleanup)
        last_cleanup = &(*last_cleanup)->next;
    *last_cleanup = arena->cleanups;
    arena->cleanups = other->cleanups;

    arena->held += other->held;
    *other = (vb_arena){0};
}

bool vb_arena_grow(vb_arena *arena, void *items, size_t *capacity, size_t count, size_t item_size)
{
    if (count < *capacity)
        return true;
    size_t larger = VB_MAX(2 * count, (size_t)4);
    void *new_items = vb_arena_alloc(arena, larger, item_size);
    if (!new_items)
        return false;

    /* The caller's pointer has a type of its own, so it is read and written as bytes. */
    void *old_items;
    memcpy(&old_items, items, sizeof old_items);
    if (count)
        memcpy(new_items, old_items, count * item_size);
    memcpy(items, &new_items, sizeof new_items);
    *capacity = larger;
    return true;
}
