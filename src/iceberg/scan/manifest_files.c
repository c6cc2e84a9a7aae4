#include "iceberg/scan/manifest_files.h"

vb_status vb_manifest_files_load(vb_manifest_files **out, vb_io *io, const vb_manifest *manifest,
                                 const vb_partition_spec *spec, vb_error *error)
{
    if (manifest->key_metadata.size)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: encryption is not supported", manifest->path);
    vb_manifest_files *files = VB_NEW_SHARED(vb_manifest_files);
    VB_TRY_ALLOC(files, error);
    files->sequence_number = manifest->sequence_number;
    files->first_row_id = manifest->first_row_id;
    vb_manifest_read_options options = {.partition_type = &spec->type, .live_only = true};
    vb_status status =
        vb_manifest_read(&files->entries, &files->shared.arena, io, manifest, &options, error);
    *out = vb_shared_if_ok(files, status);
    return status;
}

vb_manifest_files *vb_manifest_files_share(vb_manifest_files *files, const vb_manifest *manifest)
{
    if (files->sequence_number != manifest->sequence_number ||
        files->first_row_id != manifest->first_row_id)
        return NULL;
    return vb_shared_retain(files);
}
