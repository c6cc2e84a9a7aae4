#include "ann/effort.h"

#include <math.h>

/* Beside the sample's error, a margin covers what calibration cannot see: its queries may have
 * moved the centroids, and it takes the records for the truth. */
#define STANDARD_ERRORS 2.5
#define MEASURED_SHARE 0.92F
#define UNMEASURED_MISSES 0.0007F

enum {
    USUAL_K = 10,
};

static const float KS[VB_CURVE_KS] = {1, 3, 10, 30, VB_CURVE_LARGEST_K};
static const float MISSES[VB_CURVE_MISSES] = {0.002F, 0.005F, 0.01F, 0.02F, 0.035F,
                                              0.05F,  0.07F,  0.1F,  0.2F,  0.5F};

/* At each step of effort, the mean share of neighbours missed, and the variance of that mean. */
typedef struct miss_curve {
    double means[VB_EFFORT_STEPS];
    double variances[VB_EFFORT_STEPS];
} miss_curve;

double vb_effort_cost(const vb_ann_model *model, vb_effort effort)
{
    size_t entry = vb_block_size(model->codebook.codes) / VB_BLOCK_ROWS;
    return (double)effort.scanned * (double)entry +
           (double)effort.refined * (1.5 * (double)model->dimension + 400);
}

static float effort_at(size_t step)
{
    return exp2f((float)step / 8);
}

static size_t step_for(uint32_t effort)
{
    return VB_MIN((size_t)ceilf(8 * log2f((float)effort)), VB_EFFORT_STEPS - 1);
}

static void count_misses(miss_curve *out, vb_needs needs, size_t k)
{
    *out = (miss_curve){0};
    for (size_t query = 0; query < needs.queries; query++) {
        const uint32_t *efforts = needs.efforts + query * VB_CURVE_LARGEST_K;
        uint8_t found[VB_EFFORT_STEPS] = {0};
        for (size_t at = 0; at < k; at++)
            found[efforts[at] ? step_for(efforts[at]) : 0]++;
        for (size_t step = 0, left = k; left; step++) {
            left -= found[step];
            double share = (double)left / (double)k;
            out->means[step] += share;
            out->variances[step] += share * share;
        }
    }
    double count = (double)needs.queries;
    double one_miss = 1 / (count * (double)k); /* seeing none does not prove that there are none */
    for (size_t step = 0; step < VB_EFFORT_STEPS; step++) {
        double mean = out->means[step] /= count;
        out->variances[step] =
            (out->variances[step] / count - mean * mean) / count + one_miss * one_miss / 2;
    }
}

static vb_effort cheapest(const vb_ann_model *model, const miss_curve *scan,
                          const miss_curve *refine, float miss, float entries)
{
    vb_effort best = {entries, entries};
    size_t depth = VB_EFFORT_STEPS;
    for (size_t step = 0; step < VB_EFFORT_STEPS; step++) {
        for (; depth > 0; depth--) {
            double margin =
                STANDARD_ERRORS * sqrt(scan->variances[depth - 1] + refine->variances[step]);
            if (scan->means[depth - 1] + refine->means[step] + margin > miss)
                break;
        }
        vb_effort effort = {VB_MIN(effort_at(depth), entries), effort_at(step)};
        if (depth < VB_EFFORT_STEPS && vb_effort_cost(model, effort) < vb_effort_cost(model, best))
            best = effort;
    }
    return best;
}

void vb_curve_fit(vb_curve *out, const vb_ann_model *model, vb_needs scanned, vb_needs refined,
                  float entries)
{
    for (size_t row = 0; row < VB_CURVE_KS; row++) {
        miss_curve scan;
        miss_curve refine;
        count_misses(&scan, scanned, (size_t)KS[row]);
        count_misses(&refine, refined, (size_t)KS[row]);
        for (size_t column = 0; column < VB_CURVE_MISSES; column++)
            out->points[row][column] =
                cheapest(model, &scan, &refine, MEASURED_SHARE * MISSES[column] - UNMEASURED_MISSES,
                         entries);
    }
}

double vb_usual_effort(vb_needs needs)
{
    static const double misses[] = {0.025, 0.035, 0.05, 0.07};
    miss_curve curve;
    count_misses(&curve, needs, USUAL_K);
    size_t steps = 0;
    for (size_t at = 0; at < VB_COUNT(misses); at++)
        for (size_t step = 0; step < VB_EFFORT_STEPS; step++)
            steps += curve.means[step] + STANDARD_ERRORS * sqrt(curve.variances[step]) > misses[at];
    return effort_at(steps / VB_COUNT(misses));
}

void vb_curve_exhaustive(vb_curve *out, float entries)
{
    for (size_t row = 0; row < VB_CURVE_KS; row++)
        for (size_t column = 0; column < VB_CURVE_MISSES; column++)
            out->points[row][column] = (vb_effort){entries, entries};
}

/* Finds the interval of `marks` that holds `value`, and how far along it is on a log scale. */
static size_t locate(float *along, const float *marks, size_t count, float value)
{
    size_t at = 0;
    value = VB_CLAMP(value, marks[0], marks[count - 1]);
    while (at + 2 < count && value >= marks[at + 1])
        at++;
    *along = logf(value / marks[at]) / logf(marks[at + 1] / marks[at]);
    return at;
}

static vb_effort between(vb_effort from, vb_effort to, float along)
{
    return (vb_effort){from.scanned * powf(to.scanned / from.scanned, along),
                       from.refined * powf(to.refined / from.refined, along)};
}

vb_effort vb_curve_read(const vb_curve *curve, float k, float recall)
{
    if (1 - recall < 0.99F * MISSES[0])
        return (vb_effort){INFINITY, INFINITY};
    float down;
    float across;
    size_t row = locate(&down, KS, VB_CURVE_KS, k);
    size_t column = locate(&across, MISSES, VB_CURVE_MISSES, 1 - recall);
    const vb_effort *above = curve->points[row] + column;
    const vb_effort *below = curve->points[row + 1] + column;
    vb_effort effort =
        between(between(above[0], above[1], across), between(below[0], below[1], across), down);
    if (k > VB_CURVE_LARGEST_K) {
        /* The rows that a search must pass are never more than in proportion to k. */
        float ratio = k / VB_CURVE_LARGEST_K;
        effort.scanned *= ratio;
        /* But a deeper scan meets more of them twice, and both entries take a place. */
        effort.refined *= ratio * VB_MIN(ratio, 1.25F);
    }
    return effort;
}
