/* The one HTTP client. It keeps connections, repeats what fails for a passing reason, and follows
 * no redirect. Any number of threads may use it at once, also after a fork. Its messages name the
 * method, host and path, and never a password, a query, a header or a body. */
#ifndef VB_HTTP_CLIENT_H
#define VB_HTTP_CLIENT_H

#include "base/pairs.h"

enum {
    VB_HTTP_DEFAULT_LIMIT = 256 << 20,
};

/* Zero and NULL mean the default. */
typedef struct vb_http_options {
    int64_t connect_timeout_ms; /* 10 s */
    int64_t stall_timeout_ms;   /* 60 s with no byte sent or received */
    int64_t retry_timeout_ms;   /* 60 s, after which no new attempt starts */
    int64_t attempts;           /* 10 */
    const char *proxy;          /* as `https_proxy` and its like say; "" for none */
    const char *ca_file;        /* the system's */
    const char *certificate_file;
    const char *key_file;
} vb_http_options;

typedef struct vb_http_response {
    int status;       /* 0 if no whole reply came */
    bool was_sent;    /* if false, the server surely did nothing; set on failure too */
    vb_pairs headers; /* with names in lower case */
    vb_bytes body;    /* terminated, unless it lies in the request's `into` */
} vb_http_response;

typedef struct vb_http_request vb_http_request;

/* Adds to `headers`, which start as the request's. Called before each attempt. */
typedef vb_status (*vb_http_authorize_fn)(vb_pair_list *headers, vb_arena *arena,
                                          const vb_http_request *request, void *context,
                                          vb_error *error);

struct vb_http_request {
    const char *method;
    const char *url;  /* sent as it is: see http/url.h */
    vb_pairs headers; /* those with no value are left out */
    vb_bytes body;
    /* For what must not happen twice, such as a commit. It is then repeated only if it was never
     * sent, or was turned away with 429. */
    bool at_most_once;
    vb_http_authorize_fn authorize; /* optional */
    void *authorize_context;
    /* Optional: says that a reply should be retried, besides 408, 429, 500, 502, 503 and 504. */
    bool (*is_transient)(const vb_http_response *response);
    size_t limit; /* on the body of a successful reply; 0: VB_HTTP_DEFAULT_LIMIT */
    void *into;   /* optional: `limit` bytes, where that body then goes */
};

typedef struct vb_http_client vb_http_client;

/* Copies `options`, which may be NULL. Cheap: nothing is loaded or connected before a request. The
 * client is released with `arena`. */
vb_status vb_http_client_new(vb_http_client **out, vb_arena *arena, const vb_http_options *options,
                             vb_error *error);

/* VB_OK means that a whole reply came, whatever its status: when attempts run out, the last one. No
 * reply is VB_IO. The response lives in `arena`. */
vb_status vb_http_send(vb_http_response *out, vb_arena *arena, vb_http_client *client,
                       const vb_http_request *request, vb_error *error);

/* The same for many requests side by side, on the calling thread. Stops at the first failure. */
vb_status vb_http_send_all(vb_http_response *out, vb_arena *arena, vb_http_client *client,
                           const vb_http_request *requests, size_t count, vb_error *error);

static inline bool vb_http_succeeded(const vb_http_response *response)
{
    return response->status >= 200 && response->status < 300;
}

/* Whatever the locale. */
static inline void vb_http_lower_name(char *name)
{
    for (; *name; name++)
        *name = (char)(*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name);
}

#endif
