/* How hard a search must work for a recall. A search is a funnel: it scans the entries of the
 * nearest cells, and refines the best of those. */
#ifndef VB_ANN_EFFORT_H
#define VB_ANN_EFFORT_H

#include "ann/model.h"

#define VB_TYPICAL_DRIFT 1.15F /* below it, one segment's curve can stand for another's */

enum {
    VB_CURVE_KS = 5,
    VB_CURVE_MISSES = 10,
    VB_CURVE_LARGEST_K = 100,
    VB_EFFORT_STEPS = 256, /* eight to a doubling */
};

typedef struct vb_effort {
    float scanned;
    float refined;
} vb_effort;

/* For each k, and each share of the neighbours that may be missed. */
typedef struct vb_curve {
    vb_effort points[VB_CURVE_KS][VB_CURVE_MISSES];
} vb_curve;

/* For each of some queries, the effort in one stage that finds each of its neighbours, nearest
 * first: VB_CURVE_LARGEST_K for a query. 0 is a neighbour that never reached the stage. */
typedef struct vb_needs {
    const uint32_t *efforts;
    size_t queries;
} vb_needs;

/* In the time that it takes to read a byte of codes. */
double vb_effort_cost(const vb_ann_model *model, vb_effort effort);

/* The least efforts that keep misses within each share, by a margin for the sample's error. */
void vb_curve_fit(vb_curve *out, const vb_ann_model *model, vb_needs scanned, vb_needs refined,
                  float entries);

/* The effort that one stage needs for a usual k and recall, averaged over a few of them to steady
 * it. */
double vb_usual_effort(vb_needs needs);

void vb_curve_exhaustive(vb_curve *out, float entries);

/* `k` need not be whole. The effort may be infinite. */
vb_effort vb_curve_read(const vb_curve *curve, float k, float recall);

#endif
