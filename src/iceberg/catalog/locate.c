#include "iceberg/catalog/locate.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

#include "io/local.h"

/* Leaves `out` as it is if that version does not exist. */
static vb_status find_version(const char **out, vb_arena *arena, vb_io *io, const char *folder,
                              uint64_t version, vb_error *error)
{
    static const char *const endings[] = {".metadata.json", ".gz.metadata.json",
                                          ".metadata.json.gz"};
    for (size_t i = 0; i < VB_COUNT(endings); i++) {
        const char *path = vb_arena_format(arena, "%s/v%" PRIu64 "%s", folder, version, endings[i]);
        VB_TRY_ALLOC(path, error);
        vb_file *file = NULL;
        vb_status status = vb_io_open(&file, io, path, error);
        if (status != VB_NOT_FOUND) {
            vb_file_close(file);
            *out = path;
            return status;
        }
    }
    return VB_OK;
}

/* The hint is written after the commit, so it may lag. */
static vb_status find_last_version(const char **out, vb_arena *arena, vb_io *io, const char *folder,
                                   uint64_t version, vb_error *error)
{
    *out = NULL;
    for (const char *last = ""; *out != last; version++) {
        last = *out;
        VB_TRY(find_version(out, arena, io, folder, version, error));
    }
    return *out ? VB_OK
                : VB_FAIL(error, VB_NOT_FOUND, "%s lacks the version that its hint names", folder);
}

static vb_status follow_hint(const char **out, vb_arena *arena, vb_io *io, const char *location,
                             vb_error *error)
{
    bool has_slash = vb_bytes_ends_with(vb_bytes_of_text(location), vb_bytes_of_text("/"));
    const char *folder = vb_arena_format(arena, "%s%smetadata", location, has_slash ? "" : "/");
    const char *path = folder ? vb_arena_format(arena, "%s/" VB_VERSION_HINT, folder) : NULL;
    VB_TRY_ALLOC(path, error);
    vb_bytes bytes;
    VB_TRY_AT(vb_io_load(&bytes, arena, io, path, error), error,
              "give a *.metadata.json file, or a table's folder with a version hint");
    char *hint = vb_arena_text(arena, bytes);
    VB_TRY_ALLOC(hint, error);
    hint[strcspn(hint, " \r\n")] = '\0';
    if (hint[strspn(hint, "0123456789")] == '\0')
        return find_last_version(out, arena, io, folder, strtoull(hint, NULL, 10), error);
    *out = vb_arena_format(arena, "%s/%s%s", folder, hint,
                           strstr(hint, ".metadata.json") ? "" : ".metadata.json");
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}

vb_status vb_locate_metadata(const char **out, vb_arena *arena, vb_io *io, const char *location,
                             vb_error *error)
{
    if (!location || !*location)
        return VB_FAIL(error, VB_INVALID_INPUT, "the location of the metadata is missing");
    const char *local = vb_local_path(location);
    if (local && *local != '/') {
        char absolute[PATH_MAX];
        if (!realpath(local, absolute))
            return VB_FAIL_ERRNO(error, "cannot open %s", local);
        VB_TRY_ALLOC(location = vb_arena_format(arena, "file://%s", absolute), error);
    }
    *out = location;
    vb_bytes text = vb_bytes_of_text(location);
    bool is_file = vb_bytes_ends_with(text, vb_bytes_of_text(".json")) ||
                   vb_bytes_ends_with(text, vb_bytes_of_text(".json.gz"));
    return is_file ? VB_OK : follow_hint(out, arena, io, location, error);
}
