/* A record's key has an error that follows from its step, so each gives an interval. The rows whose
 * intervals reach below the k-th least upper end could be among the nearest. */
#include "ann/refine.h"

#include <math.h>

#include "ann/pool.h"
#include "base/bits.h"

#define ROUNDING 0.2887F /* the deviation of a rounding error, in steps */

enum {
    PREFETCH_BYTES = 4096,
};

typedef struct refinement {
    const vb_record **records; /* NULL where one is not in memory */
    uint32_t *rows;
    float *uppers;
} refinement;

static vb_status runs_of(const vb_ordinal_run **out, vb_pursuit *pursuit, size_t part,
                         vb_error *error)
{
    vb_unit_reader reading = {pursuit->query->parts[part].segment, &pursuit->scratch->runs, true,
                              &pursuit->scratch->staging};
    return vb_blame(pursuit, part, vb_read_runs(out, reading, error));
}

static void sweep_run(vb_pool *pool, const uint8_t *allowed, size_t first, size_t end,
                      uint32_t first_id)
{
    for (size_t ordinal = first; ordinal < end; ordinal++) {
        if (allowed && (ordinal = vb_bits_next(allowed, ordinal, end)) == end)
            break;
        pool->keys[pool->count] = 0;
        pool->ids[pool->count++] = first_id + (uint32_t)ordinal;
    }
}

vb_status vb_pool_every_row(vb_pursuit *pursuit, vb_error *error)
{
    const vb_ann_query *query = pursuit->query;
    size_t most = 0;
    for (const vb_ann_part *part = query->parts; part < query->parts + query->part_count; part++) {
        const vb_segment_footer *footer = &part->segment->footer;
        most += part->allowed ? vb_bits_count(part->allowed, 0, footer->ordinal_end) : footer->rows;
    }
    void *memory = vb_room(&pursuit->scratch->pool, 1, vb_pool_size(most));
    VB_TRY_ALLOC(memory, error);
    pursuit->pool = vb_pool_in(memory, most);
    for (size_t part = 0; part < query->part_count; part++) {
        const vb_ordinal_run *runs;
        VB_TRY(runs_of(&runs, pursuit, part, error));
        for (size_t at = 0; at < query->parts[part].segment->footer.runs; at++)
            sweep_run(&pursuit->pool, query->parts[part].allowed, runs[at].ordinal,
                      runs[at].ordinal + (runs[at + 1].row - runs[at].row),
                      pursuit->first_ids[part]);
    }
    return VB_OK;
}

bool vb_drop_repeats(vb_pursuit *pursuit)
{
    vb_pool *pool = &pursuit->pool;
    size_t size = VB_CACHE_LINE;
    while (size < 8 * pool->count)
        size *= 2;
    uint32_t *seen = vb_room(&pursuit->scratch->seen, size, sizeof *seen);
    if (!seen)
        return false;
    memset(seen, 0xff, size * sizeof *seen);
    size_t kept = 0;
    for (size_t at = 0; at < pool->count; at++) {
        uint32_t id = pool->ids[at];
        size_t slot = (id * UINT64_C(0x9e3779b97f4a7c15) >> 32) & (size - 1);
        while (VB_MIN(seen[slot] ^ id, ~seen[slot])) /* another id is there */
            slot = (slot + 1) & (size - 1);
        pool->ids[kept] = id;
        pool->keys[kept] = pool->keys[at];
        kept += seen[slot] != id;
        seen[slot] = id;
    }
    pool->count = kept;
    return true;
}

static vb_status locate_records(refinement *out, vb_pursuit *pursuit, vb_error *error)
{
    size_t size = vb_record_size(pursuit->aim.model);
    const vb_ordinal_run *runs = NULL;
    size_t runs_part = 0;
    for (size_t at = 0; at < pursuit->pool.count; at++) {
        vb_ann_candidate place = vb_candidate_of(pursuit, pursuit->pool.ids[at]);
        const vb_ann_segment *segment = pursuit->query->parts[place.part].segment;
        uint32_t row = place.ordinal;
        if (segment->footer.rows != segment->footer.ordinal_end) {
            if (!runs || runs_part != place.part)
                VB_TRY(runs_of(&runs, pursuit, runs_part = place.part, error));
            const vb_ordinal_run *run = vb_run_from(runs, segment->footer.runs, place.ordinal);
            if (run->ordinal > place.ordinal)
                return vb_blame(pursuit, place.part,
                                VB_FAIL(error, VB_CORRUPT, "the index segment lacks a listed row"));
            row = run->row + (place.ordinal - run->ordinal);
        }
        const uint8_t *page = vb_slot_get(&segment->pages[row / VB_PAGE_RECORDS]);
        out->rows[at] = row;
        out->records[at] = page ? (const vb_record *)(page + row % VB_PAGE_RECORDS * size) : NULL;
        __builtin_prefetch(out->records[at]);
    }
    return VB_OK;
}

static float deviations_for(double recall)
{
    return recall <= 0.96 ? 1.5F : recall <= 0.99 ? 2 : recall < 1 ? 3 : 5;
}

/* Leaves each lower end as the row's key. */
static vb_status measure_records(const refinement *located, vb_pursuit *pursuit, vb_error *error)
{
    const vb_kernels *kernels = vb_kernels_in_use();
    const vb_aim *aim = &pursuit->aim;
    size_t dimension = aim->model->dimension;
    bool dot = aim->model->metric == VB_METRIC_DOT;
    float deviations = deviations_for(pursuit->query->recall);
    size_t count = pursuit->pool.count;
    size_t lead = vb_divide_up(PREFETCH_BYTES, vb_record_size(aim->model));
    float squares = 0;
    for (size_t at = 0; at < count; at++) {
        const vb_record *record = located->records[at];
        if (!record) {
            size_t part = vb_candidate_of(pursuit, pursuit->pool.ids[at]).part;
            vb_unit_reader reading = {pursuit->query->parts[part].segment, &pursuit->scratch->unit,
                                      true, &pursuit->scratch->staging};
            VB_TRY(vb_blame(pursuit, part,
                            vb_read_record(&record, reading, located->rows[at], error)));
        }
        const vb_record *later = located->records[VB_MIN(at + lead, count - 1)];
        int32_t product =
            kernels->dot_bytes(aim->words.values, record->bytes, dimension, later ? later : record);
        float key =
            (dot ? 0 : record->square) - 2 * aim->words.factor * record->step * (float)product;
        float rounding = ROUNDING * record->step;
        float doubt = dot ? 2 * rounding + 2e-5F * sqrtf(record->square)
                          : 2 * rounding * sqrtf(fabsf(key + aim->square)) +
                                rounding * rounding * (float)dimension +
                                1e-5F * (aim->square + record->square);
        float surprise = key - pursuit->pool.keys[at];
        squares += surprise * surprise;
        pursuit->pool.keys[at] = key - deviations * doubt;
        located->uppers[at] = key + deviations * doubt;
    }
    pursuit->noise = sqrtf(squares / (float)count);
    return VB_OK;
}

vb_status vb_refine(vb_pursuit *pursuit, vb_error *error)
{
    vb_pool *pool = &pursuit->pool;
    size_t count = pool->count;
    if (count <= pursuit->query->k)
        return VB_OK;
    size_t padded = vb_round_up(count, VB_PANEL);
    refinement located;
    located.records = vb_room(&pursuit->scratch->refinement, padded,
                              sizeof(const vb_record *) + sizeof(uint32_t) + sizeof(float));
    VB_TRY_ALLOC(located.records, error);
    located.rows = (uint32_t *)(located.records + padded);
    located.uppers = (float *)(located.rows + padded);
    VB_TRY(locate_records(&located, pursuit, error));
    VB_TRY(measure_records(&located, pursuit, error));
    pursuit->result->rows_refined += count;

    for (size_t at = count; at < padded; at++)
        located.uppers[at] = INFINITY;
    vb_pool_pad(pool);
    pool->limit =
        nextafterf(vb_value_at_rank(located.uppers, count, pursuit->query->k - 1), INFINITY);
    pool->count = 0;
    vb_kernels_in_use()->collect(pool, pool->keys, pool->ids, padded);
    return VB_OK;
}
