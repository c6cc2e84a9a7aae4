/* Reads manifests: checks their entries, and gives them what they inherit. */
#include "iceberg/spec/entry_decoder.h"

static vb_status check_entry(vb_entry_decoder *reader, vb_error *error)
{
    vb_data_file *file = &reader->entry.file;
    if (!file->path || (unsigned)reader->entry.status > VB_ENTRY_DELETED ||
        file->record_count < 0 || file->size < 0)
        return VB_FAIL(error, VB_CORRUPT, "an entry lacks its status, path, row count or size");
    if ((file->content == VB_CONTENT_DATA) != (reader->manifest->content == VB_MANIFEST_DATA))
        return VB_FAIL(error, VB_CORRUPT, "it mixes data with deletes, at %s", file->path);
    if (reader->missing_partition_field)
        return VB_FAIL(error, VB_CORRUPT, "it has no value of the partition field \"%s\" for %s",
                       reader->missing_partition_field->name, file->path);
    for (file->format = VB_FILE_PARQUET; file->format <= VB_FILE_PUFFIN; file->format++) {
        if (vb_name_matches(reader->format, vb_bytes_of_text(vb_file_format_name(file->format))))
            return VB_OK;
    }
    return VB_FAIL(error, VB_UNSUPPORTED, "the format \"%.*s\" of %s is not supported",
                   VB_BYTES_ARGS(reader->format), file->path);
}

/* All of a manifest from before version 2 has the sequence number 0; otherwise only added files
 * inherit theirs. That of a deleted entry means nothing, and early writers left it out. */
static vb_status inherit(vb_entry_decoder *reader, vb_error *error)
{
    const vb_manifest *manifest = reader->manifest;
    vb_manifest_entry *entry = &reader->entry;
    bool inherits = entry->status == VB_ENTRY_ADDED || manifest->sequence_number == 0;
    if (entry->snapshot_id == VB_ABSENT)
        entry->snapshot_id = manifest->added_snapshot_id;
    if (entry->file_sequence_number == VB_ABSENT && inherits)
        entry->file_sequence_number = manifest->sequence_number;
    if (entry->sequence_number == VB_ABSENT) {
        if (!inherits && entry->status == VB_ENTRY_EXISTING && manifest->sequence_number > 0)
            return VB_FAIL(error, VB_CORRUPT, "the existing file %s has no sequence number",
                           entry->file.path);
        entry->sequence_number = manifest->sequence_number;
    }
    if (reader->next_row_id == VB_ABSENT || entry->file.first_row_id != VB_ABSENT ||
        entry->status == VB_ENTRY_DELETED || entry->file.content != VB_CONTENT_DATA)
        return VB_OK;
    entry->file.first_row_id = reader->next_row_id;
    if (!VB_CHECKED_ADD(&reader->next_row_id, reader->next_row_id, entry->file.record_count))
        return VB_FAIL(error, VB_CORRUPT, "the row ids of %s overflow", entry->file.path);
    return VB_OK;
}

/* Leaves the cursor NULL at the end. A failed cursor is reported by the container. */
static vb_status next_entry(vb_entry_decoder *reader, vb_avro_reader *container, vb_error *error)
{
    VB_TRY(vb_avro_reader_next(&reader->cursor, container, error));
    if (!reader->cursor)
        return VB_OK;
    vb_entry_decode(reader, vb_avro_reader_schema(container));
    VB_TRY_ALLOC(!reader->out_of_memory, error);
    if (reader->cursor->failed)
        return vb_avro_reader_next(&reader->cursor, container, error);
    VB_TRY(check_entry(reader, error));
    return inherit(reader, error);
}

static vb_status visit_entries(vb_entry_decoder *reader, vb_io *io, vb_manifest_entry_fn visit,
                               void *context, vb_error *error)
{
    const vb_manifest *manifest = reader->manifest;
    vb_avro_reader *container;
    int64_t size;
    VB_TRY(vb_manifest_open_avro(&container, &size, &reader->lasting, io, manifest->path, error));
    int64_t unseen =
        (int64_t)manifest->added_files + manifest->existing_files + manifest->deleted_files;
    for (;; unseen--) {
        VB_TRY_AT(next_entry(reader, container, error), error, "%s", manifest->path);
        if (!reader->cursor)
            break;
        if (!reader->options->live_only || reader->entry.status != VB_ENTRY_DELETED)
            VB_TRY(visit(context, &reader->entry, error));
    }
    /* Avro cannot tell a cut between blocks. The size alone is no proof either, as tools that move
     * tables have left it stale. */
    if (size < manifest->size && (unseen > 0 || !vb_manifest_is_counted(manifest)))
        return VB_FAIL(error, VB_CORRUPT, "%s: it is cut short: it has %jd of its %jd bytes",
                       manifest->path, (intmax_t)size, (intmax_t)manifest->size);
    return VB_OK;
}

vb_status vb_manifest_visit(vb_io *io, const vb_manifest *manifest,
                            const vb_manifest_read_options *options, vb_manifest_entry_fn visit,
                            void *context, vb_error *error)
{
    vb_entry_decoder reader = {manifest, options, .next_row_id = manifest->first_row_id};
    vb_status status = visit_entries(&reader, io, visit, context, error);
    vb_arena_release(&reader.passing);
    vb_arena_release(&reader.lasting);
    return status;
}

typedef struct collector {
    vb_manifest_entries *entries;
    vb_arena *arena;
    const vb_field *partition_type;
} collector;

static vb_status collect(void *context, const vb_manifest_entry *entry, vb_error *error)
{
    collector *to = context;
    vb_manifest_entry kept = *entry;
    VB_TRY(vb_data_file_copy(&kept.file, to->arena, &kept.file, to->partition_type, error));
    VB_TRY_ALLOC(VB_PUSH(to->arena, to->entries, kept), error);
    return VB_OK;
}

vb_status vb_manifest_read(vb_manifest_entries *out, vb_arena *arena, vb_io *io,
                           const vb_manifest *manifest, const vb_manifest_read_options *options,
                           vb_error *error)
{
    collector to = {out, arena, options->partition_type};
    return vb_manifest_visit(io, manifest, options, collect, &to, error);
}

static vb_status tally(void *manifest, const vb_manifest_entry *entry, vb_error *error)
{
    return vb_manifest_tally(manifest, entry, error);
}

vb_status vb_manifest_count(vb_manifest *manifest, vb_io *io, vb_error *error)
{
    if (vb_manifest_is_counted(manifest))
        return VB_OK;
    vb_manifest counted = *manifest;
    counted.added_files = counted.existing_files = counted.deleted_files = 0;
    counted.added_rows = counted.existing_rows = counted.deleted_rows = 0;
    vb_manifest_read_options options = {.select_metrics = true};
    VB_TRY(vb_manifest_visit(io, manifest, &options, tally, &counted, error));
    *manifest = counted;
    return VB_OK;
}
