/* What a table's handle keeps between searches. Any number of threads may use it at once. */
#ifndef VB_VECTOR_SEARCHER_H
#define VB_VECTOR_SEARCHER_H

#include "vector/cache_budget.h"

typedef struct vb_searcher vb_searcher;

/* Retains `budget`. NULL if memory has run out. */
vb_searcher *vb_searcher_new(vb_cache_budget *budget);

/* Accepts NULL. */
void vb_searcher_release(vb_searcher *searcher);

#endif
