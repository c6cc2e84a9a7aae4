#include "text/save.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/run.h"
#include "io/local.h"
#include "parquet/writer.h"
#include "text/write.h"

/* Reports each batch, which lets the caller stop. */
typedef struct reported_stream {
    vb_stream stream;
    vb_stream *source;
    const vb_run *run;
    int64_t done;
} reported_stream;

typedef struct stream_output {
    vb_output output;
    FILE *stream;
} stream_output;

static vb_status next_reported(vb_batch **out, vb_stream *stream, vb_error *error)
{
    reported_stream *self = (reported_stream *)stream;
    VB_TRY(vb_run_report(self->run, "saving rows", self->done, 0, error));
    VB_TRY(self->source->next(out, self->source, error));
    self->done += *out ? (int64_t)(*out)->rows.length : 0;
    return VB_OK;
}

static vb_status write_to_stream(vb_output *output, vb_bytes bytes, vb_error *error)
{
    return vb_text_put(((stream_output *)output)->stream, bytes, error);
}

static vb_status append_batches(vb_parquet_writer *writer, vb_stream *rows, vb_error *error)
{
    for (;;) {
        vb_batch *batch = NULL;
        VB_TRY(rows->next(&batch, rows, error));
        if (!batch)
            return VB_OK;
        vb_status status = vb_parquet_writer_append(writer, &batch->rows, error);
        vb_batch_release(batch);
        VB_TRY(status);
    }
}

static vb_status write_parquet(FILE *out, vb_stream *rows, const vb_run *run, vb_error *error)
{
    static vb_io io = {.write = write_to_stream};
    stream_output output = {{.io = &io, .path = "the output"}, out};
    vb_parquet_options options = VB_PARQUET_DEFAULTS;
    options.threads = vb_run_threads(run);
    vb_parquet_writer *writer = NULL;
    VB_TRY(vb_parquet_writer_new(&writer, &output.output, rows->schema, &options, error));
    vb_arena arena = {0};
    vb_parquet_summary summary;
    vb_status status = append_batches(writer, rows, error);
    if (status == VB_OK)
        status = vb_parquet_writer_finish(&summary, &arena, writer, error);
    vb_parquet_writer_release(writer);
    vb_arena_release(&arena);
    return status;
}

vb_status vb_save_to_stream(FILE *out, vb_stream *rows, vb_format format, const vb_run *run,
                            vb_error *error)
{
    reported_stream reported = {{rows->schema, .next = next_reported}, rows, .run = run};
    return format == VB_FORMAT_PARQUET ? write_parquet(out, &reported.stream, run, error)
                                       : vb_text_write_rows(out, &reported.stream, format, error);
}

static vb_status save_and_close(FILE *out, bool sync, vb_stream *rows, vb_format format,
                                const vb_run *run, vb_error *error)
{
    vb_status status = vb_save_to_stream(out, rows, format, run, error);
    if (status == VB_OK && sync && fdatasync(fileno(out)) != 0)
        status = VB_FAIL_ERRNO(error, "cannot sync it");
    if (fclose(out) != 0 && status == VB_OK)
        status = VB_FAIL_ERRNO(error, "cannot close it");
    return status;
}

/* Beside the file, so that renaming is atomic, and hidden, so that no `*` picks it up. */
static vb_status name_draft(char out[FILENAME_MAX], const char *path, vb_error *error)
{
    char id[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(id, error));
    const char *slash = strrchr(path, '/');
    int folder = slash ? (int)(slash + 1 - path) : 0;
    if (snprintf(out, FILENAME_MAX, "%.*s.vecberg-%s", folder, path, id) >= FILENAME_MAX)
        return VB_FAIL(error, VB_INVALID_INPUT, "its path is too long");
    return VB_OK;
}

/* `old` is the file that is replaced, whose permissions carry over, or NULL. */
static vb_status replace(const char *path, const struct stat *old, vb_stream *rows,
                         vb_format format, const vb_run *run, vb_error *error)
{
    char draft[FILENAME_MAX];
    VB_TRY(name_draft(draft, path, error));
    FILE *out = old && access(path, W_OK) != 0 ? NULL : fopen(draft, "wxe");
    if (!out)
        return VB_FAIL_ERRNO(error, "cannot create it");
    if (old)
        (void)fchmod(fileno(out), old->st_mode & ACCESSPERMS); /* some file systems have none */
    vb_status status = save_and_close(out, true, rows, format, run, error);
    if (status == VB_OK && rename(draft, path) != 0)
        status = VB_FAIL_ERRNO(error, "cannot put it in place");
    if (status != VB_OK)
        unlink(draft);
    return status;
}

static vb_status save(const char *path, vb_stream *rows, vb_format format, const vb_run *run,
                      vb_error *error)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return replace(path, NULL, rows, format, run, error);
    char real[FILENAME_MAX];
    if (S_ISREG(old.st_mode))
        return realpath(path, real) ? replace(real, &old, rows, format, run, error)
                                    : VB_FAIL_ERRNO(error, "cannot follow it");
    FILE *device = fopen(path, "we");
    return device ? save_and_close(device, false, rows, format, run, error)
                  : VB_FAIL_ERRNO(error, "cannot open it");
}

vb_status vb_save_to_path(const char *path, vb_stream *rows, vb_format format, const vb_run *run,
                          vb_error *error)
{
    if (!vb_local_path(path))
        return VB_FAIL(error, VB_UNSUPPORTED, "%s is not a local file", path);
    VB_TRY_AT(save(vb_local_path(path), rows, format, run, error), error, "%s was not written",
              path);
    return VB_OK;
}
