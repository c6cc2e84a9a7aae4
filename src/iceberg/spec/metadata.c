#include "iceberg/spec/metadata.h"

#include <stdlib.h>

#include "base/compression.h"
#include "iceberg/spec/document.h"

enum {
    LARGEST_METADATA = 1 << 30,
};

static vb_status check_size(uint64_t size, const char *file, vb_error *error)
{
    if (size > LARGEST_METADATA)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s is larger than the 1 GiB allowed for metadata",
                       file);
    return VB_OK;
}

static vb_status read_text(vb_buffer *text, vb_file *file, vb_error *error)
{
    VB_TRY(check_size(file->size, file->path, error));
    VB_TRY_ALLOC(vb_buffer_extend(text, file->size), error);
    VB_TRY(vb_file_read(text->data, file, 0, text->size, error));
    if (!vb_bytes_starts_with(vb_buffer_view(text), vb_bytes_of_text("\x1f\x8b")))
        return VB_OK;
    vb_buffer packed = *text;
    *text = (vb_buffer){0};
    vb_status status =
        vb_decompress(text, VB_CODEC_GZIP, vb_buffer_view(&packed), LARGEST_METADATA, error);
    vb_buffer_release(&packed);
    VB_TRY_AT(status, error, "%s", file->path);
    return VB_OK;
}

vb_status vb_metadata_load(const vb_metadata **out, vb_io *io, const char *file,
                           const vb_metadata *previous, vb_error *error)
{
    vb_file *opened = NULL;
    VB_TRY(vb_io_open(&opened, io, file, error));
    vb_buffer text = {0};
    vb_status status = read_text(&text, opened, error);
    vb_file_close(opened);
    if (status == VB_OK)
        status = vb_metadata_parse(out, &text, file, previous, error);
    vb_buffer_release(&text);
    return status;
}

static vb_status fill(vb_document *document, vb_buffer *text, const char *file,
                      const vb_metadata *previous, vb_error *error)
{
    document->text.size = text->size;
    document->text.data = vb_buffer_finish(text, &document->arena);
    document->metadata.file = vb_arena_strdup(&document->arena, file);
    VB_TRY_ALLOC(document->text.data && document->metadata.file, error);
    VB_TRY(check_size(document->text.size, file, error));
    VB_TRY_AT(vb_document_read(document, vb_document_of(previous), error), error, "%s", file);
    return VB_OK;
}

vb_status vb_metadata_parse(const vb_metadata **out, vb_buffer *text, const char *file,
                            const vb_metadata *previous, vb_error *error)
{
    vb_document *document = calloc(1, sizeof *document);
    if (!document) {
        vb_buffer_release(text);
        return VB_FAIL_MEMORY(error);
    }
    atomic_init(&document->references, 1);
    vb_status status = fill(document, text, file, previous, error);
    if (status == VB_OK)
        *out = &document->metadata;
    else
        vb_metadata_release(&document->metadata);
    return status;
}

const vb_metadata *vb_metadata_retain(const vb_metadata *metadata)
{
    atomic_fetch_add(&((vb_document *)metadata)->references, 1);
    return metadata;
}

void vb_metadata_release(const vb_metadata *metadata)
{
    vb_document *document = (vb_document *)metadata;
    if (!document || atomic_fetch_sub(&document->references, 1) != 1)
        return;
    for (size_t i = 0; i < document->snapshots.count; i++)
        vb_snapshot_release(document->snapshots.items[i]);
    vb_arena_release(&document->arena);
    free(document);
}

static void release_held(void *metadata)
{
    vb_metadata_release(metadata);
}

bool vb_metadata_give(vb_arena *arena, const vb_metadata *metadata)
{
    return vb_arena_defer(arena, release_held, (void *)metadata);
}

bool vb_metadata_hold(vb_arena *arena, const vb_metadata *metadata)
{
    return vb_metadata_give(arena, vb_metadata_retain(metadata));
}

uint64_t vb_metadata_file_version(const char *file)
{
    const char *slash = strrchr(file, '/');
    const char *name = slash ? slash + 1 : file;
    return strtoull(name + (*name == 'v'), NULL, 10);
}

vb_bytes vb_metadata_text(const vb_metadata *metadata)
{
    return vb_document_of(metadata)->text;
}

const json_t *vb_metadata_member(const vb_metadata *metadata, const char *name)
{
    const vb_member *member = vb_document_member(vb_document_of(metadata), name);
    return member && !json_is_null(member->json) ? member->json : NULL;
}

const vb_snapshot *vb_metadata_snapshot(const vb_metadata *metadata, int64_t id)
{
    const vb_map_entry *position = vb_document_position(vb_document_of(metadata), id);
    return position ? metadata->snapshots[position->number] : NULL;
}

const vb_schema *vb_metadata_schema(const vb_metadata *metadata, int32_t id)
{
    for (size_t i = 0; i < metadata->schema_count; i++)
        if (metadata->schemas[i].id == id)
            return &metadata->schemas[i];
    return NULL;
}

const vb_partition_spec *vb_metadata_spec(const vb_metadata *metadata, int32_t id)
{
    for (size_t i = 0; i < metadata->spec_count; i++)
        if (metadata->specs[i].id == id)
            return &metadata->specs[i];
    return NULL;
}

const vb_ref *vb_metadata_ref(const vb_metadata *metadata, const char *name)
{
    for (size_t i = 0; i < metadata->ref_count; i++)
        if (strcmp(metadata->refs[i].name, name) == 0)
            return &metadata->refs[i];
    return NULL;
}

const vb_snapshot *vb_metadata_head(const vb_metadata *metadata, const char *name)
{
    const vb_ref *ref = vb_metadata_ref(metadata, vb_branch_or_main(name));
    return ref ? vb_metadata_snapshot(metadata, ref->snapshot_id) : NULL;
}

const vb_snapshot *vb_metadata_parent(const vb_metadata *metadata, const vb_snapshot *snapshot)
{
    return vb_metadata_snapshot(metadata, snapshot->parent_id);
}

bool vb_metadata_descends(const vb_metadata *metadata, const vb_snapshot *snapshot,
                          int64_t ancestor_id)
{
    while (snapshot && snapshot->id != ancestor_id)
        snapshot = vb_metadata_parent(metadata, snapshot);
    return snapshot != NULL;
}

static const char *folder_for(vb_arena *arena, const vb_metadata *metadata, const char *property,
                              const char *usual)
{
    const char *chosen = vb_properties_get(&metadata->properties, property);
    return chosen && *chosen ? vb_folder_trimmed(arena, chosen)
                             : vb_arena_format(arena, "%s/%s", metadata->location, usual);
}

const char *vb_metadata_data_folder(vb_arena *arena, const vb_metadata *metadata)
{
    return folder_for(arena, metadata, "write.data.path", "data");
}

const char *vb_metadata_folder(vb_arena *arena, const vb_metadata *metadata)
{
    return folder_for(arena, metadata, "write.metadata.path", "metadata");
}
