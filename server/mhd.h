/* libmicrohttpd. It is loaded when a server starts, because with GnuTLS behind it, linking it would
 * slow the start of every other command. MHD_start_daemon is called as mhd.start_daemon. */
#ifndef SERVER_MHD_H
#define SERVER_MHD_H

#include <microhttpd.h>

#include <vecberg/error.h>

#define MHD_FUNCTIONS(X)                                                                           \
    X(add_response_header)                                                                         \
    X(create_response_from_buffer)                                                                 \
    X(destroy_response)                                                                            \
    X(get_connection_info)                                                                         \
    X(get_connection_values)                                                                       \
    X(http_unescape)                                                                               \
    X(lookup_connection_value)                                                                     \
    X(queue_response)                                                                              \
    X(quiesce_daemon)                                                                              \
    X(start_daemon)                                                                                \
    X(stop_daemon)

#define MHD_MEMBER(name) __typeof__(MHD_##name) *(name);
extern struct mhd_functions {
    MHD_FUNCTIONS(MHD_MEMBER)
} mhd;

vb_status server_load_mhd(vb_error *error);

#endif
