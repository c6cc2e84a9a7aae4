/* One request to the store, and its reply.
 *
 * The store speaks the REST API itself. The server only carries requests to it, and the client asks
 * a store and a URL in the same words, so that each rule is written once. */
#ifndef VB_REGISTRY_EXCHANGE_H
#define VB_REGISTRY_EXCHANGE_H

#include <vecberg/registry.h>

#include "base/json.h"
#include "registry/avsc.h"
#include "sql/sql.h"

/* Confluent's error codes. */
enum {
    VB_CODE_BAD_REQUEST = 400,
    VB_CODE_FORBIDDEN = 40301,
    VB_CODE_NO_ROUTE = 404,
    VB_CODE_NO_SUBJECT = 40401,
    VB_CODE_NO_VERSION = 40402,
    VB_CODE_NO_SCHEMA = 40403,
    VB_CODE_SUBJECT_DELETED = 40404,
    VB_CODE_SUBJECT_NOT_DELETED = 40405,
    VB_CODE_VERSION_DELETED = 40406,
    VB_CODE_VERSION_NOT_DELETED = 40407,
    VB_CODE_NO_CONFIG = 40408,
    VB_CODE_NO_MODE = 40409,
    VB_CODE_NO_ASSOCIATION = 40410,
    VB_CODE_INCOMPATIBLE = 40901,
    VB_CODE_BAD_SCHEMA = 42201,
    VB_CODE_BAD_VERSION = 42202,
    VB_CODE_BAD_LEVEL = 42203,
    VB_CODE_BAD_MODE = 42204,
    VB_CODE_NOT_PERMITTED = 42205,
    VB_CODE_REFERENCED = 42206,
    VB_CODE_BAD_SUBJECT = 42208,
    VB_CODE_TOO_LARGE = 42209,
    VB_CODE_STORE_FAILED = 50001,
};

enum {
    VB_MAX_REGISTERED_SIZE = 1 << 20, /* of a schema's text, and of what is stored beside it */
    VB_MAX_REGISTRY_BODY = 4 * VB_MAX_REGISTERED_SIZE,
    VB_MAX_SUBJECT_SIZE = 1000,
};

typedef struct vb_registry_store vb_registry_store;

typedef struct vb_exchange {
    vb_arena *arena;
    vb_registry_store *store;
    vb_sql *sql; /* a transaction, while one runs; NULL if the store has not been made */
    const vb_registry_request *request;
    const char *subject; /* of the route, or NULL */
    bool is_admitted;    /* the caller has the right that the route needs */
    json_t *body;        /* an object; NULL counts as an empty one */
    json_t *reply;       /* owned by the arena */
    const char *text;    /* a schema that is the reply as it stands, or NULL */
    int code;            /* of a refusal */
} vb_exchange;

typedef vb_status vb_handler(vb_exchange *exchange, vb_error *error);

/* Finds the route, checks the caller's rights, and answers. */
vb_status vb_exchange_run(vb_exchange *exchange, vb_error *error);

/* The status that an error code stands for. */
vb_status vb_status_of_code(int code);

#define VB_REFUSE(exchange, error_code, error, ...)                                                \
    ((exchange)->code = (error_code),                                                              \
     vb_error_set(error, vb_status_of_code(error_code), __VA_ARGS__), vb_failure(error))

#define VB_REPLY(exchange, error, ...)                                                             \
    vb_json_pack(&(exchange)->reply, (exchange)->arena, error, __VA_ARGS__)

const char *vb_exchange_parameter(const vb_exchange *exchange, const char *name);
bool vb_exchange_flag(const vb_exchange *exchange, const char *name);
bool vb_exchange_allows(const vb_exchange *exchange, const char *subject, bool write);

/* A string of the body; NULL if it is absent or null. */
vb_status vb_exchange_text(const char **out, vb_exchange *exchange, const char *member,
                           vb_error *error);

/* Refuses if the body sets any of `members`, which end with NULL: they would change what is stored
 * or checked, so they cannot be passed over. */
vb_status vb_exchange_refuse_members(vb_exchange *exchange, const char *const *members,
                                     vb_error *error);

/* Refuses a subject's or a consumer's name that could not be stored or shown. */
vb_status vb_exchange_check_name(vb_exchange *exchange, const char *name, vb_error *error);

/* A number from 1 to INT32_MAX, else 0. Accepts NULL. */
int32_t vb_positive_number(const char *text);

/* A number as SQL takes it. VB_DIGITS lasts to the end of its block. */
typedef struct vb_digits {
    char text[24];
} vb_digits;

vb_digits *vb_digits_of(vb_digits *out, int64_t number);
#define VB_DIGITS(number) (vb_digits_of(&(vb_digits){{0}}, number)->text)

/* Sets a member, taking `value`, where NULL is a failed allocation. */
vb_status vb_member_set(json_t *object, const char *key, json_t *value, vb_error *error);

#endif
