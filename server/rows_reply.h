/* A reply of rows, which the library writes to a stream. It is whole before any of it is sent, so
 * its status is always true. */
#ifndef SERVER_ROWS_REPLY_H
#define SERVER_ROWS_REPLY_H

#include "request.h"

typedef vb_status (*server_write_fn)(FILE *out, void *context, vb_error *error);

vb_status server_reply_rows(server_request *request, server_write_fn write, void *context,
                            vb_error *error);

#endif
