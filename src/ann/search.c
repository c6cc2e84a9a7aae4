#include "ann/search.h"

#include "ann/list_scan.h"
#include "ann/pool.h"
#include "ann/refine.h"

#define CLEARANCE 1.2F

enum {
    FEWEST_TOGETHER = 6,
    TOGETHER_SIZE = 16 << 20, /* of the state of the pursuits that share a pass over the lists */
};

static void release(void *resource)
{
    vb_buffer *buffers = resource;
    for (size_t at = 0; at < offsetof(vb_ann_scratch, staging) / sizeof *buffers; at++)
        vb_buffer_release(&buffers[at]);
    vb_staging_release(&((vb_ann_scratch *)resource)->staging);
}

vb_ann_scratch *vb_ann_scratch_new(vb_arena *arena)
{
    vb_ann_scratch *scratch = VB_NEW(arena, vb_ann_scratch);
    return scratch && vb_arena_defer(arena, release, scratch) ? scratch : NULL;
}

static vb_status number_rows(vb_pursuit *pursuit, vb_error *error)
{
    const vb_ann_query *query = pursuit->query;
    uint32_t *ids = vb_room(&pursuit->scratch->first_ids, query->part_count + 1, sizeof *ids);
    VB_TRY_ALLOC(ids, error);
    pursuit->first_ids = ids;
    ids[0] = 0;
    for (size_t part = 0; part < query->part_count; part++)
        if (!VB_CHECKED_ADD(&ids[part + 1], ids[part],
                            query->parts[part].segment->footer.ordinal_end))
            return vb_blame(pursuit, part,
                            VB_FAIL(error, VB_UNSUPPORTED,
                                    "the segments of one index model hold more than %u rows",
                                    UINT32_MAX));
    return VB_OK;
}

/* A row may have two entries in the pool. */
static size_t first_pool_size(const vb_ann_query *query, const vb_effort_plan *plan, float hardness)
{
    bool takes_all = plan->effort.refined >= 0.99 * plan->entries;
    double refined = plan->effort.refined * (takes_all ? 1 : vb_refining_factor(hardness));
    return (size_t)VB_MIN(VB_MAX(refined, 2 * (double)query->k), plan->entries + 1);
}

static void take_up(vb_pursuit *pursuit, vb_aim aim)
{
    pursuit->aim = aim;
    pursuit->typical = vb_team_for(&pursuit->plan->typical, pursuit->query, aim.gap);
    pursuit->wanted = first_pool_size(pursuit->query, pursuit->plan, pursuit->typical.hardness);
}

static bool lists_pay(const vb_pursuit *pursuit)
{
    vb_effort effort = {pursuit->plan->effort.scanned, (float)pursuit->wanted};
    return vb_effort_cost(pursuit->aim.model, effort) < pursuit->plan->sweep_cost;
}

/* A search is not `settled`, and needs a larger pool, if rows that the scan turned away may be as
 * near as those that it kept: because even the records cannot tell most of the pool apart, or,
 * where no curve applies, because the pool ended within the scan's noise of the k-th row. */
static vb_status narrow_pool(bool *settled, vb_pursuit *pursuit, vb_error *error)
{
    size_t k = pursuit->query->k;
    size_t wanted = vb_pursuit_kept(pursuit);
    vb_pool_trim(&pursuit->pool, wanted, wanted + wanted / 8);
    bool full = pursuit->pool.count >= wanted;
    VB_TRY_ALLOC(vb_drop_repeats(pursuit), error);
    *settled = true;
    if (pursuit->query->skip_refinement)
        return VB_OK;
    size_t refined = pursuit->pool.count;
    float limit = pursuit->pool.limit;
    VB_TRY(vb_refine(pursuit, error));
    bool blurred = 2 * pursuit->pool.count > refined + k + 2;
    bool cramped =
        vb_pursuit_is_shunned(pursuit) && limit - pursuit->pool.limit < CLEARANCE * pursuit->noise;
    *settled = !full || !(blurred || cramped);
    return VB_OK;
}

static vb_status propose(const vb_pursuit *pursuit, vb_error *error)
{
    size_t count = pursuit->result->count = pursuit->pool.count;
    vb_ann_candidate *candidates = (vb_ann_candidate *)vb_buffer_extend(
        &pursuit->scratch->candidates, count * sizeof *candidates);
    VB_TRY_ALLOC(candidates, error);
    for (size_t at = 0; at < count; at++)
        candidates[at] = vb_candidate_of(pursuit, pursuit->pool.ids[at]);
    return VB_OK;
}

static vb_status pursue_alone(vb_pursuit pursuit, const float *vector, vb_error *error)
{
    const vb_ann_model *model = pursuit.aim.model;
    vb_ann_scratch *scratch = pursuit.scratch;
    size_t aim_size = vb_aim_size(model);
    uint8_t *memory = vb_room(&scratch->aim, 1, aim_size + model->cells.count * sizeof(float));
    void *aiming = vb_room(&scratch->aiming, 1, vb_aiming_size(model, 1));
    VB_TRY_ALLOC(memory && aiming, error);
    vb_aim aim = vb_aim_in(memory, model, (float *)(memory + aim_size));
    vb_take_aim(&aim, 1, aiming, vector, false);
    take_up(&pursuit, aim);

    for (bool completed = true; lists_pay(&pursuit); pursuit.wanted *= 4) {
        pursuit.most = pursuit.wanted * (pursuit.plan->masked ? VB_MOST_SCARCITY : 1);
        size_t capacity = vb_pool_capacity(pursuit.most);
        void *pool = vb_room(&scratch->pool, 1, vb_pool_size(capacity));
        VB_TRY_ALLOC(pool, error);
        pursuit.pool = vb_pool_in(pool, capacity);
        VB_TRY(vb_scan_team(&completed, &pursuit, &pursuit.typical, error));
        VB_TRY(vb_scan_lone_teams(&completed, &pursuit, error));
        if (!completed)
            break;
        bool settled;
        VB_TRY(narrow_pool(&settled, &pursuit, error));
        if (settled)
            return propose(&pursuit, error);
    }
    VB_TRY(vb_pool_every_row(&pursuit, error));
    VB_TRY(vb_refine(&pursuit, error));
    return propose(&pursuit, error);
}

/* Pursuits that share a pass over the lists. */
typedef struct party {
    vb_pursuit *pursuits;
    bool *completed;
    const float *vectors;
    size_t count;
} party;

static size_t member_size(const vb_pursuit *pattern)
{
    size_t most = first_pool_size(pattern->query, pattern->plan, VB_MOST_HARDNESS);
    return vb_aim_size(pattern->aim.model) + vb_pool_size(vb_pool_capacity(most));
}

static vb_status set_out(party *all, vb_pursuit pattern, vb_error *error)
{
    const vb_ann_model *model = pattern.aim.model;
    size_t size = member_size(&pattern);
    size_t cells = model->cells.count;
    size_t keys = VB_AIMED_AT_ONCE * cells;
    uint8_t *memory =
        vb_room(&pattern.scratch->pursuits, all->count, size + sizeof pattern + sizeof(bool));
    float *cell_keys = vb_room(&pattern.scratch->aiming, 1,
                               keys * sizeof(float) + vb_aiming_size(model, VB_AIMED_AT_ONCE));
    VB_TRY_ALLOC(memory && cell_keys, error);
    all->pursuits = (vb_pursuit *)(memory + all->count * size);
    all->completed = (bool *)(all->pursuits + all->count);
    pattern.scratch->visits.size = 0;
    for (size_t first = 0; first < all->count; first += VB_AIMED_AT_ONCE) {
        size_t count = VB_MIN(all->count - first, VB_AIMED_AT_ONCE);
        vb_aim aims[VB_AIMED_AT_ONCE];
        for (size_t at = 0; at < count; at++)
            aims[at] = vb_aim_in(memory + (first + at) * size, model, cell_keys + at * cells);
        vb_take_aim(aims, count, cell_keys + keys, all->vectors + first * model->dimension, false);
        for (size_t at = first; at < first + count; at++, pattern.result++) {
            vb_pursuit *pursuit = &all->pursuits[at];
            *pursuit = pattern;
            take_up(pursuit, aims[at - first]);
            pursuit->most = pursuit->wanted;
            pursuit->pool = vb_pool_in(memory + at * size + vb_aim_size(model),
                                       vb_pool_capacity(pursuit->most));
            all->completed[at] = true;
            VB_TRY(vb_scan_lone_teams(&all->completed[at], pursuit, error));
            VB_TRY(vb_plan_visits(pursuit, (uint32_t)at, error));
        }
    }
    return VB_OK;
}

/* Whether the visits from `*next` on that were this pursuit's went as deep as its mask needs. */
static bool went_deep_enough(vb_pursuit *pursuit, size_t number, size_t *next)
{
    const vb_buffer *buffer = &pursuit->scratch->visits;
    const vb_visit *visits = (const vb_visit *)buffer->data;
    const vb_team *team = &pursuit->typical;
    vb_haul haul = {0};
    for (; *next < buffer->size / sizeof *visits && visits[*next].pursuit == number; ++*next) {
        vb_haul_add(&haul, pursuit->query->k, visits[*next].entries, visits[*next].allowed);
        pursuit->result->cells_probed++;
    }
    pursuit->result->rows_scanned += (size_t)haul.entries;
    vb_pursuit_note(pursuit, &haul, team);
    return haul.entries >= team->entries ||
           (haul.entries >= vb_haul_budget(&haul, team, pursuit->query) &&
            !vb_pursuit_is_shunned(pursuit));
}

/* Whichever query the common pass does not settle is searched again, alone. */
static vb_status pursue_together(vb_pursuit pattern, const float *vectors, size_t count,
                                 vb_error *error)
{
    party all = {.vectors = vectors, .count = count};
    VB_TRY(set_out(&all, pattern, error));
    VB_TRY(vb_make_visits(all.pursuits, error));
    for (size_t at = 0, next_visit = 0; at < count; at++, pattern.result++) {
        vb_pursuit *pursuit = &all.pursuits[at];
        bool settled = went_deep_enough(pursuit, at, &next_visit) && all.completed[at];
        if (settled)
            VB_TRY(narrow_pool(&settled, pursuit, error));
        VB_TRY(settled ? propose(pursuit, error)
                       : pursue_alone(pattern, vectors + at * pattern.aim.model->dimension, error));
    }
    return VB_OK;
}

/* Sparse masks are uneven from list to list, so their depth cannot be planned. */
static size_t party_size(const vb_pursuit *pattern, size_t count)
{
    const vb_team *team = &pattern->plan->typical;
    if (count < FEWEST_TOGETHER || team->allowed <= team->rows / 4 || !lists_pay(pattern))
        return 1;
    double visits = team->effort.scanned / team->entries * (double)pattern->aim.model->cells.count;
    size_t most = TOGETHER_SIZE / (member_size(pattern) + 2 * (size_t)visits * sizeof(vb_visit));
    return most < FEWEST_TOGETHER ? 1 : vb_divide_up(count, vb_divide_up(count, most));
}

static vb_status pursue_all(vb_pursuit pattern, const float *vectors, size_t count, vb_error *error)
{
    VB_TRY(number_rows(&pattern, error));
    for (size_t size; count > 0; count -= size, pattern.result += size) {
        size = party_size(&pattern, count);
        VB_TRY(size == 1 ? pursue_alone(pattern, vectors, error)
                         : pursue_together(pattern, vectors, size, error));
        vectors += size * pattern.aim.model->dimension;
    }
    return VB_OK;
}

vb_status vb_ann_search_batch(vb_ann_result *out, vb_ann_scratch *scratch,
                              const vb_ann_query *query, const float *vectors, size_t count,
                              vb_error *error)
{
    for (size_t at = 0; at < count; at++)
        out[at] = (vb_ann_result){0};
    if (query->part_count == 0 || query->k == 0 || count == 0)
        return VB_OK;
    vb_effort_plan plan = vb_effort_plan_for(query);
    vb_pursuit pattern = {.query = query,
                          .plan = &plan,
                          .scratch = scratch,
                          .result = out,
                          .aim = {.model = query->parts->segment->model},
                          .wanted = first_pool_size(query, &plan, 1),
                          .scarcity = 1};
    scratch->candidates.size = 0;
    vb_status status = pursue_all(pattern, vectors, count, error);
    vb_staging_release(&scratch->staging);
    if (status != VB_OK) {
        for (size_t at = 0; at < count; at++)
            out->failed_part = VB_MAX(out->failed_part, out[at].failed_part);
        release(scratch); /* which forgets any failed allocation */
        return status;
    }
    const vb_ann_candidate *candidates = (const vb_ann_candidate *)scratch->candidates.data;
    for (size_t at = 0; at < count; candidates += out[at++].count)
        out[at].candidates = candidates;
    return VB_OK;
}

vb_status vb_ann_search_one(vb_ann_result *out, vb_ann_scratch *scratch, const vb_ann_query *query,
                            const float *vector, vb_error *error)
{
    return vb_ann_search_batch(out, scratch, query, vector, 1, error);
}

double vb_ann_search_cost(const vb_ann_query *query)
{
    if (query->part_count == 0)
        return 0;
    const vb_ann_model *model = query->parts->segment->model;
    vb_effort_plan plan = vb_effort_plan_for(query);
    /* The model is mostly in the cache, where a byte takes a third as long. */
    double routing = (double)(model->width * (model->dimension + model->cells.count)) / 3;
    double bytes = routing + VB_MIN(vb_effort_cost(model, plan.effort), plan.sweep_cost);
    size_t verified = query->skip_refinement ? first_pool_size(query, &plan, 1) : query->k;
    return bytes / (double)(model->dimension * sizeof(float) + VB_CACHE_LINE) + (double)verified;
}
