#include "iceberg/scan/manifest_files.h"

#include <stdlib.h>

vb_status vb_manifest_files_load(vb_manifest_files **out, vb_io *io, const vb_manifest *manifest,
                                 const vb_partition_spec *spec, vb_error *error)
{
    if (manifest->key_metadata.size)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: encryption is not supported", manifest->path);
    vb_manifest_files *files = malloc(sizeof *files);
    VB_TRY_ALLOC(files, error);
    *files = (vb_manifest_files){.sequence_number = manifest->sequence_number,
                                 .first_row_id = manifest->first_row_id,
                                 .references = 1};
    vb_manifest_read_options options = {.partition_type = &spec->type, .live_only = true};
    if (vb_manifest_read(&files->entries, &files->arena, io, manifest, &options, error) != VB_OK) {
        vb_manifest_files_release(files);
        return vb_failure(error);
    }
    *out = files;
    return VB_OK;
}

vb_manifest_files *vb_manifest_files_share(vb_manifest_files *files, const vb_manifest *manifest)
{
    if (files->sequence_number != manifest->sequence_number ||
        files->first_row_id != manifest->first_row_id)
        return NULL;
    atomic_fetch_add(&files->references, 1);
    return files;
}

void vb_manifest_files_release(vb_manifest_files *files)
{
    if (!files || atomic_fetch_sub(&files->references, 1) != 1)
        return;
    vb_arena_release(&files->arena);
    free(files);
}
