/* The metrics that tell how each index is. `shown` is a JSON object that remembers, by table, which
 * indexes they tell of, so that one that is gone does not keep an alert firing. */
#ifndef SERVER_INDEX_GAUGES_H
#define SERVER_INDEX_GAUGES_H

#include "request.h"

vb_status server_gauges_publish(size_t *index_count, json_t *shown, vb_table *table,
                                vb_error *error);

/* Withdraws those of the tables that the catalog's listing lacks. */
void server_gauges_keep_listed(json_t *shown, const json_t *tables);

#endif
