#include "access.h"

#include <fnmatch.h>
#include <openssl/evp.h>
#include <string.h>

#include "mhd.h"
#include "service.h"

vb_status server_tokens_open(server_tokens *out, const char *path, vb_error *error)
{
    *out = (server_tokens){.lock = PTHREAD_MUTEX_INITIALIZER};
    return path ? server_token_set_read(&out->set, path, error) : VB_OK;
}

void server_tokens_close(server_tokens *tokens)
{
    server_token_set_release(tokens->set);
}

static bool is_same_version(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static void reload(server_tokens *tokens, const char *path)
{
    struct stat now;
    if (stat(path, &now) != 0)
        now = (struct stat){.st_size = -1};
    const bool has_changed = !is_same_version(&now, &tokens->version);
    if (!has_changed && tokens->set)
        return;
    tokens->version = now;
    server_token_set_release(tokens->set);
    tokens->set = NULL;
    vb_error error;
    if (server_token_set_read(&tokens->set, path, &error) != VB_OK && has_changed)
        VB_LOG(VB_LOG_ERROR, "tokens_unusable", VB_LOG_TEXT("error", error.message));
}

vb_status server_check_tokens(server_request *request, vb_error *error)
{
    if (!request->options->tokens)
        return VB_OK;
    server_tokens *tokens = &request->service->tokens;
    pthread_mutex_lock(&tokens->lock);
    reload(tokens, request->options->tokens);
    request->tokens = tokens->set;
    if (request->tokens)
        request->tokens->references++;
    pthread_mutex_unlock(&tokens->lock);
    if (request->tokens)
        return VB_OK;
    return SERVER_REFUSE(request, MHD_HTTP_SERVICE_UNAVAILABLE, error,
                         "the file of tokens is not usable; see the server's log");
}

static const char *credentials_of(const char *header, const char *scheme)
{
    const size_t size = strlen(scheme);
    if (!header || strncasecmp(header, scheme, size) != 0 || header[size] != ' ')
        return NULL;
    return header + size + strspn(header + size, " ");
}

/* Kafka's tools are usually given a user and a password for a registry, so a secret may come as the
 * password. No browser is ever asked for one, so none adds it to another site's request. */
static server_token *find_token(const server_token_set *set, const char *header)
{
    enum {
        MAX_BASIC_SIZE = 1024
    };
    const char *bearer = credentials_of(header, "Bearer"), *basic = credentials_of(header, "Basic");
    if (!basic || strlen(basic) >= MAX_BASIC_SIZE)
        return bearer ? server_token_find(set, bearer) : NULL;
    char pair[MAX_BASIC_SIZE] = "";
    const int size = EVP_DecodeBlock((uint8_t *)pair, (const uint8_t *)basic, (int)strlen(basic));
    const char *colon = size > 0 ? strchr(pair, ':') : NULL;
    return colon ? server_token_find(set, colon + 1) : NULL;
}

vb_status server_authenticate(server_request *request, vb_error *error)
{
    if (!request->options->tokens)
        return VB_OK;
    SERVER_TRY(server_check_tokens(request, error));
    request->token =
        find_token(request->tokens, server_header(request, MHD_HTTP_HEADER_AUTHORIZATION));
    if (!request->token) {
        server_reply_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
        return SERVER_REFUSE(request, MHD_HTTP_UNAUTHORIZED, error,
                             "send a valid token, as in \"Authorization: Bearer vb_...\"");
    }
    server_note(request, VB_LOG_TEXT("token", request->token->name));
    return VB_OK;
}

/* Some catalogs ignore letter case, so a name must not slip past a narrow grant to a wider one by
 * being spelled otherwise. */
static const server_grant *first_match(server_grants grants, const char *name)
{
    for (size_t i = 0; i < grants.count; i++) {
        const server_grant *grant = &grants.items[i];
        if (fnmatch(grant->match, name, FNM_CASEFOLD) == 0)
            return fnmatch(grant->match, name, 0) == 0 ? grant : NULL;
    }
    return NULL;
}

const server_grant *server_table_grant(const server_request *request, const char *table)
{
    static const server_grant everything = {"*",
                                            .rights = SERVER_READ | SERVER_WRITE | SERVER_MANAGE};
    if (!request->options->tokens)
        return &everything;
    /* A REST catalog takes 0x1F for a dot, so that spelling would escape a narrower pattern. */
    for (const char *next = table; *next; next++) {
        if ((unsigned char)*next < ' ')
            return NULL;
    }
    return request->token ? first_match(request->token->tables, table) : NULL;
}

bool server_allows_subject(void *context, const char *subject, bool write)
{
    const server_request *request = context;
    if (write && request->options->is_read_only)
        return false;
    if (!request->options->tokens)
        return true;
    const server_grant *grant =
        request->token ? first_match(request->token->subjects, subject ? subject : "") : NULL;
    return grant && grant->rights & (write ? SERVER_WRITE : SERVER_READ);
}
