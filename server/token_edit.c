#include "token_edit.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <openssl/rand.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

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
        *json = json_pack("{si s[]}", "version", SERVER_TOKENS_VERSION, "tokens");
    else
        SERVER_TRY(server_token_file_load(json, path, error));
    json_t *tokens = json_object_get(*json, "tokens");
    if (added) {
        server_token_set *checked;
        if (json_is_array(tokens) && json_array_append(tokens, added) != 0)
            return SERVER_FAIL_MEMORY(error);
        SERVER_TRY(server_token_set_of(&checked, *json, path, error));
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
    server_write_hex(stpcpy(secret, "vb_"), bits, sizeof bits);
    if (!server_hash_secret(hash, secret) ||
        json_object_set_new(token, "sha256", json_string(hash)) != 0)
        return SERVER_FAIL_MEMORY(error);
    return edit(path, token, NULL, error);
}

vb_status server_token_remove(const char *path, const char *name, vb_error *error)
{
    return edit(path, NULL, name, error);
}
