/* Files and outputs belong to the store that opened them, so only calls with a path come here. */
#include "io/store.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "io/local.h"
#include "io/s3/s3.h"

typedef struct owned_io {
    vb_arena arena;
    vb_io *io;
} owned_io;

typedef struct any_store {
    vb_io io;
    vb_aws_options options;
    owned_io *_Atomic s3; /* once a path has needed it */
} any_store;

static void release_owned(owned_io *owned)
{
    if (owned)
        vb_arena_release(&owned->arena);
    free(owned);
}

static void release(void *store)
{
    release_owned(((any_store *)store)->s3);
}

static vb_status start_s3(any_store *store, vb_error *error)
{
    owned_io *made = calloc(1, sizeof *made);
    VB_TRY_ALLOC(made, error);
    vb_status status = vb_s3_new(&made->io, &made->arena, &store->options, error);
    owned_io *none = NULL;
    if (status != VB_OK || !atomic_compare_exchange_strong(&store->s3, &none, made))
        release_owned(made);
    return status;
}

/* Replaces `io` with the store for `path`. */
static vb_status choose(vb_io **io, const char *path, vb_error *error)
{
    any_store *store = (any_store *)*io;
    if (vb_local_path(path)) {
        *io = vb_local_io();
        return VB_OK;
    }
    if (!vb_s3_path(path))
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "%.*s:// locations are not supported: use local files or s3://",
                       (int)strcspn(path, ":"), path);
    if (!store->s3)
        VB_TRY(start_s3(store, error));
    *io = store->s3->io;
    return VB_OK;
}

static vb_status store_open(vb_file **out, vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(choose(&io, path, error));
    return vb_io_open(out, io, path, error);
}

static vb_status store_open_sized(vb_file **out, vb_io *io, const char *path, uint64_t size,
                                  vb_error *error)
{
    VB_TRY(choose(&io, path, error));
    return vb_io_open_sized(out, io, path, size, error);
}

static vb_status store_create(vb_output **out, vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(choose(&io, path, error));
    return vb_io_create(out, io, path, error);
}

static vb_status store_remove(vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(choose(&io, path, error));
    return vb_io_remove(io, path, error);
}

static vb_status remove_alike(vb_io *io, const char *const *paths, size_t count, vb_error *error)
{
    VB_TRY(choose(&io, paths[0], error));
    return vb_io_remove_many(io, paths, count, error);
}

static vb_status store_remove_many(vb_io *io, const char *const *paths, size_t count,
                                   vb_error *error)
{
    bool has_failed = false;
    vb_error later;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && vb_s3_path(paths[first]) && vb_s3_path(paths[end]);)
            end++;
        has_failed |=
            remove_alike(io, paths + first, end - first, has_failed ? &later : error) != VB_OK;
    }
    return has_failed ? vb_failure(error) : VB_OK;
}

static vb_status store_list(vb_io *io, const char *folder, vb_list_fn visit, void *context,
                            vb_error *error)
{
    VB_TRY(choose(&io, folder, error));
    return vb_io_list(io, folder, visit, context, error);
}

vb_status vb_store_new(vb_io **out, vb_arena *arena, vb_pairs properties, vb_aws_renew_fn renew,
                       void *renew_context, vb_error *error)
{
    any_store *store = VB_NEW(arena, any_store);
    VB_TRY_ALLOC(store && vb_arena_defer(arena, release, store), error);
    store->io = (vb_io){.open = store_open,
                        .open_sized = store_open_sized,
                        .create = store_create,
                        .remove = store_remove,
                        .remove_many = store_remove_many,
                        .list = store_list};
    store->options =
        (vb_aws_options){.prefix = "s3.", .renew = renew, .renew_context = renew_context};
    *out = &store->io;
    return vb_pairs_copy(&store->options.properties, arena, properties, error);
}
