/* A reply that ends in rows. It is whole before any of it is sent, so its status is always true. */
#ifndef SERVER_ROWS_REPLY_H
#define SERVER_ROWS_REPLY_H

#include "request.h"

/* Each of these appends to the body. */
vb_status server_put(server_request *request, const char *text, vb_error *error);
vb_status server_put_string(server_request *request, const char *text, vb_error *error);

/* Puts `"rows": [...]}`. Takes `rows`, and gives up at the request's time limit. */
vb_status server_put_rows(server_request *request, struct ArrowArrayStream *rows, vb_error *error);

#endif
