#include "ingest/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arithmetic.h"
#include "io/local.h"

enum {
    DRAIN_SIZE = 1 << 16,
};

static bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

static void close_input(void *resource)
{
    vb_input *input = resource;
    if (input->descriptor >= 0)
        close(input->descriptor);
    if (input->spool >= 0)
        close(input->spool);
    input->descriptor = input->spool = -1;
}

void vb_input_rest(vb_input *input)
{
    if (input->spool < 0)
        close_input(input);
}

static vb_status make_spool(vb_input *input, vb_error *error)
{
    VB_TRY_AT(vb_local_temporary_file(&input->spool, error), error, "%s", input->name);
    return VB_OK;
}

static vb_status open_input(vb_input *input, vb_error *error)
{
    if (input->descriptor >= 0 || input->memory)
        return VB_OK;
    input->descriptor = is_standard_input(input->path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                       : open(input->path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return VB_FAIL_ERRNO(error, "cannot open %s", input->name);
    if (S_ISDIR(status.st_mode))
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is a folder; name the files in it",
                       input->name);
    if (!S_ISREG(status.st_mode))
        return make_spool(input, error);
    off_t start = VB_CLAMP(lseek(input->descriptor, 0, SEEK_CUR), 0, status.st_size);
    input->start = (uint64_t)start;
    input->file.size = (uint64_t)(status.st_size - start);
    return VB_OK;
}

/* Reads at `offset`, or if that is negative, whatever comes next. Returns -1 on failure. */
static ssize_t read_fully(uint8_t *out, size_t size, int descriptor, off_t offset)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = TEMP_FAILURE_RETRY(
            offset < 0 ? read(descriptor, out + done, size - done)
                       : pread(descriptor, out + done, size - done, offset + (off_t)done));
        if (got <= 0)
            return got < 0 ? got : (ssize_t)done;
        done += (size_t)got;
    }
    return (ssize_t)done;
}

static vb_status read_pipe(uint8_t *out, size_t *size, vb_input *input, bool keep, vb_error *error)
{
    ssize_t got = input->has_ended ? 0 : read_fully(out, *size, input->descriptor, -1);
    if (got < 0)
        return VB_FAIL_ERRNO(error, "cannot read %s", input->name);
    input->has_ended = (size_t)got < *size;
    *size = (size_t)got;
    for (size_t done = 0; keep && done < *size;) {
        ssize_t put = TEMP_FAILURE_RETRY(write(input->spool, out + done, *size - done));
        if (put < 0)
            return VB_FAIL_ERRNO(error, "cannot keep %s in a temporary file (see TMPDIR)",
                                 input->name);
        done += (size_t)put;
        input->file.size += (size_t)put;
    }
    return VB_OK;
}

void vb_input_hold(vb_input *input, const char *name, vb_bytes bytes)
{
    input->name = input->file.path = name;
    input->memory = bytes.data;
    input->file.size = bytes.size;
}

vb_status vb_input_read(void *out, size_t *size, vb_input *input, uint64_t offset, vb_error *error)
{
    if (input->memory) {
        offset = VB_MIN(offset, input->file.size);
        *size = VB_MIN(*size, input->file.size - offset);
        memcpy(out, input->memory + offset, *size);
        return VB_OK;
    }
    VB_TRY(open_input(input, error));
    bool is_pipe = input->spool >= 0;
    ssize_t stored = read_fully(out, *size, is_pipe ? input->spool : input->descriptor,
                                (off_t)(input->start + offset));
    if (stored < 0)
        return VB_FAIL_ERRNO(error, "cannot read %s", input->name);
    size_t fresh = is_pipe ? *size - (size_t)stored : 0;
    if (fresh)
        VB_TRY(read_pipe((uint8_t *)out + stored, &fresh, input, !input->is_last_pass, error));
    *size = (size_t)stored + fresh;
    return VB_OK;
}

vb_status vb_input_file(vb_file **out, vb_input *input, vb_error *error)
{
    VB_TRY(open_input(input, error));
    uint8_t room[DRAIN_SIZE];
    for (size_t size = sizeof room; input->spool >= 0 && size == sizeof room;)
        VB_TRY(read_pipe(room, &size, input, true, error));
    *out = &input->file;
    return VB_OK;
}

static vb_status read_range(void *out, vb_file *file, uint64_t offset, size_t size, vb_error *error)
{
    size_t got = size;
    VB_TRY(vb_input_read(out, &got, (vb_input *)file, offset, error));
    return got == size ? VB_OK : VB_FAIL(error, VB_IO, "%s shrank while it was read", file->path);
}

static void leave_open(vb_file *file)
{
    (void)file;
}

vb_status vb_input_new(vb_input **out, vb_arena *arena, const char *path, vb_error *error)
{
    static vb_io io = {.read = read_range, .close = leave_open};
    if (!vb_local_path(path))
        return VB_FAIL(error, VB_UNSUPPORTED, "%s is not a local file; copy it here, or pipe it in",
                       path);
    vb_input *input = *out = VB_NEW(arena, vb_input);
    path = vb_arena_strdup(arena, vb_local_path(path));
    VB_TRY_ALLOC(input && path, error);
    const char *name = is_standard_input(path) ? "standard input" : path;
    *input =
        (vb_input){{.io = &io, .path = name}, name, .path = path, .descriptor = -1, .spool = -1};
    VB_TRY_ALLOC(vb_arena_defer(arena, close_input, input), error);
    return VB_OK;
}

bool vb_input_has_extension(const vb_input *input, const char *extension)
{
    const char *dot = strrchr(input->path, '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}
