#include "io/local_list.h"

#include <errno.h>
#include <fts.h>
#include <sys/stat.h>

typedef struct folder_listing {
    vb_bytes scheme; /* what stood before the plain path in the caller's spelling */
    vb_list_fn visit;
    void *context;
    vb_arena scratch;
} folder_listing;

static vb_status visit_entry(folder_listing *listing, const FTSENT *entry, vb_error *error)
{
    bool failed =
        entry->fts_info == FTS_NS || entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR;
    if (failed && entry->fts_errno != ENOENT) {
        errno = entry->fts_errno;
        return VB_FAIL_ERRNO(error, "cannot list %s", entry->fts_path);
    }
    if (entry->fts_info != FTS_F)
        return VB_OK;

    vb_arena_reset(&listing->scratch);
    const struct timespec *modified = &entry->fts_statp->st_mtim;
    vb_file_info file = {
        .path = vb_arena_format(&listing->scratch, "%.*s%s", VB_BYTES_ARGS(listing->scheme),
                                entry->fts_path),
        .size = (uint64_t)entry->fts_statp->st_size,
        .modified_ms = modified->tv_sec * 1000 + modified->tv_nsec / 1000000,
    };
    VB_TRY_ALLOC(file.path, error);
    return listing->visit(listing->context, &file, error);
}

static vb_status visit_tree(folder_listing *listing, FTS *tree, const char *path, vb_error *error)
{
    for (;;) {
        errno = 0;
        const FTSENT *entry = fts_read(tree);
        if (!entry)
            return errno ? VB_FAIL_ERRNO(error, "cannot list %s", path) : VB_OK;
        VB_TRY(visit_entry(listing, entry, error));
    }
}

vb_status vb_local_list(const char *folder, const char *path, vb_list_fn visit, void *context,
                        vb_error *error)
{
    FTS *tree =
        fts_open((char *[]){(char *)path, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!tree)
        return VB_FAIL_ERRNO(error, "cannot list %s", path);
    folder_listing listing = {
        .scheme = vb_bytes_of(folder, (size_t)(path - folder)), .visit = visit, .context = context};
    vb_status status = visit_tree(&listing, tree, path, error);
    vb_arena_release(&listing.scratch);
    fts_close(tree);
    return status;
}
