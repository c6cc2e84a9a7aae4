/* A search, in stages: scan the nearest lists into a pool, refine the pool by its records, and
 * propose those rows that could be among the nearest. */
#ifndef VB_ANN_SEARCH_H
#define VB_ANN_SEARCH_H

#include "ann/route.h"
#include "ann/segment.h"

struct vb_ann_scratch {
    vb_buffer probe;
    vb_buffer route;
    vb_buffer pool;
    vb_buffer first_ids;
    vb_buffer unit;
    vb_buffer runs;
    vb_buffer seen;
    vb_buffer refinement;
    vb_buffer candidates;
};

/* A row's id is its ordinal after those of all earlier parts. */
typedef struct vb_ann_search {
    const vb_ann_query *query;
    vb_ann_scratch *scratch;
    vb_ann_result *result;
    uint32_t *first_ids; /* of each part, and then the end */
    vb_probe probe;
    vb_pool pool;
    size_t wanted; /* in the pool */
} vb_ann_search;

/* The typical segments of a query are searched as one, by the curve of the largest. Each other
 * segment is a team of its own. */
typedef struct vb_team {
    size_t leader;
    bool typical;
    double rows;
    double allowed;
    double entries;
} vb_team;

typedef struct vb_search_plan {
    vb_team typical;  /* has no rows if no segment is typical */
    vb_effort effort; /* of all teams */
    vb_effort typical_effort;
    double allowed;
    double entries;
    double sweep_cost; /* of refining every allowed row, with no lists */
} vb_search_plan;

vb_search_plan vb_search_plan_for(const vb_ann_query *query);

/* Fills the pool. `completed` is false if a sweep has become the cheaper way. */
vb_status vb_scan_lists(bool *completed, vb_ann_search *search, const vb_search_plan *plan,
                        vb_error *error);

/* Fills the pool with every allowed row. */
vb_status vb_sweep(vb_ann_search *search, vb_error *error);

/* Leaves one of each id in the pool. False if memory has run out. */
bool vb_drop_repeats(vb_ann_search *search);

/* Leaves in the pool the rows that its records cannot rule out. */
vb_status vb_refine(vb_ann_search *search, vb_error *error);

/* These are the members of vb_ann_algorithm. */
vb_ann_scratch *vb_ann_scratch_new(vb_arena *arena);
vb_status vb_ann_search_run(vb_ann_result *out, vb_ann_scratch *scratch, const vb_ann_query *query,
                            const float *vector, vb_error *error);
double vb_ann_search_cost(const vb_ann_query *query);

static inline vb_ann_candidate vb_candidate_of(const vb_ann_search *search, uint32_t id)
{
    const uint32_t *first = search->first_ids;
    for (size_t count = search->query->part_count; count > 1; count -= count / 2)
        first += first[count / 2] <= id ? count / 2 : 0;
    return (vb_ann_candidate){(uint32_t)(first - search->first_ids), id - *first};
}

/* Passes on a read's status, noting the part if it failed. */
static inline vb_status vb_blame(const vb_ann_search *search, size_t part, vb_status status)
{
    if (status != VB_OK)
        search->result->failed_part = part;
    return status;
}

#endif
