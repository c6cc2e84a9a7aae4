/* Pieces of the JSON reports. Those that return JSON give a new reference, or NULL if memory has
 * run out, which json_pack and vb_report_deliver pass on. */
#ifndef VB_API_REPORT_H
#define VB_API_REPORT_H

#include <vecberg/write.h>

#include "iceberg/commit/commit.h"

/* A string, as it does not fit a double; null for VB_NO_SNAPSHOT. */
json_t *vb_report_snapshot_id(int64_t id);

/* Null if it is negative, which means unknown. */
json_t *vb_report_count(int64_t count);

/* ISO 8601 in UTC. */
json_t *vb_report_time(int64_t milliseconds);

json_t *vb_report_properties(const vb_properties *properties);

/* A string of the buffer's contents. Releases the buffer. */
json_t *vb_report_text(vb_buffer *text);

/* The result of a commit that changes no row. */
vb_commit_result vb_report_upkeep(const vb_commit_outcome *outcome);

/* Takes `report`, and gives the caller its text, to be freed with vb_free. */
vb_status vb_report_deliver(char **out, json_t *report, vb_error *error);

#endif
