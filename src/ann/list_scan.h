/* Scanning the nearest lists into pools. */
#ifndef VB_ANN_LIST_SCAN_H
#define VB_ANN_LIST_SCAN_H

#include "ann/pursuit.h"

/* A cell that one pursuit of a batch will scan. */
typedef struct vb_visit {
    uint32_t pursuit;
    uint32_t cell;
    float key;
    uint32_t entries; /* these two are set by the scan */
    uint32_t allowed;
} vb_visit;

/* Each clears `completed`, and stops, if refining every allowed row has become the cheaper way. */
vb_status vb_scan_team(bool *completed, vb_pursuit *pursuit, const vb_team *team, vb_error *error);
vb_status vb_scan_lone_teams(bool *completed, vb_pursuit *pursuit, vb_error *error);

/* Appends to the scratch's visits those that spend the typical team's budget, nearest first. */
vb_status vb_plan_visits(const vb_pursuit *pursuit, uint32_t number, vb_error *error);

/* Makes the scratch's visits cell by cell, so that a list is read from memory once. */
vb_status vb_make_visits(vb_pursuit *pursuits, vb_error *error);

#endif
