/* Reads and writes manifest lists. */
#include <inttypes.h>

#include "iceberg/spec/manifest_avro.h"

enum {
    MANIFEST_PATH = 500,
    MANIFEST_LENGTH = 501,
    PARTITION_SPEC_ID = 502,
    ADDED_SNAPSHOT_ID = 503,
    ADDED_FILES_COUNT = 504,
    EXISTING_FILES_COUNT = 505,
    DELETED_FILES_COUNT = 506,
    PARTITIONS = 507,
    CONTAINS_NULL = 509,
    LOWER_BOUND = 510,
    UPPER_BOUND = 511,
    ADDED_ROWS_COUNT = 512,
    EXISTING_ROWS_COUNT = 513,
    DELETED_ROWS_COUNT = 514,
    SEQUENCE_NUMBER = 515,
    MIN_SEQUENCE_NUMBER = 516,
    CONTENT = 517,
    CONTAINS_NAN = 518,
    KEY_METADATA = 519,
    FIRST_ROW_ID = 520,
};

/* What a field that version 1 lacks stands for. */
static const vb_manifest unread_manifest = {
    .spec_id = VB_ABSENT,
    .added_snapshot_id = VB_ABSENT,
    .added_files = VB_ABSENT,
    .existing_files = VB_ABSENT,
    .deleted_files = VB_ABSENT,
    .added_rows = VB_ABSENT,
    .existing_rows = VB_ABSENT,
    .deleted_rows = VB_ABSENT,
    .first_row_id = VB_ABSENT,
};

vb_bounds vb_manifest_partition_bounds(const vb_manifest *manifest, size_t position,
                                       const vb_field *field)
{
    if (position >= manifest->partition_count)
        return VB_UNKNOWN_BOUNDS;
    const vb_partition_summary *summary = &manifest->partitions[position];
    vb_column_metrics metrics = {
        .value_count = VB_ABSENT,
        .null_count = summary->contains_null ? VB_ABSENT : 0,
        .nan_count = summary->contains_nan ? VB_ABSENT : 0,
        .lower = summary->lower,
        .upper = summary->upper,
    };
    return vb_column_metrics_bounds(&metrics, field->kind);
}

/* ---- Reading; the functions that return a bool are false if memory has run out ---- */

static bool read_summary(vb_partition_summary *out, vb_arena *arena, vb_cursor *cursor,
                         const vb_avro_schema *schema)
{
    *out = (vb_partition_summary){.contains_null = true, .contains_nan = VB_ABSENT};
    const vb_avro_schema *record = vb_manifest_enter(cursor, schema, VB_AVRO_RECORD);
    for (size_t i = 0; record && i < record->count; i++) {
        const vb_avro_field *field = &record->fields[i];
        if (field->id == CONTAINS_NULL)
            out->contains_null = vb_manifest_read_number(cursor, field->schema) != 0;
        else if (field->id == CONTAINS_NAN)
            out->contains_nan = vb_manifest_read_up_to(cursor, field->schema, 1);
        else if (field->id == LOWER_BOUND)
            out->lower = vb_manifest_read_bytes(cursor, field->schema);
        else if (field->id == UPPER_BOUND)
            out->upper = vb_manifest_read_bytes(cursor, field->schema);
        else
            vb_avro_skip(cursor, field->schema);
    }
    return vb_manifest_keep(&out->lower, arena) && vb_manifest_keep(&out->upper, arena);
}

static bool read_summaries(vb_manifest *out, vb_arena *arena, vb_cursor *cursor,
                           const vb_avro_schema *schema)
{
    static const vb_partition_summary none;
    const vb_avro_schema *array = vb_manifest_enter(cursor, schema, VB_AVRO_ARRAY);
    if (!array)
        return true;
    VB_LIST(vb_partition_summary) summaries = {0};
    for (uint64_t left = 0; vb_avro_next_item(cursor, &left);) {
        vb_partition_summary summary;
        if (!read_summary(&summary, arena, cursor, array->items) ||
            !VB_PUSH(arena, &summaries, summary))
            return false;
    }
    out->partitions = summaries.count ? summaries.items : &none;
    out->partition_count = summaries.count;
    return true;
}

static int64_t *long_member(vb_manifest *manifest, int32_t id)
{
    switch (id) {
    case MANIFEST_LENGTH:
        return &manifest->size;
    case SEQUENCE_NUMBER:
        return &manifest->sequence_number;
    case MIN_SEQUENCE_NUMBER:
        return &manifest->min_sequence_number;
    case ADDED_SNAPSHOT_ID:
        return &manifest->added_snapshot_id;
    case ADDED_ROWS_COUNT:
        return &manifest->added_rows;
    case EXISTING_ROWS_COUNT:
        return &manifest->existing_rows;
    case DELETED_ROWS_COUNT:
        return &manifest->deleted_rows;
    case FIRST_ROW_ID:
        return &manifest->first_row_id;
    default:
        return NULL;
    }
}

static int32_t *int_member(vb_manifest *manifest, int32_t id)
{
    switch (id) {
    case PARTITION_SPEC_ID:
        return &manifest->spec_id;
    case ADDED_FILES_COUNT:
        return &manifest->added_files;
    case EXISTING_FILES_COUNT:
        return &manifest->existing_files;
    case DELETED_FILES_COUNT:
        return &manifest->deleted_files;
    default:
        return NULL;
    }
}

static bool read_field(vb_manifest *out, vb_arena *arena, vb_cursor *cursor,
                       const vb_avro_field *field)
{
    int64_t *as_long = long_member(out, field->id);
    int32_t *as_int = int_member(out, field->id);
    if (as_long) {
        *as_long = vb_manifest_read_number(cursor, field->schema);
    } else if (as_int) {
        *as_int = vb_manifest_read_up_to(cursor, field->schema, INT32_MAX);
    } else if (field->id == CONTENT) {
        bool deletes = vb_manifest_read_up_to(cursor, field->schema, VB_MANIFEST_DELETES) > 0;
        out->content = deletes ? VB_MANIFEST_DELETES : VB_MANIFEST_DATA;
    } else if (field->id == MANIFEST_PATH) {
        return vb_manifest_read_path(&out->path, arena, cursor, field->schema);
    } else if (field->id == PARTITIONS) {
        return read_summaries(out, arena, cursor, field->schema);
    } else if (field->id == KEY_METADATA) {
        out->key_metadata = vb_manifest_read_bytes(cursor, field->schema);
        return vb_manifest_keep(&out->key_metadata, arena);
    } else {
        vb_avro_skip(cursor, field->schema);
    }
    return true;
}

static vb_status read_manifests(vb_manifests *out, vb_arena *arena, vb_avro_reader *reader,
                                vb_error *error)
{
    const vb_avro_schema *record = vb_avro_reader_schema(reader);
    for (;;) {
        vb_cursor *cursor;
        VB_TRY(vb_avro_reader_next(&cursor, reader, error));
        if (!cursor)
            return VB_OK;
        vb_manifest manifest = unread_manifest;
        for (size_t i = 0; i < record->count; i++)
            VB_TRY_ALLOC(read_field(&manifest, arena, cursor, &record->fields[i]), error);
        if (!cursor->failed && (!manifest.path || manifest.spec_id == VB_ABSENT))
            return VB_FAIL(error, VB_CORRUPT,
                           "it is not a manifest list: an entry has no path or no spec id");
        VB_TRY_ALLOC(VB_PUSH(arena, out, manifest), error);
    }
}

vb_status vb_manifest_list_read(vb_manifests *out, vb_arena *arena, vb_io *io, const char *path,
                                vb_error *error)
{
    vb_arena scratch = {0};
    vb_avro_reader *reader;
    vb_status status = vb_manifest_open_avro(&reader, NULL, &scratch, io, path, error);
    if (status == VB_OK && read_manifests(out, arena, reader, error) != VB_OK)
        status = VB_FAIL_AT(error, "%s", path);
    vb_arena_release(&scratch);
    return status;
}

static vb_status describe(vb_manifest *out, vb_arena *scratch, vb_io *io, vb_error *error)
{
    vb_avro_reader *reader;
    VB_TRY(vb_manifest_open_avro(&reader, &out->size, scratch, io, out->path, error));
    const char *text = vb_avro_reader_metadata(reader, "partition-spec-id");
    const vb_avro_json *json;
    int64_t id;
    if (vb_avro_json_parse(&json, scratch, vb_bytes_of_text(text ? text : "0"), error) != VB_OK ||
        !vb_avro_json_integer(&id, json) || id < 0 || id > INT32_MAX)
        return VB_FAIL(error, VB_CORRUPT, "%s: its partition-spec-id is not a number", out->path);
    out->spec_id = (int32_t)id;
    return VB_OK;
}

vb_status vb_manifest_describe(vb_manifest *out, vb_arena *arena, vb_io *io, const char *path,
                               int64_t snapshot_id, vb_error *error)
{
    *out = unread_manifest;
    out->added_snapshot_id = snapshot_id;
    VB_TRY_ALLOC(out->path = vb_arena_strdup(arena, path), error);
    vb_arena scratch = {0};
    vb_status status = describe(out, &scratch, io, error);
    vb_arena_release(&scratch);
    return status;
}

/* ---- Writing ---- */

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

vb_status vb_snapshot_manifests(vb_manifests *out, vb_arena *arena, vb_io *io,
                                const vb_snapshot *snapshot, vb_error *error)
{
    if (!snapshot)
        return VB_OK;
    if (snapshot->encrypted)
        return VB_FAIL(error, VB_UNSUPPORTED, "snapshot %jd: encryption is not supported",
                       (intmax_t)snapshot->id);
    if (snapshot->manifest_list)
        return vb_manifest_list_read(out, arena, io, snapshot->manifest_list, error);
    for (size_t i = 0; i < snapshot->manifest_count; i++) {
        vb_manifest manifest;
        VB_TRY(vb_manifest_describe(&manifest, arena, io, snapshot->manifests[i], snapshot->id,
                                    error));
        VB_TRY_ALLOC(VB_PUSH(arena, out, manifest), error);
    }
    return VB_OK;
}
