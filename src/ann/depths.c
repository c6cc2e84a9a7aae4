#include "ann/depths.h"

#include "base/bits.h"

enum {
    NEIGHBOURS = VB_CURVE_LARGEST_K,
    FILTER_BITS_FOR_A_SLOT = 8,
};

vb_router *vb_routers_new(vb_arena *arena, const vb_ann_builder *builder)
{
    const vb_ann_model *model = builder->model;
    size_t count = vb_run_threads(builder->run);
    vb_router *routers = vb_arena_alloc(arena, count, sizeof *routers);
    for (vb_router *own = routers; routers && own < routers + count; own++) {
        *own = (vb_router){.builder = builder,
                           .aim_memory = vb_arena_alloc(arena, 1, vb_aiming_size(model, 1)),
                           .tour_memory = vb_arena_alloc(arena, 1, vb_tour_size(model)),
                           .depths = vb_arena_alloc(arena, model->cells.count, sizeof(uint32_t))};
        if (!own->aim_memory || !own->tour_memory || !own->depths)
            return NULL;
    }
    return routers;
}

bool vb_aim_init(vb_aim *aim, vb_arena *arena, const vb_ann_model *model)
{
    void *memory = vb_arena_alloc(arena, 1, vb_aim_size(model));
    *aim = vb_aim_in(memory, model, vb_arena_alloc(arena, model->cells.count, sizeof(float)));
    return memory && aim->cell_keys;
}

void vb_router_start(vb_router *router, vb_aim *aim, const float *query)
{
    const vb_ann_builder *builder = router->builder;
    vb_take_aim(aim, 1, router->aim_memory, query, true);
    vb_tour_start(&router->tour, router->tour_memory, aim);
    if (builder->model->metric == VB_METRIC_DOT)
        vb_tour_allow_for(&router->tour, aim, builder->reaches);
    memset(router->depths, 0xff, builder->model->cells.count * sizeof(uint32_t));
    router->passed = 0;
}

bool vb_router_advance(vb_router *router, double hardness, uint32_t most)
{
    vb_tour *tour = &router->tour;
    vb_tour_advance(tour, VB_TOUR_BATCH);
    for (size_t at = 0; at < tour->count && router->passed < most; at++) {
        router->depths[tour->batch[at]] = (uint32_t)router->passed + 1;
        router->passed += router->builder->list_sizes[tour->batch[at]] / hardness;
    }
    return tour->count && router->passed < most;
}

/* A row that is some query's neighbour. */
typedef struct sought {
    uint32_t ordinal; /* VB_NOWHERE in a free slot */
    uint32_t cells[2];
} sought;

typedef struct survey {
    uint32_t *depths;
    float *gaps;
    vb_router *routers;
    const vb_neighbour_search *search;
    const uint32_t *neighbours;
    sought *slots;
    size_t slot_count; /* a power of two */
    uint8_t *filter;   /* spares most entries a look at the slots, which the cache does not hold */
    vb_aim *aims;      /* for each thread */
} survey;

/* The ordinal's slot, or the free one where it would go. */
static sought *slot_for(const survey *self, uint32_t ordinal)
{
    for (uint64_t at = ordinal * UINT64_C(0x9e3779b97f4a7c15) >> 32;; at++) {
        sought *slot = &self->slots[at & (self->slot_count - 1)];
        if (slot->ordinal == ordinal || slot->ordinal == VB_NOWHERE)
            return slot;
    }
}

static size_t filter_bit(const survey *self, uint32_t ordinal)
{
    return ordinal & (self->slot_count * FILTER_BITS_FOR_A_SLOT - 1);
}

static bool list_neighbours(survey *self, vb_arena *arena)
{
    size_t count = self->search->count * NEIGHBOURS;
    for (self->slot_count = 1; self->slot_count < 2 * count;)
        self->slot_count *= 2;
    self->slots = vb_arena_alloc(arena, self->slot_count, sizeof(sought));
    self->filter = vb_bits_new(arena, self->slot_count * FILTER_BITS_FOR_A_SLOT, false);
    if (!self->slots || !self->filter)
        return false;
    memset(self->slots, 0xff, self->slot_count * sizeof(sought));
    for (size_t at = 0; at < count; at++) {
        slot_for(self, self->neighbours[at])->ordinal = self->neighbours[at];
        vb_bit_set(self->filter, filter_bit(self, self->neighbours[at]));
    }
    return true;
}

static vb_status note_cells(const survey *self, vb_arena *arena, size_t chunk, vb_error *error)
{
    const vb_shelf *shelf = &self->routers->builder->entries;
    vb_bytes entries;
    VB_TRY(vb_shelf_read(&entries, arena, shelf, chunk, error));
    for (size_t at = 0; at < entries.size; at += shelf->item_size) {
        const vb_entry *entry = (const vb_entry *)(entries.data + at);
        if (!vb_bit_get(self->filter, filter_bit(self, entry->ordinal)))
            continue;
        sought *slot = slot_for(self, entry->ordinal);
        if (slot->ordinal != VB_NOWHERE)
            slot->cells[slot->cells[0] != VB_NOWHERE] = entry->cell;
    }
    return VB_OK;
}

static vb_status find_cells(const survey *self, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status = VB_OK;
    size_t chunks = self->routers->builder->entries.chunks.count;
    for (size_t chunk = 0; status == VB_OK && chunk < chunks; chunk++, vb_arena_reset(&arena))
        status = note_cells(self, &arena, chunk, error);
    vb_arena_release(&arena);
    return status;
}

static uint32_t depth_of(const vb_router *router, uint32_t cell)
{
    return cell == VB_NOWHERE ? VB_NOWHERE : router->depths[cell];
}

static vb_status route_query(void *context, size_t query, size_t worker, vb_error *error)
{
    (void)error;
    const survey *self = context;
    vb_router *router = &self->routers[worker];
    vb_router_start(router, &self->aims[worker], vb_neighbours_query(self->search, query));
    self->gaps[query] = self->aims[worker].gap;
    bool has_more = true;
    for (size_t at = query * NEIGHBOURS; at < (query + 1) * NEIGHBOURS; at++) {
        const uint32_t *cells = slot_for(self, self->neighbours[at])->cells;
        for (;;) {
            self->depths[at] = VB_MIN(depth_of(router, cells[0]), depth_of(router, cells[1]));
            if (self->depths[at] != VB_NOWHERE || !has_more)
                break;
            has_more = vb_router_advance(router, 1, VB_NOWHERE);
        }
    }
    return VB_OK;
}

static vb_status measure(survey *self, vb_arena *arena, vb_error *error)
{
    const vb_ann_builder *builder = self->routers->builder;
    vb_run run = vb_ann_builder_quiet_run(builder);
    self->aims = vb_arena_alloc(arena, (size_t)run.threads, sizeof(vb_aim));
    VB_TRY_ALLOC(self->aims && list_neighbours(self, arena), error);
    for (int worker = 0; worker < run.threads; worker++)
        VB_TRY_ALLOC(vb_aim_init(&self->aims[worker], arena, builder->model), error);
    VB_TRY(find_cells(self, error));
    return vb_run_tasks(&run, "", self->search->count, route_query, self, error);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the tasks write them
vb_status vb_measure_depths(uint32_t *depths, float *gaps, vb_router *routers,
                            const vb_neighbour_search *search, const uint32_t *neighbours,
                            vb_error *error)
{
    survey self = {depths, gaps, routers, search, .neighbours = neighbours};
    vb_arena arena = {0};
    vb_status status = measure(&self, &arena, error);
    vb_arena_release(&arena);
    return status;
}
