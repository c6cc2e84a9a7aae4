/* Measures an index against exact search. Each true neighbour, found or missed, counts for the
 * group that its row lies in, so one set of queries measures all groups at once. */
#ifndef VB_VECTOR_RECALL_H
#define VB_VECTOR_RECALL_H

#include "vector/search.h"

typedef struct vb_recall_group {
    const char *name; /* NULL for the whole */
    int64_t neighbours;
    int64_t found;
    bool has_failed;
    size_t failed_segments;
} vb_recall_group;

typedef struct vb_recall_report {
    VB_LIST(vb_recall_group) groups; /* the whole, then the others by name */
    /* For each segment of the view: the failed group whose rows it missed, or NULL. */
    const vb_recall_group **failures;
} vb_recall_report;

typedef struct vb_recall_request {
    vb_question indexed;      /* with no queries, `query_count` rows are drawn from the table */
    vb_question exact;        /* of the same snapshot; only its view and scope are used */
    const vb_field *group_by; /* a primitive column; NULL: the partition */
    double threshold;
} vb_recall_request;

vb_status vb_recall_measure(vb_recall_report *out, vb_arena *arena,
                            const vb_recall_request *request, vb_error *error);

#endif
