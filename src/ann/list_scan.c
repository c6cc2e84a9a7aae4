/* Which lists a search scans. Under a mask that allows one row in n, the k nearest allowed rows are
 * about as far as the n * k nearest of all, so the budget follows the share that is met. */
#include <math.h>

#include "ann/pool.h"
#include "ann/search.h"

enum {
    TELLING_ROWS = 4096, /* a smaller segment's curve is mostly its margin */
};

typedef struct tally {
    double entries;
    double allowed;
} tally;

static const vb_segment_footer *footer_of(const vb_ann_query *query, size_t part)
{
    return &query->parts[part].segment->footer;
}

static bool is_member(const vb_ann_query *query, const vb_team *team, size_t part)
{
    return team->typical ? vb_footer_is_typical(footer_of(query, part)) : part == team->leader;
}

static void join(vb_team *team, const vb_ann_query *query, size_t part)
{
    const vb_segment_footer *footer = footer_of(query, part);
    const vb_ann_part *mask = &query->parts[part];
    if (team->rows == 0 || footer->rows > footer_of(query, team->leader)->rows)
        team->leader = part;
    team->rows += footer->rows;
    team->entries += (double)footer->entries;
    team->allowed +=
        (double)(mask->allowed ? VB_MIN(mask->allowed_count, footer->rows) : footer->rows);
}

static vb_team lone_team(const vb_ann_query *query, size_t part)
{
    vb_team team = {0};
    join(&team, query, part);
    return team;
}

/* The leader holds its share of the neighbours, and each member is scanned as deeply. */
static float budget_for(const vb_ann_query *query, const vb_team *team, double k)
{
    const vb_segment_footer *footer = footer_of(query, team->leader);
    vb_effort effort =
        vb_curve_read(&footer->curve, (float)(k * footer->rows / team->rows), (float)query->recall);
    return (float)(VB_MIN(effort.scanned / (double)footer->entries, 1) * team->entries);
}

static vb_effort effort_for(const vb_ann_query *query, const vb_team *team)
{
    const vb_segment_footer *footer = footer_of(query, team->leader);
    vb_effort effort = vb_curve_read(&footer->curve, (float)query->k, (float)query->recall);
    if (team->allowed != footer->rows || team->rows != footer->rows)
        effort.scanned =
            budget_for(query, team, (double)query->k * team->rows / VB_MAX(team->allowed, 1));
    return (vb_effort){VB_MIN(effort.scanned, (float)team->entries),
                       VB_MIN(effort.refined, (float)team->entries)};
}

vb_search_plan vb_search_plan_for(const vb_ann_query *query)
{
    vb_search_plan plan = {.typical = {.typical = true}};
    for (size_t part = 0; part < query->part_count; part++)
        if (vb_footer_is_typical(footer_of(query, part)))
            join(&plan.typical, query, part);
    if (plan.typical.rows > 0)
        plan.effort = plan.typical_effort = effort_for(query, &plan.typical);
    for (size_t part = 0; part < query->part_count; part++) {
        vb_team team = lone_team(query, part);
        bool typical = vb_footer_is_typical(footer_of(query, part));
        plan.allowed += team.allowed;
        plan.entries += team.entries;
        if (team.rows == 0 ||
            (typical && (part == plan.typical.leader || team.rows < TELLING_ROWS)))
            continue;
        vb_effort effort = effort_for(query, &team);
        plan.effort.scanned += typical ? 0 : effort.scanned;
        plan.effort.refined = VB_MAX(plan.effort.refined, effort.refined);
    }
    /* Records that are read in order cost less than those of a pool. */
    plan.sweep_cost = query->skip_refinement ? INFINITY
                                             : vb_effort_cost(query->parts->segment->model,
                                                              (vb_effort){0, (float)plan.allowed}) *
                                                   0.8;
    return plan;
}

static vb_status scan_cell(tally *seen, vb_ann_search *search, const vb_team *team, size_t cell,
                           size_t next_cell, vb_error *error)
{
    const vb_ann_query *query = search->query;
    for (size_t part = 0; part < query->part_count; part++) {
        const vb_ann_segment *segment = query->parts[part].segment;
        vb_list *list = &segment->lists[cell];
        if (list->entries == 0 || !is_member(query, team, part))
            continue;
        const uint8_t *blocks = vb_slot_get(&list->blocks);
        if (!blocks)
            VB_TRY(
                vb_blame(search, part,
                         vb_read_list(&blocks, (vb_reading){segment, &search->scratch->unit, true},
                                      cell, error)));
        const uint8_t *next = vb_slot_get(&segment->lists[next_cell].blocks);
        vb_list_scan scan = {.table = search->probe.table,
                             .cell_key = search->probe.cell_keys[cell],
                             .tail = search->probe.tail,
                             .first_id = search->first_ids[part],
                             .allowed = query->parts[part].allowed};
        seen->allowed += (double)vb_pool_scan(&search->pool, search->wanted, &scan, blocks,
                                              list->entries, next ? next : blocks);
        seen->entries += list->entries;
        search->result->rows_scanned += list->entries;
    }
    search->result->cells_probed++;
    return VB_OK;
}

static vb_status scan_all(vb_ann_search *search, const vb_team *team, vb_error *error)
{
    size_t cells = search->probe.model->cells.count;
    tally seen = {0};
    for (size_t cell = 0; cell < cells && seen.entries < team->entries; cell++)
        VB_TRY(scan_cell(&seen, search, team, cell, VB_MIN(cell + 1, cells - 1), error));
    return VB_OK;
}

/* Raises the budget, which has been spent, if the mask calls for more. */
static double revise(const vb_ann_query *query, const vb_team *team, tally seen)
{
    double k = (double)query->k;
    if (seen.allowed < 2 * k) /* a row may have two entries */
        return seen.entries + 1;
    if (seen.allowed == seen.entries)
        return 0;
    double budget = budget_for(query, team, k * seen.entries / seen.allowed);
    return VB_MIN(budget, 1.25 * seen.entries);
}

static vb_status scan_team(bool *completed, vb_ann_search *search, const vb_team *team,
                           double budget, double most, vb_error *error)
{
    const vb_ann_query *query = search->query;
    if (budget >= 0.99 * team->entries)
        return scan_all(search, team, error);
    vb_route route;
    VB_TRY_ALLOC(vb_route_start(&route, &search->scratch->route, &search->probe), error);
    for (size_t part = 0; search->probe.model->metric == VB_METRIC_DOT && part < query->part_count;
         part++)
        if (is_member(query, team, part))
            vb_route_allow_for(&route, &search->probe, query->parts[part].segment->reaches);
    tally seen = {0};
    do {
        double cells = (budget - seen.entries) / team->entries * (double)route.cells;
        vb_route_advance(&route,
                         (size_t)cells + 2 +
                             (size_t)(seen.entries / team->entries * (double)route.cells) / 2);
        for (size_t at = 0; at < route.count; at++) {
            size_t next = route.batch[VB_MIN(at + 1, route.count - 1)];
            VB_TRY(scan_cell(&seen, search, team, route.batch[at], next, error));
            budget = seen.entries < budget ? budget : revise(query, team, seen);
            if (seen.entries >= VB_MIN(budget, team->entries))
                return VB_OK;
            *completed = seen.entries < most;
            if (!*completed)
                return VB_OK;
        }
    } while (route.count);
    return VB_OK;
}

vb_status vb_scan_lists(bool *completed, vb_ann_search *search, const vb_search_plan *plan,
                        vb_error *error)
{
    const vb_ann_query *query = search->query;
    double most = plan->sweep_cost / vb_effort_cost(search->probe.model, (vb_effort){1, 0});
    VB_TRY_ALLOC(
        vb_pool_init(&search->pool, &search->scratch->pool, vb_pool_capacity(search->wanted)),
        error);
    *completed = true;
    if (plan->typical.rows > 0)
        VB_TRY(scan_team(completed, search, &plan->typical, plan->typical_effort.scanned, most,
                         error));
    for (size_t part = 0; *completed && part < query->part_count; part++) {
        vb_team team = lone_team(query, part);
        if (team.rows > 0 && !vb_footer_is_typical(footer_of(query, part)))
            VB_TRY(
                scan_team(completed, search, &team, effort_for(query, &team).scanned, most, error));
    }
    vb_pool_trim(&search->pool, search->wanted, search->wanted + search->wanted / 8);
    return VB_OK;
}
