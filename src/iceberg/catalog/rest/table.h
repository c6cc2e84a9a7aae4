/* Requests about one table of a REST catalog, and what their replies do to it. */
#ifndef VB_ICEBERG_CATALOG_REST_TABLE_H
#define VB_ICEBERG_CATALOG_REST_TABLE_H

#include "iceberg/catalog/catalog.h"
#include "iceberg/catalog/rest/service.h"

/* As vb_rest_send, to the table's path; but 404 is VB_NO_SUCH_TABLE. Any thread may call it. */
vb_status vb_rest_send_about(vb_http_response *out, vb_arena *arena, const vb_iceberg_table *table,
                             const char *method, const json_t *body, vb_error *error);

/* Moves the table to the version in a reply. The first one also settles how to reach its files. */
vb_status vb_rest_take_reply(vb_iceberg_table *table, vb_arena *arena, vb_bytes text,
                             vb_error *error);

/* The same once the service has acted: a reply that cannot be read is VB_COMMIT_UNKNOWN, so that
 * it does not pass for a refusal. */
vb_status vb_rest_take_acknowledgement(vb_iceberg_table *table, vb_arena *arena, vb_bytes text,
                                       vb_error *error);

#endif
