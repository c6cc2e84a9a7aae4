/* The part of a search that goes through the index. */
#ifndef VB_VECTOR_PROBING_H
#define VB_VECTOR_PROBING_H

#include "vector/route.h"

#define VB_NO_SEGMENT SIZE_MAX

/* Sets `nearest` from the candidates that the route's probes propose, each verified against its
 * data file. If a segment is the cause of a failure, `failed_segment` is set to it. */
vb_status vb_probe_index(vb_nearest *nearest, vb_search_work *effort, size_t *failed_segment,
                         vb_workspace *workspace, const vb_question *question,
                         const vb_route *route, vb_error *error);

#endif
