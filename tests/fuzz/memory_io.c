#include "fuzz/memory_io.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "support/test.h"

typedef struct held_file {
    vb_file base;
    const uint8_t *data;
} held_file;

typedef struct held_output {
    vb_output base;
    vb_buffer *bytes;
} held_output;

vb_bytes *memory_io_find(const memory_io *store, const char *path)
{
    const vb_map_entry *entry = vb_map_find(&store->files, vb_bytes_of_text(path));
    return entry ? entry->pointer : NULL;
}

static vb_status open_file(vb_file **out, vb_io *io, const char *path, vb_error *error)
{
    const vb_map_entry *entry = vb_map_find(&((memory_io *)io)->files, vb_bytes_of_text(path));
    if (!entry || !entry->pointer)
        return VB_FAIL(error, VB_NOT_FOUND, "%s does not exist", path);
    const vb_bytes *bytes = entry->pointer;
    held_file *file = malloc(sizeof *file);
    VB_TRY_ALLOC(file, error);
    *file = (held_file){{io, (const char *)entry->key.data, .size = bytes->size}, bytes->data};
    *out = &file->base;
    return VB_OK;
}

static vb_status read_file(void *out, vb_file *file, uint64_t offset, size_t size, vb_error *error)
{
    (void)error;
    assert_true(offset <= file->size && size <= file->size - offset);
    if (size)
        memcpy(out, ((held_file *)file)->data + offset, size);
    return VB_OK;
}

static void close_file(vb_file *file)
{
    free(file);
}

static void leave_open(vb_file *file)
{
    (void)file;
}

static vb_status check_writable(const vb_io *io, vb_error *error)
{
    return ((const memory_io *)io)->is_read_only ? VB_FAIL(error, VB_IO, "the store is read-only")
                                                 : VB_OK;
}

static vb_status create_file(vb_output **out, vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(check_writable(io, error));
    held_output *output = VB_NEW(&test_arena, held_output);
    *output =
        (held_output){{io, vb_arena_strdup(&test_arena, path), 0}, vb_buffer_new(&test_arena)};
    *out = &output->base;
    return VB_OK;
}

static vb_status write_file(vb_output *output, vb_bytes bytes, vb_error *error)
{
    vb_buffer_append_bytes(((held_output *)output)->bytes, bytes);
    return vb_buffer_check(((held_output *)output)->bytes, error);
}

static void put(vb_io *io, const char *path, vb_bytes *bytes)
{
    vb_map_entry_for(&((memory_io *)io)->files, &test_arena, vb_bytes_of_text(path))->pointer =
        bytes;
}

static vb_status finish_file(vb_output *output, vb_error *error)
{
    (void)error;
    const vb_bytes bytes = vb_buffer_view(((held_output *)output)->bytes);
    put(output->io, output->path, vb_arena_copy(&test_arena, &bytes, sizeof bytes));
    return VB_OK;
}

static void discard_file(vb_output *output)
{
    (void)output;
}

static vb_status remove_file(vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(check_writable(io, error));
    put(io, path, NULL);
    return VB_OK;
}

static vb_status list_files(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                            vb_error *error)
{
    const vb_map *files = &((memory_io *)io)->files;
    for (size_t i = 0; i < files->entries.count; i++) {
        const vb_map_entry *entry = &files->entries.items[i];
        const vb_bytes *bytes = entry->pointer;
        if (bytes && vb_bytes_starts_with(entry->key, vb_bytes_of_text(folder)))
            VB_TRY(visit(context, &(vb_file_info){(const char *)entry->key.data, bytes->size, 0},
                         error));
    }
    return VB_OK;
}

memory_io *memory_io_new(void)
{
    memory_io *store = VB_NEW(&test_arena, memory_io);
    store->io = (vb_io){.open = open_file,
                        .read = read_file,
                        .close = close_file,
                        .create = create_file,
                        .write = write_file,
                        .finish = finish_file,
                        .discard = discard_file,
                        .remove = remove_file,
                        .list = list_files};
    return store;
}

vb_file *memory_file(vb_arena *arena, vb_bytes bytes)
{
    static vb_io io = {.read = read_file, .close = leave_open};
    held_file *file = VB_NEW(arena, held_file);
    *file = (held_file){{&io, "input", .size = bytes.size}, bytes.data};
    return &file->base;
}
