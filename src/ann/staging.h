/* Bytes that were fetched ahead from sources whose reads are slow whatever their size. */
#ifndef VB_ANN_STAGING_H
#define VB_ANN_STAGING_H

#include "ann/algorithm.h"

/* All zero is empty. */
typedef struct vb_staging {
    bool reads_ahead; /* for a pass in order: a miss fetches a long range */
    bool given_up;    /* after a failed wave, single reads find which source is at fault */
    vb_buffer ranges; /* of vb_ann_read */
    vb_buffer bytes;
    uint64_t ordered;
} vb_staging;

void vb_staging_release(vb_staging *staging);

/* A wave is ordered and fetched in place of the last. Ranges do not overlap. */
void vb_staging_clear(vb_staging *staging);
void vb_staging_order(vb_staging *staging, vb_ann_read range);
bool vb_staging_has_room(const vb_staging *staging);
vb_status vb_staging_fetch(vb_staging *staging, vb_ann_read_many_fn read_many, vb_error *error);

/* Whether a new wave should bring the range. */
bool vb_staging_lacks(const vb_staging *staging, vb_ann_read range);

/* From the staged bytes if they hold the range, and else from the source. */
vb_status vb_staging_read(vb_staging *staging, const vb_ann_source *source, vb_ann_read read,
                          vb_error *error);

#endif
