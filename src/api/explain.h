/* How a search came by its answer. */
#ifndef VB_API_EXPLAIN_H
#define VB_API_EXPLAIN_H

#include "api/hits.h"

/* When each step ended, by the steady clock. */
typedef struct vb_search_times {
    int64_t started;
    int64_t planned;
    int64_t searched;
    int64_t fetched;
} vb_search_times;

/* Sets the explanation of `hits`. */
vb_status vb_explain(vb_hits *hits, const vb_question *question, const vb_answer *answer,
                     const vb_search_times *times, bool is_restricted, vb_error *error);

#endif
