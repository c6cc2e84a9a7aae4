/* Where the server listens, and under which names it answers. */
#ifndef SERVER_ADDRESS_H
#define SERVER_ADDRESS_H

#include "request.h"

typedef struct server_listener {
    int socket;
    bool is_loopback;
    char address[80]; /* with the port that was chosen */
} server_listener;

/* Beyond loopback only if there are tokens. */
vb_status server_listen(server_listener *out, const char *address, bool has_tokens,
                        vb_error *error);

/* Keeps web pages out: one from another site shows in Origin, and one whose own name has been made
 * to resolve to this machine shows in Host. */
vb_status server_check_origin(server_request *request, vb_error *error);

#endif
