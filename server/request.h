/* One request and its reply, as a handler sees them. */
#ifndef SERVER_REQUEST_H
#define SERVER_REQUEST_H

#include <jansson.h>

#include "clock.h"
#include "server.h"

#define SERVER_PRINTF(index) __attribute__((format(printf, index, (index) + 1)))
#define SERVER_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define SERVER_TRY(call)                                                                           \
    do {                                                                                           \
        const vb_status server_try_status = (call);                                                \
        if (server_try_status != VB_OK)                                                            \
            return server_try_status;                                                              \
    } while (0)

enum {
    SERVER_MAX_SEGMENTS = 8,
    SERVER_MAX_ARGUMENTS = 32,
    SERVER_MAX_NOTES = 16,
    SERVER_MAX_REPLY_HEADERS = 8,
};

/* From malloc, and terminated; NULL while it is empty. */
typedef struct server_text {
    char *data;
    size_t size;
    size_t capacity;
} server_text;

/* False if memory has run out. */
bool server_text_append(server_text *text, const char *data, size_t size);
void server_text_release(server_text *text);

typedef struct server_reply {
    unsigned status;          /* 0: 200, or after a failure what its vb_status stands for */
    int code;                 /* of a failure, where the API has codes of its own */
    const char *content_type; /* NULL: that of the route's API */
    server_text body;
    vb_pair headers[SERVER_MAX_REPLY_HEADERS];
    size_t header_count;
} server_reply;

typedef struct server_request {
    const server_options *options;
    struct server_service *service;
    struct server_token_set *tokens; /* retained, or NULL */
    struct server_token *token;      /* NULL on a public route, or if there are no tokens */
    double start;
    const char *method;
    const char *host; /* from the target if that is a whole URL, else from the header */
    const char *segments[SERVER_MAX_SEGMENTS]; /* of the path; decoded, and valid UTF-8 */
    size_t segment_count;
    vb_pair arguments[SERVER_MAX_ARGUMENTS]; /* of the query; likewise */
    size_t argument_count;
    const struct server_api *api;
    const struct server_route *route; /* NULL if none matched */
    server_text body;
    size_t charged;  /* bytes, by the gate */
    bool is_counted; /* there, against its token */
    server_reply reply;
    vb_log_field notes[SERVER_MAX_NOTES];
    size_t note_count;
    char snapshot_id[24]; /* room for a note */
    struct MHD_Connection *connection;
    struct server_owned *owned;
} server_request;

/* Releases all but the reply and the tokens. It may be called again. */
void server_request_shed(server_request *request);

/* The segment that the route's "{name}" stands for, a query's argument and a header; or NULL. */
const char *server_parameter(const server_request *request, const char *name);
const char *server_argument(const server_request *request, const char *name);
const char *server_header(const server_request *request, const char *name);

/* Calls `release(resource)` once the reply has been made and logged; or at once, on failure.
 * A NULL resource is taken as a failed allocation. */
vb_status server_own(server_request *request, void (*release)(void *), void *resource,
                     vb_error *error);

vb_status server_own_json(server_request *request, json_t *json, vb_error *error);

/* The time limit. Work under the run is cancelled when it has passed. */
vb_run server_run(server_request *request);
vb_status server_refuse_late(server_request *request, vb_error *error);

/* Takes a report of the library. NULL if memory has run out. */
json_t *server_parse_report(char *report);

/* A JSON string of any bytes, such as a message that was cut inside a character. */
json_t *server_json_text(const char *text);

/* Add to the request's line in the log, and to the reply. Texts must last as the request does. */
void server_note(server_request *request, vb_log_field field);
void server_reply_header(server_request *request, const char *name, const char *value);

/* Notes a snapshot id, and gives its text; NULL for 0. */
const char *server_note_snapshot(server_request *request, int64_t id);

/* Each takes its body, where NULL is a failed allocation. `text` is from malloc or the library. */
vb_status server_reply_text(server_request *request, char *text, vb_error *error);
vb_status server_reply_json(server_request *request, json_t *json, vb_error *error);

void server_error_set(vb_error *error, vb_status status, const char *format, ...) SERVER_PRINTF(3);

#define SERVER_FAIL(error, status, ...)                                                            \
    (server_error_set(error, status, __VA_ARGS__), (vb_status)(status))
#define SERVER_FAIL_MEMORY(error) SERVER_FAIL(error, VB_NO_MEMORY, "out of memory")

/* Fails with an HTTP status: `return SERVER_REFUSE(request, 413, error, "...");` */
#define SERVER_REFUSE(request, code, error, ...)                                                   \
    ((request)->reply.status = (code), SERVER_FAIL(error, VB_INVALID_INPUT, __VA_ARGS__))

#endif
