/* Single attempts at requests, side by side, over connections that are kept: all that knows of
 * libcurl. A session is for one thread at a time, in the process that opened it. */
#ifndef VB_HTTP_SESSION_H
#define VB_HTTP_SESSION_H

#include "base/buffer.h"
#include "http/client.h"

enum {
    VB_HTTP_MAX_IN_FLIGHT = 64,
};

typedef struct vb_http_session vb_http_session;

/* Start with the first three members set and all else zero. */
typedef struct vb_http_attempt {
    const vb_http_request *request;
    vb_http_response *response;
    vb_arena *arena; /* for the response */

    const char *problem; /* why no whole reply came, or NULL */
    bool is_hopeless;    /* the same problem would come again */

    void *handle;
    void *header_lines;
    vb_pair_list headers;
    size_t header_size;
    vb_buffer body;
} vb_http_attempt;

vb_status vb_http_session_open(vb_http_session **out, vb_error *error);

/* Accepts NULL. A session that was inherited through a fork is forgotten instead, since to close
 * its connections would end them for the parent too. */
void vb_http_session_close(vb_http_session *session);

bool vb_http_session_is_inherited(const vb_http_session *session);

/* `attempt` must not move until it has ended or is abandoned, which it must be on failure too. */
vb_status vb_http_session_start(vb_http_session *session, vb_http_attempt *attempt,
                                vb_pairs headers, const vb_http_options *options, vb_error *error);

/* Gives an attempt that has ended; or NULL, after waiting at most `wait_ms`. */
vb_status vb_http_session_poll(vb_http_attempt **out, vb_http_session *session, int wait_ms,
                               vb_error *error);

/* Does nothing to an attempt that is not under way. */
void vb_http_session_abandon(vb_http_session *session, vb_http_attempt *attempt);

#endif
