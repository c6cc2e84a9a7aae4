/* Where the server listens, and under which names it answers. */
#ifndef SERVER_ADDRESS_H
#define SERVER_ADDRESS_H

#include <sys/socket.h>

#include "request.h"

typedef struct server_listener {
    int socket;
    char address[80]; /* with the port that was chosen */
} server_listener;

/* Beyond loopback a server needs tokens, and TLS unless it was told otherwise. */
vb_status server_check_exposure(const struct sockaddr *place, const server_options *options,
                                vb_error *error);

/* Binds only to an address that passes that check. */
vb_status server_listen(server_listener *out, const server_options *options, vb_error *error);

/* Keeps web pages out: one from another site shows in Origin, and one whose own name has been made
 * to resolve to this machine shows in Host. */
vb_status server_check_origin(server_request *request, vb_error *error);

#endif
