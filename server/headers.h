/* What HTTP demands of a request's headers, and libmicrohttpd leaves unchecked. */
#ifndef SERVER_HEADERS_H
#define SERVER_HEADERS_H

#include "request.h"

/* Refuses what a proxy could have read in another way than this server: where the body ends, or
 * whom the request is for or from. The connection must then be closed. */
vb_status server_check_headers(server_request *request, vb_error *error);

#endif
