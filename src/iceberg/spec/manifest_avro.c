#include "iceberg/spec/manifest_avro.h"

vb_status vb_manifest_tally(vb_manifest *manifest, const vb_manifest_entry *entry, vb_error *error)
{
    int32_t *files[] = {&manifest->existing_files, &manifest->added_files,
                        &manifest->deleted_files};
    int64_t *rows[] = {&manifest->existing_rows, &manifest->added_rows, &manifest->deleted_rows};
    if (!VB_CHECKED_ADD(files[entry->status], *files[entry->status], 1) ||
        !VB_CHECKED_ADD(rows[entry->status], *rows[entry->status], entry->file.record_count))
        return VB_FAIL(error, VB_CORRUPT, "%s: its manifest's count of rows overflows",
                       entry->file.path);
    return VB_OK;
}

vb_status vb_manifest_open_avro(vb_avro_reader **out, int64_t *size, vb_arena *arena, vb_io *io,
                                const char *path, vb_error *error)
{
    vb_bytes bytes;
    VB_TRY(vb_io_load(&bytes, arena, io, path, error));
    if (size)
        *size = (int64_t)bytes.size;
    if (vb_bytes_starts_with(bytes, vb_bytes_of_text("AGS1")))
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: encrypted tables are not supported", path);
    VB_TRY_AT(vb_avro_reader_open(out, arena, (vb_avro_source){.start = bytes}, error), error, "%s",
              path);
    if (vb_avro_reader_schema(*out)->type != VB_AVRO_RECORD)
        return VB_FAIL(error, VB_CORRUPT, "%s: it does not hold Avro records", path);
    return VB_OK;
}

vb_status vb_manifest_check_version(int format_version, vb_error *error)
{
    if (format_version < 1 || format_version > 3)
        return VB_FAIL(error, VB_UNSUPPORTED, "manifests of format version %d cannot be written",
                       format_version);
    return VB_OK;
}
