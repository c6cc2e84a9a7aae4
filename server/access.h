/* Who is asking, and what they may do. Without a file of tokens, anyone may do anything. */
#ifndef SERVER_ACCESS_H
#define SERVER_ACCESS_H

#include <pthread.h>
#include <sys/stat.h>

#include "token_file.h"

/* The tokens in force: those of the file as it is at each request. */
typedef struct server_tokens {
    pthread_mutex_t lock;
    struct stat version;
    server_token_set *set; /* NULL while the file is not valid, so that no old right lives on */
} server_tokens;

vb_status server_tokens_open(server_tokens *out, const char *path, vb_error *error);
void server_tokens_close(server_tokens *tokens);

/* Fails with 503 while no token can be checked. */
vb_status server_check_tokens(server_request *request, vb_error *error);

/* Sets `request->token`, or fails with 401. */
vb_status server_authenticate(server_request *request, vb_error *error);

/* The first of the token's grants that matches, or NULL. */
const server_grant *server_table_grant(const server_request *request, const char *table);

/* `context` is the request. A NULL subject, the registry's own settings, needs the pattern `*`. */
bool server_allows_subject(void *context, const char *subject, bool write);

static inline bool server_grant_is_restricted(const server_grant *grant)
{
    return grant->restriction.row_filter.text || grant->restriction.columns.count;
}

#endif
