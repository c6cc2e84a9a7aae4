/* The memory that the tables of one catalog may keep between searches.
 *
 * Nothing is evicted piece by piece, so that finding a page takes no lock and leaves no mark.
 * Instead, once several times the budget has been read and could not be kept, every holder is
 * emptied, and what is in use now fills the cache again. That adds a small, bounded share to the
 * reading. */
#ifndef VB_VECTOR_CACHE_BUDGET_H
#define VB_VECTOR_CACHE_BUDGET_H

#include "vector/recent.h"

/* Shared objects that are charged to a budget. */
typedef struct vb_cache_holder {
    vb_recent *objects;
    struct vb_cache_holder *next;
} vb_cache_holder;

typedef struct vb_cache_budget {
    _Atomic int64_t left;
    uint64_t total;
    _Atomic uint64_t refused; /* bytes, since the holders were last emptied */
    atomic_size_t references;
    pthread_mutex_t lock; /* of `holders` */
    vb_cache_holder *holders;
} vb_cache_budget;

/* With one reference. 0 bytes means a quarter of the machine's. NULL if memory has run out. */
vb_cache_budget *vb_cache_budget_new(uint64_t bytes);
vb_cache_budget *vb_cache_budget_retain(vb_cache_budget *budget);

/* Accepts NULL. */
void vb_cache_budget_release(vb_cache_budget *budget);

/* Whether pages may take so much, and leave a quarter to the indexes, which save more time for each
 * byte. Threads that ask at once may overdraw it by a page each. */
bool vb_cache_budget_allows(vb_cache_budget *budget, size_t bytes);

void vb_cache_budget_take(vb_cache_budget *budget, size_t bytes);
void vb_cache_budget_return(vb_cache_budget *budget, size_t bytes);

/* Borrows `holder` until it leaves. */
void vb_cache_budget_join(vb_cache_budget *budget, vb_cache_holder *holder);
void vb_cache_budget_leave(vb_cache_budget *budget, vb_cache_holder *holder);

/* Empties the holders if that is due. Searches that are running keep what they have retained. */
void vb_cache_budget_renew(vb_cache_budget *budget);

#endif
