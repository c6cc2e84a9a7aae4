/* Reads manifest lists. */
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

/* ---- The functions that return a bool are false if memory has run out ---- */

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
