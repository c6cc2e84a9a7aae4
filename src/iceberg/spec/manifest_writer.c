/* Writes manifests, and sums up their entries for the manifest list. */
#include <math.h>

#include "avro/logical.h"
#include "iceberg/spec/manifest_avro.h"
#include "iceberg/spec/partition.h"

enum {
    BLOCK_SIZE_OF_V1 = 64 << 20, /* required there, though it means nothing */
};

typedef struct partition_column {
    const vb_field *field;
    vb_bounds bounds; /* its counts are only ever 0 or 1 */
} partition_column;

struct vb_manifest_writer {
    vb_arena arena;
    int version;
    vb_buffer *file;
    vb_avro_writer *container;
    partition_column *columns;
    size_t column_count;
    vb_manifest summary;
};

static vb_status start_file(vb_manifest_writer *writer, const vb_manifest_header *header,
                            vb_error *error)
{
    vb_arena *arena = &writer->arena;
    vb_buffer *schema = vb_buffer_new(arena);
    writer->file = vb_buffer_new(arena);
    VB_TRY_ALLOC(schema && writer->file, error);
    vb_manifest_write_schema(schema, writer->version, header->partition_type);
    VB_TRY(vb_buffer_check(schema, error));
    vb_pair metadata[] = {
        {"schema", header->schema_json},
        {"schema-id", vb_arena_format(arena, "%d", header->schema_id)},
        {"partition-spec", header->spec_fields_json},
        {"partition-spec-id", vb_arena_format(arena, "%d", header->spec_id)},
        {"format-version", vb_arena_format(arena, "%d", header->format_version)},
        {"content", header->content == VB_MANIFEST_DATA ? "data" : "deletes"},
    };
    for (size_t i = 0; i < VB_COUNT(metadata); i++)
        VB_TRY_ALLOC(metadata[i].value, error);
    vb_pairs used = {metadata, VB_COUNT(metadata) - (writer->version == 1)};
    return vb_avro_writer_new(&writer->container, arena, writer->file, vb_buffer_view(schema), used,
                              VB_CODEC_DEFLATE, error);
}

static void release_writer(void *writer)
{
    vb_arena_release(&((vb_manifest_writer *)writer)->arena);
}

vb_status vb_manifest_writer_new(vb_manifest_writer **out, vb_arena *arena,
                                 const vb_manifest_header *header, vb_error *error)
{
    VB_TRY(vb_manifest_check_version(header->format_version, error));
    if (header->format_version == 1 && header->content != VB_MANIFEST_DATA)
        return VB_FAIL(error, VB_INVALID_INPUT, "format version 1 has no delete manifests");
    vb_manifest_writer *writer = VB_NEW(arena, vb_manifest_writer);
    VB_TRY_ALLOC(writer && vb_arena_defer(arena, release_writer, writer), error);
    writer->version = header->format_version;
    int64_t sequence_number = writer->version == 1 ? 0 : VB_ABSENT;
    writer->summary = (vb_manifest){.spec_id = header->spec_id,
                                    .content = header->content,
                                    .sequence_number = sequence_number,
                                    .min_sequence_number = sequence_number,
                                    .added_snapshot_id = header->snapshot_id,
                                    .first_row_id = VB_ABSENT};
    writer->column_count = header->partition_type->child_count;
    writer->columns = VB_NEW_ARRAY(&writer->arena, partition_column, writer->column_count);
    VB_TRY_ALLOC(writer->columns, error);
    for (size_t i = 0; i < writer->column_count; i++) {
        const vb_field *field = &header->partition_type->children[i];
        if (field->kind > VB_KIND_FIXED)
            return VB_FAIL(error, VB_UNSUPPORTED, "the type of the partition field \"%s\" is %s",
                           field->name, vb_field_type_text(arena, field));
        writer->columns[i] = (partition_column){field, {VB_NULL_VALUE, VB_NULL_VALUE, 0, 0, 0}};
    }
    *out = writer;
    return start_file(writer, header, error);
}

/* ---- Entries ---- */

static bool is_null_in(const partition_column *column, vb_value value)
{
    return value.is_null || column->field->kind == VB_KIND_UNKNOWN;
}

static void write_partition(vb_buffer *out, const vb_manifest_writer *writer,
                            const vb_value *values)
{
    for (size_t i = 0; i < writer->column_count; i++) {
        const vb_field *field = writer->columns[i].field;
        if (vb_manifest_write_presence(out, !is_null_in(&writer->columns[i], values[i])))
            vb_avro_write_as_column_type(out, field, values[i]);
    }
}

/* `member` is the offset of a count or, if `is_bound`, of a bound, in vb_column_metrics. */
static bool has_metric(const vb_column_metrics *metrics, size_t member, bool is_bound)
{
    const void *value = (const char *)metrics + member;
    return is_bound ? ((const vb_bytes *)value)->data != NULL
                    : *(const int64_t *)value != VB_ABSENT;
}

static void write_metric_map(vb_buffer *out, const vb_data_file *file, size_t member, bool is_bound)
{
    size_t count = 0;
    for (size_t i = 0; i < file->metric_count; i++)
        count += has_metric(&file->metrics[i], member, is_bound);
    if (!vb_manifest_write_presence(out, count > 0))
        return;
    vb_avro_begin_items(out, count);
    for (size_t i = 0; i < file->metric_count; i++) {
        if (!has_metric(&file->metrics[i], member, is_bound))
            continue;
        const void *value = (const char *)&file->metrics[i] + member;
        vb_buffer_append_zigzag(out, file->metrics[i].field_id);
        if (is_bound)
            vb_avro_write_bytes(out, *(const vb_bytes *)value);
        else
            vb_buffer_append_zigzag(out, *(const int64_t *)value);
    }
    vb_avro_end_items(out);
}

static void write_lists(vb_buffer *out, const vb_data_file *file, int version)
{
    if (vb_manifest_write_presence(out, file->split_offset_count > 0)) {
        vb_avro_begin_items(out, file->split_offset_count);
        for (size_t i = 0; i < file->split_offset_count; i++)
            vb_buffer_append_zigzag(out, file->split_offsets[i]);
        vb_avro_end_items(out);
    }
    if (version >= 2 && vb_manifest_write_presence(out, file->equality_id_count > 0)) {
        vb_avro_begin_items(out, file->equality_id_count);
        for (size_t i = 0; i < file->equality_id_count; i++)
            vb_buffer_append_zigzag(out, file->equality_ids[i]);
        vb_avro_end_items(out);
    }
}

static void write_file(vb_buffer *out, const vb_manifest_writer *writer, const vb_data_file *file)
{
    int version = writer->version;
    if (version >= 2)
        vb_buffer_append_zigzag(out, file->content);
    vb_avro_write_text(out, file->path);
    vb_avro_write_text(out, vb_file_format_name(file->format));
    write_partition(out, writer, file->partition);
    vb_buffer_append_zigzag(out, file->record_count);
    vb_buffer_append_zigzag(out, file->size);
    if (version == 1)
        vb_buffer_append_zigzag(out, BLOCK_SIZE_OF_V1);
    write_metric_map(out, file, offsetof(vb_column_metrics, size), false);
    write_metric_map(out, file, offsetof(vb_column_metrics, value_count), false);
    write_metric_map(out, file, offsetof(vb_column_metrics, null_count), false);
    write_metric_map(out, file, offsetof(vb_column_metrics, nan_count), false);
    write_metric_map(out, file, offsetof(vb_column_metrics, lower), true);
    write_metric_map(out, file, offsetof(vb_column_metrics, upper), true);
    vb_manifest_write_optional_bytes(out, file->key_metadata);
    write_lists(out, file, version);
    vb_manifest_write_optional_number(out, file->sort_order_id);
    if (version >= 3)
        vb_manifest_write_optional_number(out, file->first_row_id);
    if (version >= 2 && vb_manifest_write_presence(out, file->referenced_data_file != NULL))
        vb_avro_write_text(out, file->referenced_data_file);
    if (version >= 3) {
        vb_manifest_write_optional_number(out, file->content_offset);
        vb_manifest_write_optional_number(out, file->content_size);
    }
}

static bool widen(partition_column *column, vb_arena *arena, vb_value value)
{
    vb_kind kind = column->field->kind;
    vb_bounds *bounds = &column->bounds;
    if (is_null_in(column, value)) {
        bounds->null_count = 1;
    } else if (vb_kind_is_real(kind) && isnan(value.real)) {
        bounds->nan_count = 1;
    } else {
        bool is_lowest =
            bounds->lower.is_null || vb_partition_value_compare(kind, value, bounds->lower) < 0;
        bool is_highest = vb_partition_value_compare(kind, value, bounds->upper) > 0;
        if ((is_lowest || is_highest) && !vb_value_keep(&value, arena, kind))
            return false;
        bounds->lower = is_lowest ? value : bounds->lower;
        bounds->upper = is_highest ? value : bounds->upper;
    }
    return true;
}

static vb_status summarise(vb_manifest_writer *writer, const vb_manifest_entry *entry,
                           vb_error *error)
{
    int64_t *lowest = &writer->summary.min_sequence_number;
    if (writer->version >= 2 && entry->status != VB_ENTRY_DELETED &&
        entry->sequence_number != VB_ABSENT &&
        (*lowest == VB_ABSENT || entry->sequence_number < *lowest))
        *lowest = entry->sequence_number;
    for (size_t i = 0; i < writer->column_count; i++)
        VB_TRY_ALLOC(widen(&writer->columns[i], &writer->arena, entry->file.partition[i]), error);
    return vb_manifest_tally(&writer->summary, entry, error);
}

static const char *misfit(const vb_manifest_writer *writer, const vb_manifest_entry *entry)
{
    const vb_data_file *file = &entry->file;
    if ((file->content == VB_CONTENT_DATA) != (writer->summary.content == VB_MANIFEST_DATA))
        return "a manifest holds either data or deletes";
    if (file->spec_id != writer->summary.spec_id || (writer->column_count && !file->partition))
        return "it is not of the manifest's partition spec";
    if (writer->version >= 2 && entry->status == VB_ENTRY_EXISTING &&
        entry->sequence_number == VB_ABSENT)
        return "an existing file needs its sequence number";
    if (writer->version < 3 && file->content_offset != VB_ABSENT)
        return "deletion vectors need format version 3";
    return NULL;
}

vb_status vb_manifest_writer_add(vb_manifest_writer *writer, const vb_manifest_entry *entry,
                                 vb_error *error)
{
    const char *problem = misfit(writer, entry);
    if (problem)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s: %s", entry->file.path, problem);
    VB_TRY(summarise(writer, entry, error));
    vb_buffer *out = vb_avro_writer_block(writer->container);
    int64_t snapshot_id =
        entry->status == VB_ENTRY_EXISTING ? entry->snapshot_id : writer->summary.added_snapshot_id;
    vb_buffer_append_zigzag(out, entry->status);
    if (writer->version == 1) {
        vb_buffer_append_zigzag(out, snapshot_id);
    } else {
        vb_manifest_write_optional_number(out, snapshot_id);
        vb_manifest_write_optional_number(out, entry->sequence_number);
        vb_manifest_write_optional_number(out, entry->file_sequence_number);
    }
    write_file(out, writer, &entry->file);
    return vb_avro_writer_end_value(writer->container, error);
}

size_t vb_manifest_writer_size(const vb_manifest_writer *writer)
{
    return writer->file->size;
}

vb_status vb_manifest_writer_finish(vb_manifest *out, vb_arena *arena, vb_manifest_writer *writer,
                                    vb_io *io, const char *path, vb_error *error)
{
    VB_TRY(vb_avro_writer_flush(writer->container, error));
    vb_partition_summary *partitions =
        VB_NEW_ARRAY(arena, vb_partition_summary, writer->column_count);
    *out = writer->summary;
    out->path = vb_arena_strdup(arena, path);
    out->size = (int64_t)writer->file->size;
    out->partitions = partitions;
    out->partition_count = writer->column_count;
    VB_TRY_ALLOC(partitions && out->path, error);
    for (size_t i = 0; i < writer->column_count; i++) {
        const partition_column *column = &writer->columns[i];
        vb_column_metrics metrics;
        VB_TRY(vb_column_metrics_make(&metrics, arena, column->field, &column->bounds, VB_ABSENT, 0,
                                      error));
        partitions[i] =
            (vb_partition_summary){column->bounds.null_count > 0, column->bounds.nan_count > 0,
                                   metrics.lower, metrics.upper};
    }
    return vb_io_store(io, path, vb_buffer_view(writer->file), error);
}
