#include "vector/store.h"

#include <unistd.h>

#include "base/checksum.h"
#include "base/clock.h"
#include "base/random.h"
#include "io/path.h"

/* The orphan removal of Spark and Flink skips names that start with an underscore. */
const char *vb_index_usual_folder(vb_arena *arena, const char *table_location)
{
    return vb_arena_format(arena, "%s/metadata/_vector", table_location);
}

vb_status vb_index_store_of(vb_index_store *out, vb_arena *arena, vb_io *io,
                            const vb_metadata *metadata, vb_error *error)
{
    const char *elsewhere = vb_properties_get(&metadata->properties, VB_INDEX_LOCATION_PROPERTY);
    int64_t shard_size;
    VB_TRY(vb_properties_integer(&shard_size, &metadata->properties, VB_INDEX_SHARD_SIZE_PROPERTY,
                                 INT64_C(1) << 30, error));
    if (elsewhere && (!*metadata->uuid || strpbrk(metadata->uuid, "/.")))
        return VB_FAIL(error, VB_UNSUPPORTED, "%s needs a table that has a UUID",
                       VB_INDEX_LOCATION_PROPERTY);
    size_t length = elsewhere ? strlen(elsewhere) : 0;
    while (length && elsewhere[length - 1] == '/')
        length--;
    *out = (vb_index_store){
        .io = io,
        .table_uuid = metadata->uuid,
        .table_location = metadata->location,
        .folder = elsewhere
                      ? vb_arena_format(arena, "%.*s/%s", (int)length, elsewhere, metadata->uuid)
                      : vb_index_usual_folder(arena, metadata->location),
        .replica = vb_properties_get(&metadata->properties, VB_INDEX_REPLICA_PROPERTY),
        .shard_size = (uint64_t)VB_MAX(shard_size, 1),
    };
    VB_TRY_ALLOC(out->folder, error);
    return VB_OK;
}

vb_status vb_index_store_copy(vb_index_store *out, vb_arena *arena, const vb_index_store *store,
                              vb_error *error)
{
    *out = *store;
    const char **texts[] = {&out->table_uuid, &out->table_location, &out->folder, &out->replica};
    for (size_t i = 0; i < VB_COUNT(texts); i++) {
        if (!*texts[i])
            continue;
        *texts[i] = vb_arena_strdup(arena, *texts[i]);
        VB_TRY_ALLOC(*texts[i], error);
    }
    return VB_OK;
}

const char *vb_index_store_path(vb_arena *arena, const vb_index_store *store, const char *file)
{
    bool is_absolute = file[0] == '/' || strstr(file, ":/");
    return is_absolute ? file : vb_arena_format(arena, "%s/%s", store->table_location, file);
}

static vb_status use_path(vb_io *io, const char *path, uint64_t size, vb_index_file_fn use,
                          void *context, vb_error *error)
{
    VB_TRY_ALLOC(path, error);
    vb_file *file;
    VB_TRY(size ? vb_io_open_sized(&file, io, path, size, error)
                : vb_io_open(&file, io, path, error));
    vb_status status = use(context, file, error);
    vb_file_close(file);
    return status;
}

vb_status vb_index_store_use(const vb_index_store *store, const char *file, uint64_t size,
                             vb_index_file_fn use, void *context, vb_error *error)
{
    vb_arena arena = {0};
    vb_status status =
        use_path(store->io, vb_index_store_path(&arena, store, file), size, use, context, error);
    if (status != VB_OK && !vb_failure_is_fatal(status) && store->replica) {
        const char *copy = vb_arena_format(&arena, "%s/%s", store->replica, vb_path_name(file));
        vb_error ignored;
        if (use_path(store->io, copy, size, use, context, &ignored) == VB_OK)
            status = VB_OK;
    }
    vb_arena_release(&arena);
    return status;
}

typedef struct range_read {
    void *out;
    uint64_t offset;
    size_t size;
} range_read;

static vb_status read_range(void *context, vb_file *file, vb_error *error)
{
    const range_read *range = context;
    return vb_file_read(range->out, file, range->offset, range->size, error);
}

vb_status vb_blob_read(void *out, const vb_index_store *store, const vb_blob_ref *blob,
                       uint64_t offset, size_t size, vb_error *error)
{
    range_read range = {out, blob->offset + offset, size};
    return vb_index_store_use(store, blob->file, blob->file_size, read_range, &range, error);
}

typedef struct whole_read {
    vb_bytes *out;
    vb_arena *arena;
    const vb_blob_ref *blob;
} whole_read;

static vb_status read_whole(void *context, vb_file *file, vb_error *error)
{
    const whole_read *whole = context;
    const vb_blob_ref *blob = whole->blob;
    VB_TRY(vb_file_load(whole->out, whole->arena, file, blob->offset, blob->length, error));
    if (vb_hash(*whole->out) != blob->checksum)
        return VB_FAIL(error, VB_CORRUPT, "%s: a blob fails its checksum", file->path);
    return VB_OK;
}

vb_status vb_blob_load(vb_bytes *out, vb_arena *arena, const vb_index_store *store,
                       const vb_blob_ref *blob, vb_error *error)
{
    whole_read whole = {out, arena, blob};
    return vb_index_store_use(store, blob->file, blob->file_size, read_whole, &whole, error);
}

static void remove_files(void *files)
{
    vb_new_files_remove(files);
}

vb_status vb_new_files_of(vb_new_files **out, vb_arena *arena, vb_io *io,
                          const vb_metadata *metadata, vb_error *error)
{
    vb_index_store *store = VB_NEW(arena, vb_index_store);
    *out = VB_NEW(arena, vb_new_files);
    VB_TRY_ALLOC(store && *out, error);
    VB_TRY(vb_index_store_of(store, arena, io, metadata, error));
    **out = (vb_new_files){
        .store = store, .arena = arena, .started_ms = vb_clock_now_ms(), .owner = getpid()};
    VB_TRY_ALLOC(vb_arena_defer(arena, remove_files, *out), error);
    return VB_OK;
}

vb_status vb_new_files_create(vb_puffin_writer **out, const char **name, vb_arena *scratch,
                              vb_new_files *files, vb_error *error)
{
    const vb_index_store *store = files->store;
    char uuid[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(uuid, error));
    /* A plain copy, as the clean-up that reads it runs after those of later allocations. */
    const char *formatted = vb_arena_format(scratch, "%s/_%s.puffin", store->folder, uuid);
    const char *path = formatted ? vb_arena_strdup(files->arena, formatted) : NULL;
    VB_TRY_ALLOC(path && VB_PUSH(files->arena, &files->paths, path), error);
    size_t prefix = strlen(store->table_location);
    bool is_inside = strncmp(path, store->table_location, prefix) == 0 && path[prefix] == '/';
    *name = is_inside ? path + prefix + 1 : path;
    return vb_puffin_writer_new(out, scratch, store->io, path, error);
}

void vb_new_files_keep(vb_new_files *files)
{
    files->paths.count = 0;
}

/* What cannot be removed is left to the sweep. */
void vb_new_files_remove(vb_new_files *files)
{
    vb_error ignored;
    for (size_t i = 0; i < files->paths.count && getpid() == files->owner; i++)
        (void)vb_io_remove(files->store->io, files->paths.items[i], &ignored);
    files->paths.count = 0;
}
