#include "token_file.h"

#include <openssl/sha.h>
#include <stdlib.h>
#include <string.h>

#include "body.h"
#include "json_guard.h"

void server_write_hex(char *out, const uint8_t *bytes, size_t size)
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
    server_write_hex(out, digest, sizeof digest);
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
    int allows_past = 0;
    json_error_t fault;
    if (json_unpack_ex(json, &fault, 0, "{ss so s?s s?o s?o s?b !}", "match", &out->match, "rights",
                       &rights, "row_filter", &restriction->row_filter.text, "params", &params,
                       "columns", &columns, "past", &allows_past) != 0)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "%s", fault.text);
    restriction->allows_past = allows_past;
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

static vb_status enter(const server_token_set *set, json_t *places, const char *key, size_t index,
                       vb_error *error)
{
    const json_t *other = json_object_get(places, key);
    if (other)
        return SERVER_FAIL(error, VB_INVALID_INPUT, "\"%s\" has the same name or secret",
                           set->items[json_integer_value(other)].name);
    if (json_object_set_new(places, key, json_integer((json_int_t)index)) != 0)
        return SERVER_FAIL_MEMORY(error);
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
    SERVER_TRY(enter(set, set->by_name, token->name, index, error));
    SERVER_TRY(enter(set, set->by_hash, token->hash, index, error));
    SERVER_TRY(read_grants(&token->tables, tables, true, error));
    return read_grants(&token->subjects, subjects, false, error);
}

static vb_status read_tokens(server_token_set *set, const char *path, vb_error *error)
{
    int version;
    json_t *tokens;
    if (json_unpack(set->json, "{si so !}", "version", &version, "tokens", &tokens) != 0 ||
        version != SERVER_TOKENS_VERSION || !json_is_array(tokens))
        return SERVER_FAIL(error, VB_INVALID_INPUT,
                           "%s must be {\"version\": %d, \"tokens\": [...]}", path,
                           SERVER_TOKENS_VERSION);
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

vb_status server_token_set_of(server_token_set **out, json_t *json, const char *path,
                              vb_error *error)
{
    server_token_set *set = calloc(1, sizeof *set);
    if (!set)
        return SERVER_FAIL_MEMORY(error);
    set->json = json_incref(json);
    set->by_name = json_object();
    set->by_hash = json_object();
    set->references = 1;
    vb_status status = read_tokens(set, path, error);
    if (status == VB_OK)
        *out = set;
    else
        server_token_set_release(set);
    return status;
}

vb_status server_token_file_load(json_t **out, const char *path, vb_error *error)
{
    json_error_t fault;
    server_json_guard_begin();
    *out = json_load_file(path, JSON_REJECT_DUPLICATES, &fault);
    if (!server_json_guard_end()) {
        json_decref(*out);
        *out = NULL;
        return SERVER_FAIL_MEMORY(error);
    }
    if (*out)
        return VB_OK;
    if (json_error_code(&fault) == json_error_cannot_open_file)
        return SERVER_FAIL(error, VB_IO, "%s", fault.text);
    return SERVER_FAIL(error, VB_INVALID_INPUT, "%s, line %d: not valid JSON", path, fault.line);
}

vb_status server_token_set_read(server_token_set **out, const char *path, vb_error *error)
{
    json_t *json;
    SERVER_TRY(server_token_file_load(&json, path, error));
    vb_status status = server_token_set_of(out, json, path, error);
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
    json_decref(set->by_hash);
    json_decref(set->by_name);
    json_decref(set->json);
    free(set);
}

/* How long this takes depends on the hashes only, which tell nothing of a secret. */
server_token *server_token_find(const server_token_set *set, const char *secret)
{
    char hash[SERVER_HASH_SIZE + 1];
    const json_t *place =
        server_hash_secret(hash, secret) ? json_object_get(set->by_hash, hash) : NULL;
    return place ? &set->items[json_integer_value(place)] : NULL;
}
