#include "support/faulty_io.h"

#include "io/local.h"

static vb_status admit(vb_io *io, const char *operation, const char *path, vb_error *error)
{
    faulty_io *faulty = (faulty_io *)io;
    size_t call = atomic_fetch_add(&faulty->calls, 1) + 1;
    if (faulty->fail_at &&
        (call == faulty->fail_at || (faulty->keep_failing && call > faulty->fail_at)))
        return VB_FAIL(error, VB_IO, "injected failure to %s %s", operation, path);
    if (faulty->observe)
        faulty->observe(faulty->context, operation, path);
    return VB_OK;
}

static vb_status faulty_open(vb_file **out, vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(admit(io, "open", path, error));
    return vb_local_io()->open(out, io, path, error);
}

static vb_status faulty_read(void *out, vb_file *file, uint64_t offset, size_t size,
                             vb_error *error)
{
    VB_TRY(admit(file->io, "read", file->path, error));
    return vb_local_io()->read(out, file, offset, size, error);
}

static vb_status faulty_create(vb_output **out, vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(admit(io, "create", path, error));
    return vb_local_io()->create(out, io, path, error);
}

static vb_status faulty_write(vb_output *output, vb_bytes bytes, vb_error *error)
{
    VB_TRY(admit(output->io, "write", output->path, error));
    return vb_local_io()->write(output, bytes, error);
}

static vb_status faulty_finish(vb_output *output, vb_error *error)
{
    vb_status status = admit(output->io, "finish", output->path, error);
    if (status == VB_OK)
        return vb_local_io()->finish(output, error);
    vb_output_discard(output);
    return status;
}

static vb_status faulty_remove(vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(admit(io, "remove", path, error));
    return vb_local_io()->remove(io, path, error);
}

static vb_status faulty_list(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                             vb_error *error)
{
    VB_TRY(admit(io, "list", folder, error));
    return vb_local_io()->list(io, folder, visit, context, error);
}

void faulty_io_init(faulty_io *faulty)
{
    *faulty = (faulty_io){.io = *vb_local_io()};
    faulty->io.open = faulty_open;
    faulty->io.read = faulty_read;
    faulty->io.create = faulty_create;
    faulty->io.write = faulty_write;
    faulty->io.finish = faulty_finish;
    faulty->io.finish_many = NULL;
    faulty->io.remove = faulty_remove;
    faulty->io.list = faulty_list;
}
