#include "vector/cache_budget.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/run.h"

vb_cache_budget *vb_cache_budget_new(uint64_t bytes)
{
    vb_cache_budget *budget = malloc(sizeof *budget);
    if (!budget)
        return NULL;
    int64_t total = (int64_t)VB_MIN(bytes ? bytes : vb_run_memory_limit(NULL), (uint64_t)INT64_MAX);
    atomic_init(&budget->left, total);
    budget->total = (uint64_t)total;
    atomic_init(&budget->references, 1);
    return budget;
}

vb_cache_budget *vb_cache_budget_retain(vb_cache_budget *budget)
{
    atomic_fetch_add_explicit(&budget->references, 1, memory_order_relaxed);
    return budget;
}

void vb_cache_budget_release(vb_cache_budget *budget)
{
    if (budget && atomic_fetch_sub_explicit(&budget->references, 1, memory_order_acq_rel) == 1)
        free(budget);
}

bool vb_cache_budget_allows(const vb_cache_budget *budget, size_t bytes)
{
    return atomic_load(&budget->left) - (int64_t)bytes >= (int64_t)(budget->total / 4);
}

void vb_cache_budget_take(vb_cache_budget *budget, size_t bytes)
{
    atomic_fetch_sub(&budget->left, (int64_t)bytes);
}

void vb_cache_budget_return(vb_cache_budget *budget, size_t bytes)
{
    atomic_fetch_add(&budget->left, (int64_t)bytes);
}
