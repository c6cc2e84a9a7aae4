#include "ann/hardness.h"

#include "ann/pool.h"

/* Queries that are unlike the rows gain from a steep rule, so it may cost the others a little. */
#define ALLOWANCE_FOR_AN_EXPONENT 0.2

static void scale_depths(uint32_t *out, vb_needs depths, const float *gaps, vb_hardness_rule rule)
{
    for (size_t query = 0; query < depths.queries; query++) {
        double factor = 1 / (double)vb_hardness(rule, gaps[query]);
        for (size_t at = query * VB_CURVE_LARGEST_K; at < (query + 1) * VB_CURVE_LARGEST_K; at++)
            out[at] = (uint32_t)VB_MIN(ceil(depths.efforts[at] * factor), UINT32_MAX);
    }
}

static double mean_effort(vb_needs scaled, const float *gaps, vb_hardness_rule rule, float entries)
{
    double effort = vb_usual_effort(scaled);
    double sum = 0;
    for (size_t query = 0; query < scaled.queries; query++)
        sum +=
            effort < entries ? VB_MIN(effort * vb_hardness(rule, gaps[query]), entries) : entries;
    return sum / (double)scaled.queries;
}

/* Hardness is skewed, so its mean is about 1 if a third of the queries are harder than that. */
static float typical_gap(float *padded, const float *gaps, size_t queries)
{
    for (size_t at = 0; at < vb_round_up(queries, VB_PANEL); at++)
        padded[at] = at < queries ? fmaxf(gaps[at], 0) : INFINITY;
    float gap = vb_value_at_rank(padded, queries, queries / 3);
    return isfinite(gap) ? gap : 0;
}

static vb_hardness_rule choose_rule(uint32_t *scaled, vb_needs depths, const float *gaps, float gap,
                                    float entries)
{
    static const float exponents[] = {0, 0.5F, 1, 1.5F};
    vb_hardness_rule best = {0};
    double least = INFINITY;
    for (size_t at = 0; at < VB_COUNT(exponents); at++) {
        vb_hardness_rule rule = {gap, exponents[at]};
        scale_depths(scaled, depths, gaps, rule);
        double effort = mean_effort((vb_needs){scaled, depths.queries}, gaps, rule, entries) /
                        (1 + ALLOWANCE_FOR_AN_EXPONENT * rule.exponent);
        if (effort < least) {
            least = effort;
            best = rule;
        }
    }
    return best;
}

bool vb_hardness_fit(vb_hardness_rule *out, uint32_t *depths, const float *gaps, size_t queries,
                     float entries)
{
    vb_arena scratch = {0};
    float *padded = vb_arena_alloc(&scratch, vb_round_up(queries, VB_PANEL), sizeof *padded);
    uint32_t *scaled = vb_arena_alloc(&scratch, queries, VB_CURVE_LARGEST_K * sizeof *scaled);
    bool has_memory = padded && scaled;
    if (has_memory) {
        vb_needs needs = {depths, queries};
        *out = choose_rule(scaled, needs, gaps, typical_gap(padded, gaps, queries), entries);
        scale_depths(depths, needs, gaps, *out);
    }
    vb_arena_release(&scratch);
    return has_memory;
}
