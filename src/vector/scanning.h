/* The part of a search that compares every row. */
#ifndef VB_VECTOR_SCANNING_H
#define VB_VECTOR_SCANNING_H

#include "vector/route.h"

/* Improves `nearest` with the rows in scope of the files that the route scans. */
vb_status vb_scan_files(vb_nearest *nearest, vb_arena *arena, const vb_question *question,
                        const vb_route *route, vb_error *error);

#endif
