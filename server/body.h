/* The members of a JSON request. Vectors and rows are most of its bytes, so they are only located
 * here, and the library reads them from their text. */
#ifndef SERVER_BODY_H
#define SERVER_BODY_H

#include "request.h"

typedef struct server_span {
    const char *data; /* NULL if the member was left out */
    size_t size;
} server_span;

/* Each names the type that `out` points to. */
typedef enum server_member_kind {
    SERVER_RAW,      /* server_span */
    SERVER_TEXT,     /* const char * */
    SERVER_FLAG,     /* bool */
    SERVER_SIZE,     /* size_t */
    SERVER_POSITIVE, /* size_t */
    SERVER_NUMBER,   /* double */
    SERVER_SHARE,    /* double: above 0 and at most 1 */
    SERVER_SNAPSHOT, /* int64_t, from a string */
    SERVER_NAMES,    /* vb_names */
    SERVER_PAIRS,    /* vb_pairs */
    SERVER_PARAMS,   /* vb_params */
} server_member_kind;

typedef struct server_member {
    const char *name;
    server_member_kind kind;
    void *out; /* left alone if the member is absent or null; what it gets lasts with the request */
} server_member;

/* `members` ends with a zeroed one. Any other member is refused, as a misspelt `row_filter` must
 * not mean all rows. */
vb_status server_read_body(server_request *request, const server_member *members, vb_error *error);

/* These borrow from `json`, and the caller frees `items`, also on failure. */
vb_status server_names_of(vb_names *out, const json_t *json, vb_error *error);
vb_status server_params_of(vb_params *out, json_t *json, vb_error *error);

bool server_parse_snapshot_id(int64_t *out, const char *text);

#endif
