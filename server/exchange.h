/* The life of a request: admit it by its headers, gather its body, handle it, reply, and log. These
 * are libmicrohttpd's callbacks, with the service as their context. */
#ifndef SERVER_EXCHANGE_H
#define SERVER_EXCHANGE_H

#include "mhd.h"

/* Called once for the headers, once for each piece of the body, and once at its end. */
enum MHD_Result server_on_request(void *service, struct MHD_Connection *connection,
                                  const char *target, const char *method, const char *version,
                                  const char *data, size_t *size, void **state);

void server_on_completed(void *service, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode reason);

#endif
