#include "io/io.h"

#include <inttypes.h>

vb_status vb_io_open(vb_file **out, vb_io *io, const char *path, vb_error *error)
{
    return io->open(out, io, path, error);
}

vb_status vb_io_open_sized(vb_file **out, vb_io *io, const char *path, uint64_t size,
                           vb_error *error)
{
    return io->open_sized ? io->open_sized(out, io, path, size, error)
                          : vb_io_open(out, io, path, error);
}

static void close_file(void *file)
{
    vb_file_close(file);
}

bool vb_file_give(vb_arena *arena, vb_file *file)
{
    return vb_arena_defer(arena, close_file, file);
}

vb_status vb_io_open_in(vb_file **out, vb_arena *arena, vb_io *io, const char *path,
                        vb_error *error)
{
    VB_TRY(vb_io_open(out, io, path, error));
    VB_TRY_ALLOC(vb_file_give(arena, *out), error);
    return VB_OK;
}

vb_status vb_file_check_range(const vb_file *file, uint64_t offset, uint64_t size, vb_error *error)
{
    if (offset <= file->size && size <= file->size - offset)
        return VB_OK;
    return VB_FAIL(error, VB_CORRUPT,
                   "%s is cut short or damaged: it has %" PRIu64 " bytes, but %" PRIu64
                   " are wanted at %" PRIu64,
                   file->path, file->size, size, offset);
}

vb_status vb_file_read(void *out, vb_file *file, uint64_t offset, size_t size, vb_error *error)
{
    VB_TRY(vb_file_check_range(file, offset, size, error));
    return file->io->read(out, file, offset, size, error);
}

vb_status vb_file_read_many(const vb_read *reads, size_t count, vb_error *error)
{
    for (size_t i = 0; i < count; i++)
        VB_TRY(vb_file_check_range(reads[i].file, reads[i].offset, reads[i].size, error));
    for (size_t first = 0, end; first < count; first = end) {
        const vb_read *read = &reads[first];
        vb_io *io = read->file->io;
        for (end = first + 1; io->read_many && end < count && reads[end].file->io == io;)
            end++;
        VB_TRY(io->read_many ? io->read_many(read, end - first, error)
                             : io->read(read->out, read->file, read->offset, read->size, error));
    }
    return VB_OK;
}

int vb_read_compare(const void *left, const void *right)
{
    const vb_read *a = left;
    const vb_read *b = right;
    if (a->file != b->file)
        return (uintptr_t)a->file < (uintptr_t)b->file ? -1 : 1;
    return (a->offset > b->offset) - (a->offset < b->offset);
}

vb_status vb_file_load(vb_bytes *out, vb_arena *arena, vb_file *file, uint64_t offset,
                       uint64_t size, vb_error *error)
{
    VB_TRY(vb_file_check_range(file, offset, size, error));
    void *data = vb_arena_alloc(arena, size, 1);
    VB_TRY_ALLOC(data, error);
    *out = vb_bytes_of(data, size);
    return file->io->read(data, file, offset, size, error);
}

void vb_file_close(vb_file *file)
{
    if (file)
        file->io->close(file);
}

vb_status vb_io_load(vb_bytes *out, vb_arena *arena, vb_io *io, const char *path, vb_error *error)
{
    vb_file *file;
    VB_TRY(vb_io_open(&file, io, path, error));
    vb_status status = vb_file_load(out, arena, file, 0, file->size, error);
    vb_file_close(file);
    return status;
}

vb_status vb_io_create(vb_output **out, vb_io *io, const char *path, vb_error *error)
{
    return io->create(out, io, path, error);
}

vb_status vb_output_write(vb_output *output, vb_bytes bytes, vb_error *error)
{
    VB_TRY(output->io->write(output, bytes, error));
    output->size += bytes.size;
    return VB_OK;
}

vb_status vb_output_finish(vb_output *output, vb_error *error)
{
    return output->io->finish(output, error);
}

void vb_output_discard(vb_output *output)
{
    if (output)
        output->io->discard(output);
}

vb_status vb_io_store(vb_io *io, const char *path, vb_bytes bytes, vb_error *error)
{
    vb_output *output;
    VB_TRY(vb_io_create(&output, io, path, error));
    vb_status status = vb_output_write(output, bytes, error);
    if (status == VB_OK)
        return vb_output_finish(output, error);
    vb_output_discard(output);
    return status;
}

vb_status vb_io_remove(vb_io *io, const char *path, vb_error *error)
{
    return io->remove(io, path, error);
}

vb_status vb_io_remove_many(vb_io *io, const char *const *paths, size_t count, vb_error *error)
{
    if (io->remove_many)
        return io->remove_many(io, paths, count, error);
    bool has_failed = false;
    vb_error later;
    for (size_t i = 0; i < count; i++)
        has_failed |= io->remove(io, paths[i], has_failed ? &later : error) != VB_OK;
    return has_failed ? vb_failure(error) : VB_OK;
}

vb_status vb_io_list(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                     vb_error *error)
{
    return io->list(io, folder, visit, context, error);
}
