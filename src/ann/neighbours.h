/* Some of a segment's rows, taken as queries, and the nearest others to each by their records. A
 * query is its record rounded to seven bits, so that one rough product gives the distance. */
#ifndef VB_ANN_NEIGHBOURS_H
#define VB_ANN_NEIGHBOURS_H

#include "ann/effort.h"
#include "ann/rough.h"
#include "ann/shelf.h"

typedef struct vb_neighbour_search {
    const vb_ann_model *model;
    size_t count;           /* of queries */
    size_t width;           /* of each: the dimension, padded */
    float *queries;         /* placed */
    uint32_t *rows;         /* that they were */
    vb_rough_panels panels; /* the same queries, times -2 */
    struct vb_neighbour_hunter *hunters;
    size_t hunter_count;
} vb_neighbour_search;

/* `records` has more than VB_CURVE_LARGEST_K rows, and at least `count`. */
vb_status vb_neighbours_start(vb_neighbour_search *search, vb_arena *arena,
                              const vb_ann_model *model, const vb_shelf *records, size_t count,
                              size_t workers, vb_error *error);

static inline const float *vb_neighbours_query(const vb_neighbour_search *search, size_t query)
{
    return search->queries + query * search->width;
}

/* As vb_calibration_see_records. */
void vb_neighbours_compare(const vb_neighbour_search *search, size_t worker, vb_bytes records,
                           uint64_t first_row);

/* For each query, the VB_CURVE_LARGEST_K nearest rows, nearest first. Of equals the earlier comes
 * first, so it does not matter which worker saw which. */
vb_status vb_neighbours_finish(uint32_t *out, const vb_neighbour_search *search, const vb_run *run,
                               vb_error *error);

#endif
