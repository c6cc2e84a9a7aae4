/* Under a mask that allows one row in n, the k nearest allowed rows are about as far as the n * k
 * nearest of all, and need as deep a scan. A mask that avoids the query is worse: its rows all lie
 * at the far end of those, where fewest are found. */
#include "ann/effort_plan.h"

#include <math.h>

#define CHANCE 1.3 /* by which an even mask may seem scarce near a query */

enum {
    TELLING_ROWS = 4096, /* a smaller segment's curve is mostly its margin */
};

static const vb_segment_footer *footer_of(const vb_ann_query *query, size_t part)
{
    return &query->parts[part].segment->footer;
}

static double allowed_in(const vb_ann_part *part)
{
    uint64_t rows = part->segment->footer.rows;
    return (double)(part->allowed ? VB_MIN(part->allowed_count, rows) : rows);
}

static void join(vb_team *team, const vb_ann_query *query, size_t part)
{
    const vb_segment_footer *footer = footer_of(query, part);
    if (team->rows == 0 || footer->rows > footer_of(query, team->leader)->rows)
        team->leader = part;
    team->rows += footer->rows;
    team->entries += (double)footer->entries;
    team->allowed += allowed_in(&query->parts[part]);
}

/* An effort that takes in every entry is for all queries. */
static float scaled(const vb_team *team, double scanned)
{
    return (float)VB_MIN(scanned >= 0.99 * team->entries ? INFINITY : scanned * team->hardness,
                         team->entries);
}

/* The leader holds its share of the neighbours, and each member is scanned as deeply. The
 * other members tend to be newer and to fit the model less well, which calls for a little more. */
static float budget_for(const vb_ann_query *query, const vb_team *team, double k)
{
    const vb_segment_footer *footer = footer_of(query, team->leader);
    vb_effort effort =
        vb_curve_read(&footer->curve, (float)(k * footer->rows / team->rows), (float)query->recall);
    double newer = VB_MIN(1 - footer->rows / team->rows, 0.15);
    return scaled(team, (1 + newer) * effort.scanned / (double)footer->entries * team->entries);
}

static double even_rank(const vb_team *team, size_t k)
{
    return (double)k * team->rows / VB_MAX(team->allowed, 1);
}

static void settle(vb_team *team, const vb_ann_query *query)
{
    if (team->rows == 0)
        return;
    const vb_segment_footer *footer = footer_of(query, team->leader);
    vb_effort effort = vb_curve_read(&footer->curve, (float)query->k, (float)query->recall);
    if (team->allowed != footer->rows || team->rows != footer->rows)
        effort.scanned = budget_for(query, team, even_rank(team, query->k));
    team->effort = (vb_effort){VB_MIN(effort.scanned, (float)team->entries),
                               VB_MIN(effort.refined, (float)team->entries)};
}

vb_team vb_lone_team(const vb_ann_query *query, size_t part)
{
    vb_team team = {.hardness = 1};
    join(&team, query, part);
    settle(&team, query);
    return team;
}

vb_team vb_team_for(const vb_team *team, const vb_ann_query *query, float gap)
{
    vb_team own = *team;
    own.hardness =
        team->rows > 0 ? vb_hardness(query->parts[team->leader].segment->hardness, gap) : 1;
    own.effort.scanned = scaled(&own, team->effort.scanned);
    return own;
}

vb_effort_plan vb_effort_plan_for(const vb_ann_query *query)
{
    vb_effort_plan plan = {.typical = {.typical = true, .hardness = 1}};
    double allowed = 0;
    for (size_t part = 0; part < query->part_count; part++) {
        if (vb_team_has(&plan.typical, query, part))
            join(&plan.typical, query, part);
        allowed += allowed_in(&query->parts[part]);
        plan.entries += (double)footer_of(query, part)->entries;
        plan.masked |= query->parts[part].allowed != NULL;
        if (query->parts[part].segment->source.read_many)
            plan.read_many = query->parts[part].segment->source.read_many;
    }
    settle(&plan.typical, query);
    plan.effort = plan.typical.effort;
    for (size_t part = 0; part < query->part_count; part++) {
        bool typical = vb_team_has(&plan.typical, query, part);
        if (typical && (part == plan.typical.leader || footer_of(query, part)->rows < TELLING_ROWS))
            continue;
        vb_effort effort = vb_lone_team(query, part).effort;
        plan.effort.scanned += typical ? 0 : effort.scanned;
        plan.effort.refined = VB_MAX(plan.effort.refined, effort.refined);
    }
    /* Records that are read in order cost less than those of a pool. */
    vb_effort sweep = {0, 0.8F * (float)allowed};
    plan.sweep_cost =
        query->skip_refinement ? INFINITY : vb_effort_cost(query->parts->segment->model, sweep);
    return plan;
}

void vb_haul_add(vb_haul *haul, size_t k, size_t entries, size_t allowed)
{
    haul->entries += (double)entries;
    haul->allowed += (double)allowed;
    double rank = haul->entries * (double)k / VB_MAX(haul->allowed, (double)k);
    haul->rank = VB_MAX(haul->rank, rank);
}

double vb_haul_scarcity(const vb_haul *haul, const vb_team *team, size_t k)
{
    double excess = haul->rank / even_rank(team, k) / CHANCE;
    return excess > 1 ? VB_MIN(pow(excess, 0.75), VB_MOST_SCARCITY) : 1;
}

double vb_haul_budget(const vb_haul *haul, const vb_team *team, const vb_ann_query *query)
{
    if (haul->allowed < 2 * (double)query->k) /* a row may have two entries */
        return haul->entries + 1;
    if (haul->allowed == haul->entries && team->allowed == team->rows)
        return team->effort.scanned;
    double rank = VB_MAX(haul->rank, sqrt(haul->rank * even_rank(team, query->k)));
    return budget_for(query, team, rank * VB_MIN(vb_haul_scarcity(haul, team, query->k), 1.5));
}
