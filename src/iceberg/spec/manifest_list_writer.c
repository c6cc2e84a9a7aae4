/* Writes manifest lists. */
#include <inttypes.h>

#include "iceberg/spec/manifest_avro.h"

/* clang-format off */
#define LIST_START                                                                                 \
    VB_AVRO_RECORD_START("manifest_file")                                                          \
    VB_AVRO_REQUIRED(500, "manifest_path", VB_AVRO_TYPE(string)) ","                               \
    VB_AVRO_REQUIRED(501, "manifest_length", VB_AVRO_TYPE(long)) ","                               \
    VB_AVRO_REQUIRED(502, "partition_spec_id", VB_AVRO_TYPE(int)) ","
#define SEQUENCE_FIELDS                                                                            \
    VB_AVRO_REQUIRED(517, "content", VB_AVRO_TYPE(int)) ","                                        \
    VB_AVRO_REQUIRED(515, "sequence_number", VB_AVRO_TYPE(long)) ","                               \
    VB_AVRO_REQUIRED(516, "min_sequence_number", VB_AVRO_TYPE(long)) ","
#define SUMMARY_RECORD                                                                             \
    VB_AVRO_RECORD_START("r508")                                                                   \
    VB_AVRO_REQUIRED(509, "contains_null", VB_AVRO_TYPE(boolean)) ","                              \
    VB_AVRO_OPTIONAL(518, "contains_nan", VB_AVRO_TYPE(boolean)) ","                               \
    VB_AVRO_OPTIONAL(510, "lower_bound", VB_AVRO_TYPE(bytes)) ","                                  \
    VB_AVRO_OPTIONAL(511, "upper_bound", VB_AVRO_TYPE(bytes))                                      \
    VB_AVRO_RECORD_END
#define CONTENT_FIELDS(COUNT)                                                                      \
    VB_AVRO_REQUIRED(503, "added_snapshot_id", VB_AVRO_TYPE(long)) ","                             \
    COUNT(504, "added_files_count", VB_AVRO_TYPE(int)) ","                                         \
    COUNT(505, "existing_files_count", VB_AVRO_TYPE(int)) ","                                      \
    COUNT(506, "deleted_files_count", VB_AVRO_TYPE(int)) ","                                       \
    COUNT(512, "added_rows_count", VB_AVRO_TYPE(long)) ","                                         \
    COUNT(513, "existing_rows_count", VB_AVRO_TYPE(long)) ","                                      \
    COUNT(514, "deleted_rows_count", VB_AVRO_TYPE(long)) ","                                       \
    VB_AVRO_OPTIONAL(507, "partitions", VB_AVRO_LIST_OF(508, SUMMARY_RECORD)) ","                  \
    VB_AVRO_OPTIONAL(519, "key_metadata", VB_AVRO_TYPE(bytes))

static const char *const list_schemas[] = {
    [1] = LIST_START CONTENT_FIELDS(VB_AVRO_OPTIONAL) VB_AVRO_RECORD_END,
    [2] = LIST_START SEQUENCE_FIELDS CONTENT_FIELDS(VB_AVRO_REQUIRED) VB_AVRO_RECORD_END,
    [3] = LIST_START SEQUENCE_FIELDS CONTENT_FIELDS(VB_AVRO_REQUIRED) ","
          VB_AVRO_OPTIONAL(520, "first_row_id", VB_AVRO_TYPE(long)) VB_AVRO_RECORD_END,
};
/* clang-format on */

static void write_summaries(vb_buffer *out, const vb_manifest *manifest)
{
    if (!vb_manifest_write_presence(out, manifest->partitions != NULL))
        return;
    vb_avro_begin_items(out, manifest->partition_count);
    for (size_t i = 0; i < manifest->partition_count; i++) {
        const vb_partition_summary *summary = &manifest->partitions[i];
        vb_buffer_append_u8(out, summary->contains_null);
        if (vb_manifest_write_presence(out, summary->contains_nan != VB_ABSENT))
            vb_buffer_append_u8(out, summary->contains_nan != 0);
        vb_manifest_write_optional_bytes(out, summary->lower);
        vb_manifest_write_optional_bytes(out, summary->upper);
    }
    vb_avro_end_items(out);
}

static void write_manifest(vb_buffer *out, const vb_manifest *manifest, int version)
{
    vb_avro_write_text(out, manifest->path);
    vb_buffer_append_zigzag(out, manifest->size);
    vb_buffer_append_zigzag(out, manifest->spec_id);
    if (version >= 2) {
        vb_buffer_append_zigzag(out, manifest->content);
        vb_buffer_append_zigzag(out, manifest->sequence_number);
        vb_buffer_append_zigzag(out, manifest->min_sequence_number);
    }
    vb_buffer_append_zigzag(out, manifest->added_snapshot_id);
    int64_t counts[] = {manifest->added_files, manifest->existing_files, manifest->deleted_files,
                        manifest->added_rows,  manifest->existing_rows,  manifest->deleted_rows};
    for (size_t i = 0; i < VB_COUNT(counts); i++) {
        if (version >= 2)
            vb_buffer_append_zigzag(out, counts[i]);
        else
            vb_manifest_write_optional_number(out, counts[i]);
    }
    write_summaries(out, manifest);
    vb_manifest_write_optional_bytes(out, manifest->key_metadata);
    if (version >= 3)
        vb_manifest_write_optional_number(out, manifest->first_row_id);
}

/* Gives a manifest what it takes from the snapshot that commits it. */
static vb_status assign(vb_manifest *manifest, int64_t *next_row_id,
                        const vb_manifest_list_header *header, vb_error *error)
{
    if (header->format_version == 1) {
        if (manifest->content != VB_MANIFEST_DATA)
            return VB_FAIL(error, VB_INVALID_INPUT, "format version 1 has no delete manifests");
        return VB_OK;
    }
    if (!vb_manifest_is_counted(manifest))
        return VB_FAIL(error, VB_INVALID_INPUT, "its counts of files and rows are not known");
    if (manifest->sequence_number == VB_ABSENT &&
        manifest->added_snapshot_id != header->snapshot_id)
        return VB_FAIL(error, VB_INVALID_INPUT, "it was written for another snapshot");
    if (manifest->sequence_number == VB_ABSENT)
        manifest->sequence_number = header->sequence_number;
    if (manifest->min_sequence_number == VB_ABSENT)
        manifest->min_sequence_number = manifest->sequence_number;
    if (header->format_version == 2 || manifest->content != VB_MANIFEST_DATA ||
        manifest->first_row_id != VB_ABSENT)
        return VB_OK;
    manifest->first_row_id = *next_row_id;
    if (!VB_CHECKED_ADD(next_row_id, *next_row_id, manifest->added_rows) ||
        !VB_CHECKED_ADD(next_row_id, *next_row_id, manifest->existing_rows))
        return VB_FAIL(error, VB_CORRUPT, "its rows would overflow the table's row ids");
    return VB_OK;
}

static vb_status start_list(vb_avro_writer **out, vb_arena *arena, vb_buffer *file,
                            const vb_manifest_list_header *header, vb_error *error)
{
    int version = header->format_version;
    VB_TRY(vb_manifest_check_version(version, error));
    vb_pair metadata[] = {
        {"format-version", vb_arena_format(arena, "%d", version)},
        {"snapshot-id", vb_arena_format(arena, "%" PRId64, header->snapshot_id)},
        {"parent-snapshot-id",
         header->parent_snapshot_id == VB_ABSENT
             ? "null"
             : vb_arena_format(arena, "%" PRId64, header->parent_snapshot_id)},
        {"sequence-number", vb_arena_format(arena, "%" PRId64, header->sequence_number)},
        {"first-row-id", vb_arena_format(arena, "%" PRId64, header->first_row_id)},
    };
    for (size_t i = 0; i < VB_COUNT(metadata); i++)
        VB_TRY_ALLOC(metadata[i].value, error);
    /* Each of the later versions adds one entry. */
    vb_pairs used = {metadata, VB_COUNT(metadata) - (size_t)(3 - version)};
    return vb_avro_writer_new(out, arena, file, vb_bytes_of_text(list_schemas[version]), used,
                              VB_CODEC_DEFLATE, error);
}

static vb_status write_list(int64_t *next_row_id, vb_arena *arena, vb_io *io, const char *path,
                            const vb_manifest_list_header *header, const vb_manifest *manifests,
                            size_t count, vb_error *error)
{
    vb_buffer *file = vb_buffer_new(arena);
    VB_TRY_ALLOC(file, error);
    vb_avro_writer *writer;
    VB_TRY(start_list(&writer, arena, file, header, error));
    for (size_t i = 0; i < count; i++) {
        vb_manifest manifest = manifests[i];
        VB_TRY_AT(assign(&manifest, next_row_id, header, error), error, "%s", manifest.path);
        write_manifest(vb_avro_writer_block(writer), &manifest, header->format_version);
        VB_TRY(vb_avro_writer_end_value(writer, error));
    }
    VB_TRY(vb_avro_writer_flush(writer, error));
    return vb_io_store(io, path, vb_buffer_view(file), error);
}

vb_status vb_manifest_list_write(int64_t *assigned_rows, vb_io *io, const char *path,
                                 const vb_manifest_list_header *header,
                                 const vb_manifest *manifests, size_t count, vb_error *error)
{
    vb_arena arena = {0};
    int64_t next_row_id = header->first_row_id;
    vb_status status = write_list(&next_row_id, &arena, io, path, header, manifests, count, error);
    vb_arena_release(&arena);
    if (status == VB_OK && assigned_rows)
        *assigned_rows = next_row_id - header->first_row_id;
    return status;
}
