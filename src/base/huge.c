#include "base/huge.h"

#include <sys/mman.h>

#include "base/arithmetic.h"

typedef struct mapping {
    void *start;
    size_t size;
} mapping;

static void unmap(void *resource)
{
    mapping *pages = resource;
    munmap(pages->start, pages->size);
}

void *vb_huge_alloc(vb_arena *arena, size_t count, size_t item_size)
{
    size_t size;
    if (!VB_CHECKED_MULTIPLY(&size, count, item_size) || size < VB_HUGE_PAGE || size > SIZE_MAX / 2)
        return vb_arena_alloc(arena, count, item_size);
    mapping *pages = VB_NEW(arena, mapping);
    if (!pages)
        return NULL;
    size = vb_round_up(size, VB_HUGE_PAGE);
    pages->size = size + VB_HUGE_PAGE;
    pages->start =
        mmap(NULL, pages->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages->start == MAP_FAILED || !vb_arena_defer(arena, unmap, pages))
        return NULL;
    uint8_t *aligned = (uint8_t *)pages->start + (0 - (uintptr_t)pages->start) % VB_HUGE_PAGE;
    madvise(aligned, size, MADV_HUGEPAGE);
    return aligned;
}
