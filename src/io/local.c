/* Files are read with pread and never mapped: a mapped file that someone truncates kills the whole
 * process, where a read only fails. */
#include "io/local.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "io/local_list.h"

enum {
    STRETCH = 1 << 20,
};

typedef struct local_file {
    vb_file base;
    int descriptor;
    char path[];
} local_file;

typedef struct local_output {
    vb_output base;
    int descriptor;
    char path[];
} local_output;

const char *vb_local_path(const char *location)
{
    /* The longest first. PyIceberg reads `file://p` as the relative path `p`. */
    static const char *const prefixes[] = {"file://localhost/", "file://", "file:"};
    for (size_t i = 0; i < VB_COUNT(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (strncasecmp(location, prefixes[i], length) == 0)
            return location + length - (i == 0);
    }
    const char *slash = strchr(location, '/');
    bool has_scheme = slash && slash > location && slash[-1] == ':';
    return has_scheme ? NULL : location;
}

static vb_status resolve(const char **path, const char *location, vb_error *error)
{
    *path = vb_local_path(location);
    if (!*path)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: only local files are supported", location);
    if (strlen(*path) >= PATH_MAX)
        return VB_FAIL(error, VB_INVALID_INPUT, "the path is too long: %s", location);
    return VB_OK;
}

static const char *parent_of(char storage[PATH_MAX], const char *path)
{
    (void)snprintf(storage, PATH_MAX, "%s", path);
    return dirname(storage);
}

/* A new name survives power loss only once its folder has been synced. */
static vb_status sync_parent(const char *path, vb_error *error)
{
    char storage[PATH_MAX];
    const char *parent = parent_of(storage, path);
    int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return VB_FAIL_ERRNO(error, "cannot open %s", parent);
    /* Some network file systems have no such call, as their server keeps names safe itself. */
    bool is_synced = fsync(descriptor) == 0 || errno == EINVAL;
    vb_status status = is_synced ? VB_OK : VB_FAIL_ERRNO(error, "cannot sync %s", parent);
    close(descriptor);
    return status;
}

static vb_status make_parent(const char *path, vb_error *error)
{
    char *copy = strdup(path);
    VB_TRY_ALLOC(copy, error);
    const char *parent = dirname(copy);
    vb_status status = strcmp(parent, path) == 0 ? VB_OK : vb_local_make_folder(parent, error);
    free(copy);
    return status;
}

vb_status vb_local_make_folder(const char *path, vb_error *error)
{
    if (access(path, F_OK) == 0)
        return VB_OK;
    VB_TRY(make_parent(path, error));
    if (mkdir(path, 0777) != 0 && errno != EEXIST)
        return VB_FAIL_ERRNO(error, "cannot make the folder %s", path);
    return sync_parent(path, error);
}

static void local_close(vb_file *base)
{
    local_file *file = (local_file *)base;
    if (file->descriptor >= 0)
        close(file->descriptor);
    free(file);
}

static vb_status open_regular(local_file *file, vb_error *error)
{
    /* Without O_NONBLOCK, opening a named pipe would wait for its writer. */
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat info;
    if (file->descriptor < 0 || fstat(file->descriptor, &info) != 0)
        return VB_FAIL_ERRNO(error, "cannot open %s", file->path);
    if (!S_ISREG(info.st_mode))
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is not a regular file", file->path);
    file->base.size = (uint64_t)info.st_size;
    return VB_OK;
}

static vb_status local_open(vb_file **out, vb_io *io, const char *location, vb_error *error)
{
    const char *path;
    VB_TRY(resolve(&path, location, error));
    size_t path_size = strlen(path) + 1;
    local_file *file = malloc(sizeof *file + path_size);
    VB_TRY_ALLOC(file, error);
    file->base = (vb_file){.io = io, .path = memcpy(file->path, path, path_size)};

    vb_status status = open_regular(file, error);
    if (status == VB_OK)
        *out = &file->base;
    else
        local_close(&file->base);
    return status;
}

static vb_status local_read(void *out, vb_file *base, uint64_t offset, size_t size, vb_error *error)
{
    const local_file *file = (local_file *)base;
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(
            pread(file->descriptor, (uint8_t *)out + done, size - done, (off_t)(offset + done)));
        if (got < 0)
            return VB_FAIL_ERRNO(error, "cannot read %s", file->path);
        if (got == 0)
            return VB_FAIL(error, VB_CORRUPT, "%s was cut short while open", file->path);
        done += (size_t)got;
    }
    return VB_OK;
}

static vb_status create_new(local_output *output, vb_error *error)
{
    VB_TRY(make_parent(output->path, error));
    output->descriptor = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return output->descriptor >= 0 ? VB_OK : VB_FAIL_ERRNO(error, "cannot create %s", output->path);
}

static vb_status local_create(vb_output **out, vb_io *io, const char *location, vb_error *error)
{
    const char *path;
    VB_TRY(resolve(&path, location, error));
    size_t path_size = strlen(path) + 1;
    local_output *output = malloc(sizeof *output + path_size);
    VB_TRY_ALLOC(output, error);
    output->base = (vb_output){.io = io, .path = memcpy(output->path, path, path_size)};

    vb_status status = create_new(output, error);
    if (status == VB_OK)
        *out = &output->base;
    else
        free(output);
    return status;
}

/* Each full stretch starts on its way to the disk, so the final sync has little left to wait for.
 */
static vb_status local_write(vb_output *base, vb_bytes bytes, vb_error *error)
{
    const local_output *output = (local_output *)base;
    for (size_t done = 0; done < bytes.size;) {
        size_t room = STRETCH - (base->size + done) % STRETCH;
        ssize_t put = TEMP_FAILURE_RETRY(
            write(output->descriptor, bytes.data + done, VB_MIN(bytes.size - done, room)));
        if (put < 0)
            return VB_FAIL_ERRNO(error, "cannot write %s", output->path);
        done += (size_t)put;
        if ((size_t)put == room)
            sync_file_range(output->descriptor, (off_t)(base->size + done - STRETCH), STRETCH,
                            SYNC_FILE_RANGE_WRITE);
    }
    return VB_OK;
}

static void local_discard(vb_output *base)
{
    local_output *output = (local_output *)base;
    close(output->descriptor);
    unlink(output->path);
    free(output);
}

static bool are_siblings(const char *a, const char *b)
{
    char a_storage[PATH_MAX];
    char b_storage[PATH_MAX];
    return strcmp(parent_of(a_storage, a), parent_of(b_storage, b)) == 0;
}

static vb_status sync_outputs(vb_output *const *outputs, size_t count, vb_error *error)
{
    /* Starts all the writes, so that the syncs wait for them together. They report any failure. */
    for (size_t i = 0; count > 1 && i < count; i++)
        sync_file_range(((local_output *)outputs[i])->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
    for (size_t i = 0; i < count; i++) {
        if (fdatasync(((local_output *)outputs[i])->descriptor) != 0)
            return VB_FAIL_ERRNO(error, "cannot sync %s", outputs[i]->path);
    }
    for (size_t i = 0; i < count; i++) {
        if (!i || !are_siblings(outputs[i - 1]->path, outputs[i]->path))
            VB_TRY(sync_parent(outputs[i]->path, error));
    }
    return VB_OK;
}

static vb_status local_finish_many(vb_output *const *outputs, size_t count, vb_error *error)
{
    vb_status status = sync_outputs(outputs, count, error);
    for (size_t i = 0; i < count; i++) {
        if (status != VB_OK) {
            local_discard(outputs[i]);
            continue;
        }
        close(((local_output *)outputs[i])->descriptor);
        free(outputs[i]);
    }
    return status;
}

static vb_status local_finish(vb_output *output, vb_error *error)
{
    return local_finish_many(&output, 1, error);
}

static vb_status local_remove(vb_io *io, const char *location, vb_error *error)
{
    (void)io;
    const char *path;
    VB_TRY(resolve(&path, location, error));
    if (unlink(path) != 0 && errno != ENOENT)
        return VB_FAIL_ERRNO(error, "cannot remove %s", path);
    return VB_OK;
}

static vb_status local_list(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                            vb_error *error)
{
    (void)io;
    const char *path;
    VB_TRY(resolve(&path, folder, error));
    return vb_local_list(folder, path, visit, context, error);
}

vb_io *vb_local_io(void)
{
    static vb_io io = {
        .open = local_open,
        .read = local_read,
        .close = local_close,
        .create = local_create,
        .write = local_write,
        .finish = local_finish,
        .discard = local_discard,
        .remove = local_remove,
        .list = local_list,
        .finish_many = local_finish_many,
    };
    return &io;
}

vb_status vb_local_temporary_file(int *descriptor, vb_error *error)
{
    const char *folder = secure_getenv("TMPDIR");
    folder = folder && *folder ? folder : P_tmpdir;
    char path[FILENAME_MAX];
    (void)snprintf(path, sizeof path, "%s/vecberg-XXXXXX", folder);
    *descriptor = mkostemp(path, O_CLOEXEC);
    if (*descriptor < 0)
        return VB_FAIL_ERRNO(error, "cannot make a temporary file in %s (see TMPDIR)", folder);
    (void)unlink(path);
    return VB_OK;
}
