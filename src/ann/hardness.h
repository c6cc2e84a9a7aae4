/* Not all queries need the same effort. A query's gap is how far its nearest cell stands out from
 * the next ones. Where it hardly does, as for a query that is unlike the rows, the neighbours are
 * spread over many lists. How much that tells depends on the data, so each segment has its own
 * rule. */
#ifndef VB_ANN_HARDNESS_H
#define VB_ANN_HARDNESS_H

#include <math.h>

#include "ann/effort.h"

#define VB_LEAST_HARDNESS 0.25F
#define VB_MOST_HARDNESS 8.0F

/* All zero treats all queries alike. */
typedef struct vb_hardness_rule {
    float typical_gap;
    float exponent;
} vb_hardness_rule;

/* Multiplies the entries to scan. It is about 1 on average. */
static inline float vb_hardness(vb_hardness_rule rule, float gap)
{
    float ratio = rule.typical_gap / gap;
    float hardness = ratio > 0 ? powf(ratio, rule.exponent) : 1;
    return hardness > VB_LEAST_HARDNESS ? fminf(hardness, VB_MOST_HARDNESS) : VB_LEAST_HARDNESS;
}

/* Multiplies the entries to refine. */
static inline float vb_refining_factor(float hardness)
{
    return sqrtf(hardness);
}

/* Chooses the rule under which queries with these gaps find their neighbours soonest, and divides
 * each query's `depths`, laid out as in vb_needs, by its hardness. False if memory has run out. */
bool vb_hardness_fit(vb_hardness_rule *out, uint32_t *depths, const float *gaps, size_t queries,
                     float entries);

#endif
