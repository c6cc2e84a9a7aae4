/* The file of tokens, which holds only their hashes. docs/access.md has its format. */
#ifndef SERVER_TOKEN_FILE_H
#define SERVER_TOKEN_FILE_H

#include <stdatomic.h>

#include "request.h"

typedef enum server_right {
    SERVER_READ = 1,
    SERVER_WRITE = 2,
    SERVER_MANAGE = 4,
} server_right;

typedef struct server_grant {
    const char *match; /* a pattern, as in the shell */
    unsigned rights;
    vb_restriction restriction;
} server_grant;

typedef struct server_grants {
    server_grant *items;
    size_t count;
} server_grants;

enum {
    SERVER_TOKENS_VERSION = 1,
    SERVER_HASH_SIZE = 64,   /* of SHA-256, in hexadecimal */
    SERVER_SECRET_SIZE = 68, /* with its terminator */
};

typedef struct server_token {
    const char *name;
    const char *hash;
    server_grants tables;
    server_grants subjects;
    int sees_metrics;
    int concurrency; /* 0: any */
    int running;     /* under the lock of the gate */
} server_token;

/* One version of the file. */
typedef struct server_token_set {
    json_t *json;
    json_t *by_name; /* these two give places among the items */
    json_t *by_hash;
    server_token *items;
    size_t count;
    atomic_size_t references;
} server_token_set;

vb_status server_token_set_read(server_token_set **out, const char *path, vb_error *error);

/* The two halves of that. The set keeps its own reference to `json`. */
vb_status server_token_file_load(json_t **out, const char *path, vb_error *error);
vb_status server_token_set_of(server_token_set **out, json_t *json, const char *path,
                              vb_error *error);

/* Accepts NULL. */
void server_token_set_release(server_token_set *set);

/* Terminated. */
void server_write_hex(char *out, const uint8_t *bytes, size_t size);

bool server_hash_secret(char out[SERVER_HASH_SIZE + 1], const char *secret);

/* NULL if no token has that secret. */
server_token *server_token_find(const server_token_set *set, const char *secret);

#endif
