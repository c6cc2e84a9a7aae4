/* Changing the file of tokens, beside running servers. */
#ifndef SERVER_TOKEN_EDIT_H
#define SERVER_TOKEN_EDIT_H

#include "token_file.h"

/* Adds `token`, which lacks only its hash, making the file if there is none. */
vb_status server_token_add(char secret[SERVER_SECRET_SIZE], const char *path, json_t *token,
                           vb_error *error);

vb_status server_token_remove(const char *path, const char *name, vb_error *error);

#endif
