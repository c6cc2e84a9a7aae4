#include "iceberg/maintain/neighbours.h"

#include "base/random.h"
#include "base/run.h"
#include "base/skim.h"

enum {
    HEAD_SIZE = 4096,
};

typedef struct census {
    const vb_garbage *garbage;
    VB_LIST(const char *) files;      /* of metadata */
    char (*uuids)[VB_UUID_TEXT_SIZE]; /* for each; empty if it has none or is cut short */
} census;

static bool keep_uuid(char *out, vb_bytes uuid)
{
    bool fits = uuid.size && uuid.size < VB_UUID_TEXT_SIZE;
    if (fits)
        memcpy(out, uuid.data, uuid.size);
    return fits;
}

/* Engines write it near the start, so that is nearly always all that must be read. */
static bool find_uuid_in_head(char *out, vb_bytes head)
{
    vb_skim skim = {.text = head};
    vb_bytes name = {0};
    for (size_t index = 0; vb_skim_member(&skim, &index, &name);) {
        vb_bytes value = vb_skim_value(&skim);
        if (vb_skim_is(name, "table-uuid") && value.data[0] == '"')
            return keep_uuid(out, vb_bytes_of(value.data + 1, value.size - 2));
    }
    return false;
}

static vb_status read_uuid(char *out, vb_arena *arena, vb_io *io, const char *path, vb_error *error)
{
    vb_file *file = NULL;
    vb_bytes head;
    VB_TRY(vb_io_open_in(&file, arena, io, path, error));
    VB_TRY(vb_file_load(&head, arena, file, 0, VB_MIN(file->size, HEAD_SIZE), error));
    if (find_uuid_in_head(out, head))
        return VB_OK;
    const vb_metadata *metadata = NULL;
    VB_TRY(vb_metadata_load(&metadata, io, path, NULL, error));
    keep_uuid(out, vb_bytes_of_text(metadata->uuid));
    vb_metadata_release(metadata);
    return VB_OK;
}

static vb_status identify(void *context, size_t task, size_t worker, vb_error *error)
{
    (void)worker;
    const census *self = context;
    vb_arena arena = {0};
    vb_status status =
        read_uuid(self->uuids[task], &arena, self->garbage->io, self->files.items[task], error);
    vb_arena_release(&arena);
    /* A writer may have crashed while it wrote the file, or removed it on losing a race. */
    return status == VB_CORRUPT || status == VB_NOT_FOUND ? VB_OK : status;
}

/* Maps the UUID of each other table to one of its metadata files. */
static vb_status find_others(vb_map *out, const vb_garbage *garbage, const char *own_uuid,
                             vb_error *error)
{
    census self = {.garbage = garbage};
    for (size_t i = 0; i < garbage->files.count; i++)
        if (strstr(garbage->files.items[i].path, ".metadata.json"))
            VB_TRY_ALLOC(VB_PUSH(garbage->arena, &self.files, garbage->files.items[i].path), error);
    self.uuids = vb_arena_zeroed(garbage->arena, self.files.count, sizeof *self.uuids);
    VB_TRY_ALLOC(self.uuids, error);
    VB_TRY(
        vb_run_tasks(garbage->run, "reading metadata", self.files.count, identify, &self, error));
    for (size_t i = 0; i < self.files.count; i++) {
        if (!*self.uuids[i] || strcmp(self.uuids[i], own_uuid) == 0)
            continue;
        vb_map_entry *other =
            vb_map_entry_for(out, garbage->arena, vb_bytes_of_text(self.uuids[i]));
        VB_TRY_ALLOC(other, error);
        other->pointer = (void *)self.files.items[i];
    }
    return VB_OK;
}

static vb_status is_among(bool *out, const vb_map *uuids, vb_iceberg_catalog *catalog,
                          const char *name, vb_error *error)
{
    vb_iceberg_table *table = NULL;
    vb_status status = vb_iceberg_table_load(&table, catalog, name, error);
    *out = status == VB_OK && vb_map_find(uuids, vb_bytes_of_text(table->metadata->uuid));
    vb_iceberg_table_close(table);
    return status == VB_NO_SUCH_TABLE ? VB_OK : status;
}

vb_status vb_other_table_find(vb_other_table *out, const vb_garbage *garbage,
                              vb_iceberg_catalog *catalog, const vb_metadata *own, vb_error *error)
{
    *out = (vb_other_table){0};
    vb_map others = {0};
    VB_TRY(find_others(&others, garbage, own->uuid, error));
    if (others.entries.count == 0)
        return VB_OK;
    out->file = others.entries.items[0].pointer;
    vb_name_list names = {0};
    VB_TRY(vb_iceberg_catalog_list(&names, garbage->arena, catalog, NULL, error));
    for (size_t i = 0; !out->name && i < names.count; i++) {
        bool found = false;
        VB_TRY_AT(is_among(&found, &others, catalog, names.items[i], error), error,
                  "cannot tell whether %s uses the same folders", names.items[i]);
        out->name = found ? names.items[i] : NULL;
    }
    return VB_OK;
}
