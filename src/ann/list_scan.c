#include "ann/list_scan.h"

#include <math.h>

#include "ann/assign.h"
#include "ann/pool.h"

static bool is_dense(const vb_team *team)
{
    return team->allowed >= 0.9 * team->rows;
}

/* A small segment's list is scanned too soon to be prefetched along the way. */
static void prefetch_small_lists(const vb_pursuit *pursuit, const vb_team *team, size_t cell,
                                 size_t next_cell)
{
    size_t size = vb_block_size(pursuit->aim.model->codebook.codes);
    for (size_t part = 0; team->typical && part < pursuit->query->part_count; part++) {
        vb_list *lists = pursuit->query->parts[part].segment->lists;
        const uint8_t *blocks = part == team->leader ? NULL : vb_slot_get(&lists[next_cell].blocks);
        for (size_t at = 0; blocks && next_cell != cell && at < size; at += VB_CACHE_LINE)
            __builtin_prefetch(blocks + at);
    }
}

static vb_status scan_cell(vb_visit *visit, vb_pursuit *pursuit, const vb_team *team,
                           size_t next_cell, vb_error *error)
{
    const vb_ann_query *query = pursuit->query;
    prefetch_small_lists(pursuit, team, visit->cell, next_cell);
    for (size_t part = 0; part < query->part_count; part++) {
        const vb_ann_segment *segment = query->parts[part].segment;
        vb_list *list = &segment->lists[visit->cell];
        if (list->entries == 0 || !vb_team_has(team, query, part))
            continue;
        const uint8_t *blocks = vb_slot_get(&list->blocks);
        vb_unit_reader reading = {segment, &pursuit->scratch->unit, true,
                                  &pursuit->scratch->staging};
        if (!blocks)
            VB_TRY(vb_blame(pursuit, part, vb_read_list(&blocks, reading, visit->cell, error)));
        const uint8_t *next = vb_slot_get(&segment->lists[next_cell].blocks);
        vb_list_scan scan = {.table = pursuit->aim.table,
                             .cell_key = visit->key,
                             .tail = pursuit->aim.tail,
                             .first_id = pursuit->first_ids[part],
                             .allowed = query->parts[part].allowed,
                             .mask_is_dense = query->parts[part].allowed && is_dense(team)};
        visit->allowed += (uint32_t)vb_pool_scan(&pursuit->pool, vb_pursuit_kept(pursuit), &scan,
                                                 blocks, list->entries, next ? next : blocks);
        visit->entries += list->entries;
    }
    return VB_OK;
}

static vb_status visit_now(vb_haul *haul, vb_pursuit *pursuit, const vb_team *team, uint32_t cell,
                           size_t next_cell, vb_error *error)
{
    vb_visit visit = {.cell = cell, .key = pursuit->aim.cell_keys[cell]};
    VB_TRY(scan_cell(&visit, pursuit, team, next_cell, error));
    vb_haul_add(haul, pursuit->query->k, visit.entries, visit.allowed);
    pursuit->result->cells_probed += visit.entries > 0;
    pursuit->result->rows_scanned += visit.entries;
    return VB_OK;
}

/* Needs no order, so a tiny segment costs little more than its rows. */
static vb_status scan_all(vb_pursuit *pursuit, const vb_team *team, vb_error *error)
{
    size_t cells = pursuit->aim.model->cells.count;
    const vb_list *lists = pursuit->query->parts[team->leader].segment->lists;
    if (team->allowed < team->rows) /* out of order, the mask cannot be judged */
        pursuit->scarcity = VB_MAX(pursuit->scarcity, team->typical ? 4 : 1);
    vb_haul haul = {0};
    for (uint32_t cell = 0; cell < cells && haul.entries < team->entries; cell++)
        if (team->typical || lists[cell].entries)
            VB_TRY(visit_now(&haul, pursuit, team, cell, VB_MIN(cell + 1, cells - 1), error));

    return VB_OK;
}

static bool start_tour(vb_tour *tour, vb_buffer *buffer, const vb_pursuit *pursuit,
                       const vb_team *team)
{
    const vb_ann_query *query = pursuit->query;
    const vb_ann_model *model = pursuit->aim.model;
    void *memory = vb_room(buffer, 1, vb_tour_size(model));
    if (!memory)
        return false;
    vb_tour_start(tour, memory, &pursuit->aim);
    for (size_t part = 0; model->metric == VB_METRIC_DOT && part < query->part_count; part++)
        if (vb_team_has(team, query, part))
            vb_tour_allow_for(tour, &pursuit->aim, query->parts[part].segment->reaches);
    return true;
}

/* Takes as many cells as would spend the budget, and more each time that this falls short. */
static bool advance_tour(vb_tour *tour, const vb_team *team, double budget, double spent)
{
    double cells = (budget - spent) / team->entries * (double)tour->cells;
    vb_tour_advance(tour, (size_t)VB_MAX(cells, 0) + 1 + tour->count / 2);
    return tour->count > 0;
}

/* Whether a list of the cell would have to be read on its own, from a slow source. */
static bool is_absent(const vb_pursuit *pursuit, const vb_team *team, size_t part, size_t cell)
{
    const vb_ann_segment *segment = pursuit->query->parts[part].segment;
    return segment->source.read_many == pursuit->plan->read_many && segment->lists[cell].entries &&
           !vb_slot_get(&segment->lists[cell].blocks) && vb_team_has(team, pursuit->query, part);
}

static bool must_fetch(const vb_pursuit *pursuit, const vb_team *team, size_t cell)
{
    for (size_t part = 0; pursuit->plan->read_many && part < pursuit->query->part_count; part++)
        if (is_absent(pursuit, team, part, cell) &&
            vb_staging_lacks(&pursuit->scratch->staging,
                             vb_list_range(pursuit->query->parts[part].segment, cell)))
            return true;
    return false;
}

/* False once the wave is full. */
static bool order_cell(const vb_pursuit *pursuit, const vb_team *team, size_t cell)
{
    vb_staging *staging = &pursuit->scratch->staging;
    for (size_t part = 0; part < pursuit->query->part_count; part++)
        if (is_absent(pursuit, team, part, cell))
            vb_staging_order(staging, vb_list_range(pursuit->query->parts[part].segment, cell));
    return vb_staging_has_room(staging);
}

static double entries_in(const vb_pursuit *pursuit, const vb_team *team, size_t cell)
{
    double entries = 0;
    for (size_t part = 0; part < pursuit->query->part_count; part++)
        if (vb_team_has(team, pursuit->query, part))
            entries += pursuit->query->parts[part].segment->lists[cell].entries;
    return entries;
}

/* Orders the lists that a scan would meet after `spent` entries and within `budget`. */
static bool order_ahead(const vb_pursuit *pursuit, const vb_team *team, double spent, double budget)
{
    vb_tour tour;
    if (!start_tour(&tour, &pursuit->scratch->foresight, pursuit, team))
        return false;
    budget = VB_MIN(pursuit->plan->masked ? 2 * budget : budget, team->entries);
    for (double entries = 0; entries < budget && advance_tour(&tour, team, budget, entries);) {
        for (size_t at = 0; at < tour.count && entries < budget; at++) {
            if (entries >= spent && !order_cell(pursuit, team, tour.batch[at]))
                return true;
            entries += entries_in(pursuit, team, tour.batch[at]);
        }
    }
    return true;
}

/* The lone teams come after the typical one, and share its wave. */
static vb_status fetch_ahead(const vb_pursuit *pursuit, const vb_team *team, double spent,
                             double budget, vb_error *error)
{
    const vb_ann_query *query = pursuit->query;
    vb_staging_clear(&pursuit->scratch->staging);
    VB_TRY_ALLOC(order_ahead(pursuit, team, spent, VB_MAX(budget, 2 * spent)), error);
    for (size_t part = team->typical ? 0 : team->leader + 1; part < query->part_count; part++) {
        if (vb_team_has(&pursuit->plan->typical, query, part))
            continue;
        vb_team lone = vb_lone_team(query, part);
        VB_TRY_ALLOC(order_ahead(pursuit, &lone, 0, lone.effort.scanned), error);
    }
    return vb_staging_fetch(&pursuit->scratch->staging, pursuit->plan->read_many, error);
}

/* No curve tells how far the rows of a shunned query are spread, so its scan goes on, half as far
 * again each time, for as long as that brings it nearer rows. `bar` is the k-th key last time. */
static bool is_still_gaining(float *bar, vb_pursuit *pursuit)
{
    const vb_ann_query *query = pursuit->query;
    vb_pool *pool = &pursuit->pool;
    size_t nearer = vb_kernels_in_use()->count_below(pool->keys, *bar, vb_pool_pad(pool));
    bool first = *bar == INFINITY;
    *bar = vb_value_at_rank(pool->keys, pool->count, query->k - 1);
    return first || (double)nearer + 1 > (double)query->k * (1 + (1 - query->recall) / 2);
}

static double next_budget(float *bar, vb_pursuit *pursuit, const vb_haul *haul, const vb_team *team)
{
    double budget = vb_haul_budget(haul, team, pursuit->query);

    if (budget <= haul->entries && vb_pursuit_is_shunned(pursuit) && is_still_gaining(bar, pursuit))
        budget = 1.5 * haul->entries;
    return VB_MIN(budget, team->entries);
}

vb_status vb_scan_team(bool *completed, vb_pursuit *pursuit, const vb_team *team, vb_error *error)
{
    double budget = team->effort.scanned;
    if (team->rows == 0 || (budget >= 0.99 * team->entries && !pursuit->plan->read_many))
        return scan_all(pursuit, team, error);
    double most = pursuit->plan->sweep_cost / vb_effort_cost(pursuit->aim.model, (vb_effort){1, 0});
    vb_tour tour;
    VB_TRY_ALLOC(start_tour(&tour, &pursuit->scratch->tour, pursuit, team), error);
    vb_haul haul = {0};
    float bar = INFINITY;
    while (haul.entries < budget && advance_tour(&tour, team, budget, haul.entries)) {
        for (size_t at = 0; at < tour.count && haul.entries < budget; at++) {
            size_t next = tour.batch[VB_MIN(at + 1, tour.count - 1)];
            if (must_fetch(pursuit, team, tour.batch[at]))
                VB_TRY(fetch_ahead(pursuit, team, haul.entries, budget, error));
            VB_TRY(visit_now(&haul, pursuit, team, tour.batch[at], next, error));
            vb_pursuit_note(pursuit, &haul, team);
            if (haul.entries >= budget)
                budget = next_budget(&bar, pursuit, &haul, team);
            if (budget > most && haul.entries < budget) {
                *completed = false;
                return VB_OK;
            }
        }
    }
    return VB_OK;
}

vb_status vb_scan_lone_teams(bool *completed, vb_pursuit *pursuit, vb_error *error)
{
    const vb_ann_query *query = pursuit->query;
    for (size_t part = 0; *completed && part < query->part_count; part++) {
        if (vb_team_has(&pursuit->plan->typical, query, part))
            continue;
        vb_team team = vb_lone_team(query, part);
        VB_TRY(vb_scan_team(completed, pursuit, &team, error));
    }
    return VB_OK;
}

vb_status vb_plan_visits(const vb_pursuit *pursuit, uint32_t number, vb_error *error)
{
    const vb_team *team = &pursuit->typical;
    /* Under a mask, a little more makes it rare that a query must be searched again. */
    double extra = !pursuit->plan->masked ? 1 : is_dense(team) ? 1.06 : 1.25;
    double budget = VB_MIN(team->effort.scanned * extra, team->entries);
    double entries = 0;
    vb_tour tour;
    VB_TRY_ALLOC(start_tour(&tour, &pursuit->scratch->tour, pursuit, team), error);
    while (entries < budget && advance_tour(&tour, team, budget, entries)) {
        for (size_t at = 0; at < tour.count && entries < budget; at++) {
            uint32_t cell = tour.batch[at];
            vb_visit visit = {.pursuit = number, .cell = cell, .key = pursuit->aim.cell_keys[cell]};
            vb_buffer_append(&pursuit->scratch->visits, &visit, sizeof visit);
            entries += entries_in(pursuit, team, cell);
        }
    }
    return vb_buffer_check(&pursuit->scratch->visits, error);
}

static void prefetch_pursuit(const vb_pursuit *pursuit, size_t codes)
{
    const uint8_t *table = (const uint8_t *)pursuit->aim.table;
    for (size_t at = 0; at <= codes * VB_CODEWORDS; at += VB_CACHE_LINE)
        __builtin_prefetch(table + at);
    __builtin_prefetch(pursuit->pool.keys + pursuit->pool.count);
    __builtin_prefetch(pursuit->pool.ids + pursuit->pool.count);
}

static vb_status fetch_visits(const vb_pursuit *pursuit, const vb_visit *visits,
                              const uint32_t *order, size_t count, vb_error *error)
{
    vb_staging_clear(&pursuit->scratch->staging);
    for (size_t at = 0; at < count; at++) {
        uint32_t cell = visits[order[at]].cell;
        if ((at == 0 || cell != visits[order[at - 1]].cell) &&
            !order_cell(pursuit, &pursuit->plan->typical, cell))
            break;
    }
    return vb_staging_fetch(&pursuit->scratch->staging, pursuit->plan->read_many, error);
}

/* Each pursuit's nearest cell comes before all others, so that its pool soon has a tight limit;
 * but not if that could fetch a list twice. */
vb_status vb_make_visits(vb_pursuit *pursuits, vb_error *error)
{
    const vb_ann_model *model = pursuits->aim.model;
    vb_ann_scratch *scratch = pursuits->scratch;
    vb_visit *visits = (vb_visit *)scratch->visits.data;
    size_t count = scratch->visits.size / sizeof *visits;
    size_t cells = model->cells.count;
    uint32_t *turns = vb_room(&scratch->schedule, 2 * count + 2 * cells, sizeof *turns);
    VB_TRY_ALLOC(turns, error);
    uint32_t *order = turns + count;
    for (size_t at = 0; at < count; at++) {
        bool nearest = at == 0 || visits[at].pursuit != visits[at - 1].pursuit;
        turns[at] = visits[at].cell + (uint32_t)(nearest && !pursuits->plan->read_many ? 0 : cells);
    }
    vb_sort_by_bucket(order, order + count, 2 * cells, turns, count);
    for (size_t at = 0; at < count; at++) {
        vb_visit *visit = &visits[order[at]];
        const vb_visit *next = &visits[order[VB_MIN(at + 1, count - 1)]];
        __builtin_prefetch(&visits[order[VB_MIN(at + 4, count - 1)]]);
        __builtin_prefetch(&pursuits[visits[order[VB_MIN(at + 2, count - 1)]].pursuit].pool);
        prefetch_pursuit(&pursuits[next->pursuit], model->codebook.codes);
        if (must_fetch(pursuits, &pursuits->plan->typical, visit->cell))
            VB_TRY(fetch_visits(pursuits, visits, order + at, count - at, error));
        VB_TRY(scan_cell(visit, &pursuits[visit->pursuit], &pursuits->plan->typical, next->cell,
                         error));
    }
    return VB_OK;
}
