/* The memory that the tables of one catalog may keep between searches. */
#ifndef VB_VECTOR_CACHE_BUDGET_H
#define VB_VECTOR_CACHE_BUDGET_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct vb_cache_budget {
    _Atomic int64_t left;
    uint64_t total;
    atomic_size_t references;
} vb_cache_budget;

/* With one reference. 0 bytes means a quarter of the machine's. NULL if memory has run out. */
vb_cache_budget *vb_cache_budget_new(uint64_t bytes);
vb_cache_budget *vb_cache_budget_retain(vb_cache_budget *budget);

/* Accepts NULL. */
void vb_cache_budget_release(vb_cache_budget *budget);

/* Whether pages may take so much, and leave a quarter to the indexes, which save more time for each
 * byte. Threads that ask at once may overdraw it by a page each. */
bool vb_cache_budget_allows(const vb_cache_budget *budget, size_t bytes);

void vb_cache_budget_take(vb_cache_budget *budget, size_t bytes);
void vb_cache_budget_return(vb_cache_budget *budget, size_t bytes);

#endif
