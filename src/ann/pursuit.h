/* The state of one vector's search, which its stages share. */
#ifndef VB_ANN_PURSUIT_H
#define VB_ANN_PURSUIT_H

#include "ann/effort_plan.h"
#include "ann/tour.h"

struct vb_ann_scratch {
    vb_buffer first_ids;
    vb_buffer pursuits; /* of a batch */
    vb_buffer visits;
    vb_buffer schedule;
    vb_buffer aiming;
    vb_buffer aim;
    vb_buffer tour;
    vb_buffer foresight;
    vb_buffer pool;
    vb_buffer unit;
    vb_buffer runs;
    vb_buffer seen;
    vb_buffer refinement;
    vb_buffer candidates;
    vb_staging staging; /* all before it are buffers, which are released as an array */
};

/* A row's id is its ordinal after those of all earlier parts. */
typedef struct vb_pursuit {
    const vb_ann_query *query;
    const vb_effort_plan *plan;
    const uint32_t *first_ids; /* of each part */
    vb_ann_scratch *scratch;
    vb_ann_result *result;
    vb_aim aim;
    vb_team typical; /* the plan's, for this query */
    vb_pool pool;
    size_t wanted;   /* in the pool, under an even mask or none */
    double scarcity; /* multiplies that */
    float noise;     /* of the scan's keys, as refinement found it */
    size_t most;     /* that the pool can keep */
} vb_pursuit;

static inline size_t vb_pursuit_kept(const vb_pursuit *pursuit)
{
    return VB_MIN((size_t)((double)pursuit->wanted * pursuit->scarcity), pursuit->most);
}

static inline void vb_pursuit_note(vb_pursuit *pursuit, const vb_haul *haul, const vb_team *team)
{
    double scarcity = pursuit->plan->masked ? vb_haul_scarcity(haul, team, pursuit->query->k) : 1;
    pursuit->scarcity = VB_MAX(pursuit->scarcity, scarcity);
}

/* Whether the mask avoids the query by more than chance would. */
static inline bool vb_pursuit_is_shunned(const vb_pursuit *pursuit)
{
    return pursuit->scarcity > 1.5;
}

static inline vb_ann_candidate vb_candidate_of(const vb_pursuit *pursuit, uint32_t id)
{
    const uint32_t *first = pursuit->first_ids;
    for (size_t count = pursuit->query->part_count; count > 1; count -= count / 2)
        first += first[count / 2] <= id ? count / 2 : 0;
    return (vb_ann_candidate){(uint32_t)(first - pursuit->first_ids), id - *first};
}

/* Passes on a status, noting the part if it is a failure. */
static inline vb_status vb_blame(const vb_pursuit *pursuit, size_t part, vb_status status)
{
    if (status != VB_OK)
        pursuit->result->failed_part = part;
    return status;
}

#endif
