/* What a query should spend on its segments, by their curves. */
#ifndef VB_ANN_EFFORT_PLAN_H
#define VB_ANN_EFFORT_PLAN_H

#include "ann/segment.h"

enum {
    VB_MOST_SCARCITY = 8,
};

/* The typical segments of a query are searched as one, by the curve of the largest. Each other
 * segment is a team of its own. */
typedef struct vb_team {
    size_t leader;
    bool typical;
    double rows;
    double allowed;
    double entries;
    vb_effort effort;
    float hardness; /* of the query that its effort is for */
} vb_team;

typedef struct vb_effort_plan {
    vb_team typical;  /* has no rows if no segment is typical */
    vb_effort effort; /* of all teams */
    bool masked;
    vb_ann_read_many_fn read_many; /* of any part */
    double entries;
    double sweep_cost; /* of refining every allowed row, with no lists */
} vb_effort_plan;

/* The query has at least one part. */
vb_effort_plan vb_effort_plan_for(const vb_ann_query *query);

vb_team vb_lone_team(const vb_ann_query *query, size_t part);

/* The team as it serves a query with that gap, by its leader's rule. */
vb_team vb_team_for(const vb_team *team, const vb_ann_query *query, float gap);

static inline bool vb_team_has(const vb_team *team, const vb_ann_query *query, size_t part)
{
    return team->typical ? vb_footer_is_typical(&query->parts[part].segment->footer)
                         : part == team->leader;
}

/* What a scan has met so far. All zero at first. */
typedef struct vb_haul {
    double entries;
    double allowed;
    double rank; /* the most rows that seem to lie before the k-th allowed one */
} vb_haul;

void vb_haul_add(vb_haul *haul, size_t k, size_t entries, size_t allowed);

/* At least 1. It grows as allowed rows are scarcer near the query than in all: the nearest of them
 * then lie closer together, and are harder to tell apart. */
double vb_haul_scarcity(const vb_haul *haul, const vb_team *team, size_t k);

/* The entries to scan in all, in view of what the mask has let through. */
double vb_haul_budget(const vb_haul *haul, const vb_team *team, const vb_ann_query *query);

#endif
