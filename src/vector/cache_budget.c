#include "vector/cache_budget.h"

#include <stdlib.h>

#include "base/arithmetic.h"
#include "base/run.h"

enum {
    REFUSALS_FOR_A_RENEWAL = 8,  /* times the budget */
    SMALLEST_TO_RENEW = 8 << 20, /* as opening a table again costs something too */
};

vb_cache_budget *vb_cache_budget_new(uint64_t bytes)
{
    vb_cache_budget *budget = malloc(sizeof *budget);
    if (!budget)
        return NULL;
    int64_t total = (int64_t)VB_MIN(bytes ? bytes : vb_run_memory_limit(NULL), (uint64_t)INT64_MAX);
    *budget = (vb_cache_budget){.left = total,
                                .total = (uint64_t)total,
                                .references = 1,
                                .lock = PTHREAD_MUTEX_INITIALIZER};
    return budget;
}

vb_cache_budget *vb_cache_budget_retain(vb_cache_budget *budget)
{
    atomic_fetch_add_explicit(&budget->references, 1, memory_order_relaxed);
    return budget;
}

void vb_cache_budget_release(vb_cache_budget *budget)
{
    if (!budget || atomic_fetch_sub_explicit(&budget->references, 1, memory_order_acq_rel) != 1)
        return;
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

bool vb_cache_budget_allows(vb_cache_budget *budget, size_t bytes)
{
    if (atomic_load(&budget->left) - (int64_t)bytes >= (int64_t)(budget->total / 4))
        return true;
    atomic_fetch_add_explicit(&budget->refused, bytes, memory_order_relaxed);
    return false;
}

void vb_cache_budget_take(vb_cache_budget *budget, size_t bytes)
{
    atomic_fetch_sub(&budget->left, (int64_t)bytes);
}

void vb_cache_budget_return(vb_cache_budget *budget, size_t bytes)
{
    atomic_fetch_add(&budget->left, (int64_t)bytes);
}

void vb_cache_budget_join(vb_cache_budget *budget, vb_cache_holder *holder)
{
    pthread_mutex_lock(&budget->lock);
    holder->next = budget->holders;
    budget->holders = holder;
    pthread_mutex_unlock(&budget->lock);
}

void vb_cache_budget_leave(vb_cache_budget *budget, vb_cache_holder *holder)
{
    pthread_mutex_lock(&budget->lock);
    vb_cache_holder **link = &budget->holders;
    while (*link != holder)
        link = &(*link)->next;
    *link = holder->next;
    pthread_mutex_unlock(&budget->lock);
}

void vb_cache_budget_renew(vb_cache_budget *budget)
{
    uint64_t refused = atomic_load_explicit(&budget->refused, memory_order_relaxed);
    if (refused / REFUSALS_FOR_A_RENEWAL < VB_MAX(budget->total, (uint64_t)SMALLEST_TO_RENEW) ||
        !atomic_compare_exchange_strong(&budget->refused, &refused, 0))
        return;
    pthread_mutex_lock(&budget->lock);
    for (vb_cache_holder *holder = budget->holders; holder; holder = holder->next)
        vb_recent_clear(holder->objects);
    pthread_mutex_unlock(&budget->lock);
}
