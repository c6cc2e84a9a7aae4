#include "token_file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "body.h"

enum {
    FORMAT_VERSION = 1,
};

static void write_hex(char *out, const uint8_t *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *out = '\0';
}

/* A secret is 256 random bits, so a quick hash with no salt cannot be reversed. */
bool server_hash_secret(char out[SERVER_HASH_SIZE + 1], const char *secret)
{
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (!SHA256((const uint8_t *)secret, strlen(secret), digest))
        return false;
    write_hex(out, digest, sizeof digest);
    return true;
}

static vb_status read_rights(unsigned *out, const json_t *rights, vb_error *error)
{
    static const char *const names[] = {"read", "write", "manage"}; /* as in server_right */
    bool is_valid = json_is_array(rights);
    for (size_t i = 0; i < json_array_size(rights); i++) {
        const char *name = json_string_value(json_array_get(rights, i));
        unsigned right = 0;
        for (size_t j = 0; name && j < SERVER_COUNT(names); j++)
            right |= (unsigned)(strcmp(name, names[j]) == 0) << j;
        is_valid &= right != 0;
        *out |= right;
    }
    return is_valid ? VB_OK
                    : SERVER_FAIL(error, VB_INVALID_INPUT,
                                  "\"rights\" must be an array of read, write and manage");
}

/* Unknown members are refused throughout: a misspelt restriction would allow everything. */
static vb_status read_grant(server_grant *out, json_t *json, bool is_table, vb_error *error)
{
    vb_restriction *restriction = &out->restriction;
    json_t *rights, *params = NULL, *columns = NULL;
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{ss so s?s s?o s?o !}", "match", &out->match, "rights",
                       &rights, "row_filter", &restriction->row_filter.text, "params", &params,
                       "columns", &columns) != 0)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "%s", fault.text);
    SERVER_TRY(read_rights(&out->rights, rights, error));
    if ((restriction->row_filter.text || columns) && (!is_table || out->rights & SERVER_MANAGE))
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "only reading and writing tables can be restricted to rows or columns");
    if (params && (!restriction->row_filter.text ||
                   server_params_of(&restriction->row_filter.params, params, error) != VB_OK))
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "\"params\" must be the values of a row_filter");
    if (columns && server_names_of(&restriction->columns, columns, error) != VB_OK)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"columns\" must be one or more names");
    return VB_OK;
}

static vb_status read_grants(server_grants *out, const json_t *json, bool are_tables,
                             vb_error *error)
{
    if (json && !json_is_array(json))
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"tables\" and \"subjects\" must be arrays");
    out->items = calloc(json_array_size(json) + 1, sizeof *out->items);
    if (!out->items)
        return SERVER_FAIL_MEMORY(error);
    out->count = json_array_size(json);
    for (size_t i = 0; i < out->count; i++)
        SERVER_TRY(read_grant(&out->items[i], json_array_get(json, i), are_tables, error));
    return VB_OK;
}

static vb_status read_token(server_token_set *set, size_t index, json_t *json, vb_error *error)
{
    server_token *token = &set->items[index];
    json_t *tables = NULL, *subjects = NULL;
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{ss ss s?o s?o s?b s?i !}", "name", &token->name, "sha256",
                       &token->hash, "tables", &tables, "subjects", &subjects, "metrics",
                       &token->sees_metrics, "concurrency", &token->concurrency) != 0)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "%s", fault.text);
    if (strspn(token->hash, "0123456789abcdef") != SERVER_HASH_SIZE ||
        token->hash[SERVER_HASH_SIZE])
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"sha256\" must be 64 digits of 0-9 and a-f");
    if (token->concurrency < 0)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"concurrency\" must not be negative");
    for (const server_token *other = set->items; other < token; other++) {
        if (strcmp(other->name, token->name) == 0 || strcmp(other->hash, token->hash) == 0)
            return SERVER_FAIL(error, VB_INVALID_INPUT, "\"%s\" has the same name or secret",
                               other->name);
    }
    SERVER_TRY(read_grants(&token->tables, tables, true, error));
    return read_grants(&token->subjects, subjects, false, error);
}

static vb_status read_tokens(server_token_set *set, const char *path, vb_error *error)
{
    int version;
    json_t *tokens;
    if (json_unpack(set->json, "{si so !}", "version", &version, "tokens", &tokens) != 0 ||
        version != FORMAT_VERSION || !json_is_array(tokens))
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "%s must be {\"version\": %d, \"tokens\": [...]}", path, FORMAT_VERSION);
    set->items = calloc(json_array_size(tokens) + 1, sizeof *set->items);
    if (!set->items)
        return SERVER_FAIL_MEMORY(error);
    set->count = json_array_size(tokens);
    for (size_t i = 0; i < set->count; i++) {
        vb_error fault;
        if (read_token(set, i, json_array_get(tokens, i), &fault) != VB_OK)
            return SERVER_FAIL(error, VB_INVALID_INPUT, "%s, token %zu: %s", path, i + 1,
                               fault.message);
    }
    return VB_OK;
}

static vb_status set_of(server_token_set **out, json_t *json, const char *path, vb_error *error)
{
    server_token_set *set = calloc(1, sizeof *set);
    if (!set)
        return SERVER_FAIL_MEMORY(error);
    set->json = json_incref(json);
    set->references = 1;
    vb_status status = read_tokens(set, path, error);
    if (status == VB_OK)
        *out = set;
    else
        server_token_set_release(set);
    return status;
}

static vb_status load(json_t **out, const char *path, vb_error *error)
{
    json_error_t fault;
    *out = json_load_file(path, JSON_REJECT_DUPLICATES, &fault);
    if (*out)
        return VB_OK;
    if (json_error_code(&fault) == json_error_cannot_open_file)
        return SERVER_FAIL(error, VB_IO, "%s", fault.text);
    return SERVER_FAIL(error, VB_INVALID_INPUT, "%s, line %d: not valid JSON", path, fault.line);
}

vb_status server_token_set_read(server_token_set **out, const char *path, vb_error *error)
{
    json_t *json;
    SERVER_TRY(load(&json, path, error));
    vb_status status = set_of(out, json, path, error);
    json_decref(json);
    return status;
}

static void release_grants(server_grants *grants)
{
    for (size_t i = 0; i < grants->count; i++) {
        free((void *)grants->items[i].restriction.columns.items);
        free((void *)grants->items[i].restriction.row_filter.params.items);
    }
    free(grants->items);
}

void server_token_set_release(server_token_set *set)
{
    if (!set || atomic_fetch_sub(&set->references, 1) != 1)
        return;
    for (size_t i = 0; i < set->count; i++) {
        release_grants(&set->items[i].tables);
        release_grants(&set->items[i].subjects);
    }
    free(set->items);
    json_decref(set->json);
    free(set);
}

/* Servers see the old file or the new one. That keeps the owner and mode, so they can read it. */
static vb_status save(const json_t *json, const char *path, int folder, vb_error *error)
{
    char draft[PATH_MAX + 8];
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);
    struct stat old;
    int file = mkostemp(draft, O_CLOEXEC);
    bool is_saved = file >= 0 &&
                    (stat(path, &old) != 0 || (fchown(file, old.st_uid, old.st_gid) == 0 &&
                                               fchmod(file, old.st_mode & 0777) == 0)) &&
                    json_dumpfd(json, file, JSON_INDENT(2)) == 0 && write(file, "\n", 1) == 1 &&
                    fsync(file) == 0 && rename(draft, path) == 0 && fsync(folder) == 0;
    if (!is_saved)
        server_error_set(error, VB_IO, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) {
        close(file);
        if (!is_saved)
            unlink(draft);
    }
    return is_saved ? VB_OK : VB_IO;
}

static vb_status change(json_t **json, const char *path, json_t *added, const char *removed,
                        vb_error *error)
{
    if (added && access(path, F_OK) != 0)
        *json = json_pack("{si s[]}", "version", FORMAT_VERSION, "tokens");
    else
        SERVER_TRY(load(json, path, error));
    json_t *tokens = json_object_get(*json, "tokens");
    if (added) {
        server_token_set *checked;
        if (json_is_array(tokens) && json_array_append(tokens, added) != 0)
            return SERVER_FAIL_MEMORY(error);
        SERVER_TRY(set_of(&checked, *json, path, error));
        server_token_set_release(checked);
        return VB_OK;
    }
    for (size_t i = 0; i < json_array_size(tokens); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(tokens, i), "name"));
        if (name && strcmp(name, removed) == 0 && json_array_remove(tokens, i) == 0)
            return VB_OK;
    }
    return SERVER_FAIL(error, VB_NOT_FOUND, "%s has no token called \"%s\"", path, removed);
}

/* The folder is locked, as the file itself is replaced. */
static vb_status edit(const char *path, json_t *added, const char *removed, vb_error *error)
{
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    int folder = open(dirname(copy), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return SERVER_FAIL(error, VB_IO, "cannot open the folder of %s: %s", path, strerror(errno));
    json_t *json = NULL;
    vb_status status = flock(folder, LOCK_EX) == 0
                           ? change(&json, path, added, removed, error)
                           : SERVER_FAIL(error, VB_IO, "cannot lock %s: %s", path, strerror(errno));
    if (status == VB_OK)
        status = save(json, path, folder, error);
    json_decref(json);
    close(folder);
    return status;
}

vb_status server_token_add(char secret[SERVER_SECRET_SIZE], const char *path, json_t *token,
                           vb_error *error)
{
    uint8_t bits[32];
    char hash[SERVER_HASH_SIZE + 1];
    if (RAND_bytes(bits, sizeof bits) != 1)
        return SERVER_FAIL(error, VB_IO, "the system has no random numbers to make a token from");
    write_hex(stpcpy(secret, "vb_"), bits, sizeof bits);
    if (!server_hash_secret(hash, secret) ||
        json_object_set_new(token, "sha256", json_string(hash)) != 0)
        return SERVER_FAIL_MEMORY(error);
    return edit(path, token, NULL, error);
}

vb_status server_token_remove(const char *path, const char *name, vb_error *error)
{
    return edit(path, NULL, name, error);
}
