#include "iceberg/spec/entry_decoder.h"

#include "avro/logical.h"

enum {
    STATUS = 0,
    SNAPSHOT_ID = 1,
    DATA_FILE = 2,
    SEQUENCE_NUMBER = 3,
    FILE_SEQUENCE_NUMBER = 4,
    FILE_PATH = 100,
    FILE_FORMAT = 101,
    PARTITION = 102,
    RECORD_COUNT = 103,
    FILE_SIZE = 104,
    COLUMN_SIZES = 108,
    VALUE_COUNTS = 109,
    NULL_VALUE_COUNTS = 110,
    LOWER_BOUNDS = 125,
    UPPER_BOUNDS = 128,
    KEY_METADATA = 131,
    SPLIT_OFFSETS = 132,
    CONTENT = 134,
    EQUALITY_IDS = 135,
    NAN_VALUE_COUNTS = 137,
    SORT_ORDER_ID = 140,
    FIRST_ROW_ID = 142,
    REFERENCED_DATA_FILE = 143,
    CONTENT_OFFSET = 144,
    CONTENT_SIZE = 145,
};

/* Failing the cursor ends every loop. */
static bool allocated(vb_entry_decoder *reader, bool succeeded)
{
    if (!succeeded) {
        reader->out_of_memory = true;
        vb_cursor_fail(reader->cursor);
    }
    return succeeded;
}

/* ---- Partitions ---- */

static bool can_be_read_as(vb_avro_type type, vb_kind kind)
{
    if (type == VB_AVRO_BOOLEAN)
        return kind == VB_KIND_BOOLEAN;
    if (type == VB_AVRO_INT || type == VB_AVRO_LONG)
        return kind == VB_KIND_INT || kind == VB_KIND_LONG ||
               (kind >= VB_KIND_DATE && kind <= VB_KIND_TIMESTAMPTZ_NS);
    if (type == VB_AVRO_FLOAT || type == VB_AVRO_DOUBLE)
        return vb_kind_is_real(kind);
    return kind == VB_KIND_DECIMAL || vb_kind_is_bytes(kind);
}

static vb_value read_partition_value(vb_entry_decoder *reader, const vb_avro_schema *schema,
                                     const vb_field *field)
{
    vb_cursor *cursor = reader->cursor;
    schema = vb_avro_read_branch(cursor, schema);
    vb_value value = vb_avro_read_scalar(cursor, schema);
    if (value.is_null || cursor->failed || field->kind == VB_KIND_UNKNOWN)
        return VB_NULL_VALUE;
    bool valid = can_be_read_as(schema->type, field->kind);
    if (valid && field->kind == VB_KIND_DECIMAL) {
        valid = vb_decimal_read(&value.decimal, value.bytes);
    } else if (valid && field->kind == VB_KIND_UUID) {
        uint8_t *room = vb_arena_alloc(&reader->passing, VB_UUID_SIZE, 1);
        valid =
            allocated(reader, room) && vb_avro_to_column_value(&value, room, schema, VB_KIND_UUID);
    }
    if (valid && (field->kind == VB_KIND_UUID || field->kind == VB_KIND_FIXED))
        valid = value.bytes.size == vb_field_width(field);
    if (!valid)
        vb_cursor_fail(cursor);
    return value;
}

/* Version 1 may number partition fields from 1000 in each spec, so its ids can disagree with the
 * table's. Fields that are not matched by id are then matched by position. */
static size_t partition_position(const vb_field *type, const vb_avro_schema *record, size_t index)
{
    for (size_t i = 0; i < type->child_count; i++) {
        if (type->children[i].id == record->fields[index].id)
            return i;
    }
    return record->count == type->child_count ? index : type->child_count;
}

static void read_partition(vb_entry_decoder *reader, const vb_avro_schema *schema)
{
    const vb_field *type = reader->options->partition_type;
    const vb_avro_schema *record = vb_manifest_enter(reader->cursor, schema, VB_AVRO_RECORD);
    vb_value *values = vb_arena_alloc(&reader->passing, type->child_count, sizeof *values);
    bool *found = VB_NEW_ARRAY(&reader->passing, bool, type->child_count);
    if (!record || !allocated(reader, values && found))
        return;
    for (size_t i = 0; i < record->count; i++) {
        size_t position = partition_position(type, record, i);
        if (position == type->child_count) {
            vb_avro_skip(reader->cursor, record->fields[i].schema);
            continue;
        }
        values[position] =
            read_partition_value(reader, record->fields[i].schema, &type->children[position]);
        found[position] = true;
    }
    reader->entry.file.partition = values;
    reader->missing_partition_field = NULL;
    for (size_t i = 0; i < type->child_count; i++) {
        if (!found[i])
            reader->missing_partition_field = &type->children[i];
    }
}

/* ---- Metrics ---- */

static bool is_selected(const vb_manifest_read_options *options, int32_t field_id)
{
    for (size_t i = 0; i < options->metric_id_count; i++) {
        if (options->metric_ids[i] == field_id)
            return true;
    }
    return !options->select_metrics;
}

static bool lies_at(const vb_entry_decoder *reader, size_t position, int32_t field_id)
{
    return position < reader->metrics.count && reader->metrics.items[position].field_id == field_id;
}

/* The six maps of a file mostly list their columns in one order, so `*next` is tried first. */
static vb_column_metrics *metrics_for(vb_entry_decoder *reader, int32_t field_id, size_t *next)
{
    if (!lies_at(reader, *next, field_id)) {
        vb_map_entry *known = vb_map_entry_for(&reader->metric_positions, &reader->lasting,
                                               vb_bytes_of(&field_id, sizeof field_id));
        if (!allocated(reader, known))
            return NULL;
        if (!lies_at(reader, (size_t)known->number, field_id)) {
            vb_column_metrics blank = {field_id, VB_ABSENT, VB_ABSENT, VB_ABSENT,
                                       .nan_count = VB_ABSENT};
            known->number = (int64_t)reader->metrics.count;
            if (!allocated(reader, VB_PUSH(&reader->lasting, &reader->metrics, blank)))
                return NULL;
        }
        *next = (size_t)known->number;
    }
    return &reader->metrics.items[(*next)++];
}

static void read_metric(vb_column_metrics *out, vb_cursor *cursor, int32_t map_id,
                        const vb_avro_schema *schema)
{
    if (map_id == LOWER_BOUNDS || map_id == UPPER_BOUNDS) {
        *(map_id == LOWER_BOUNDS ? &out->lower : &out->upper) =
            vb_manifest_read_bytes(cursor, schema);
        return;
    }
    int64_t number = vb_manifest_read_number(cursor, schema);
    int64_t *member = map_id == COLUMN_SIZES        ? &out->size
                      : map_id == VALUE_COUNTS      ? &out->value_count
                      : map_id == NULL_VALUE_COUNTS ? &out->null_count
                                                    : &out->nan_count;
    *member = VB_MAX(number, VB_ABSENT);
}

/* A map whose keys are not strings is an array of records, each a key and then a value. */
static void read_metric_map(vb_entry_decoder *reader, const vb_avro_field *field)
{
    vb_cursor *cursor = reader->cursor;
    const vb_avro_schema *array = vb_manifest_enter(cursor, field->schema, VB_AVRO_ARRAY);
    if (!array)
        return;
    const vb_avro_schema *pair = array->items;
    if (pair->type != VB_AVRO_RECORD || pair->count != 2 ||
        strcmp(pair->fields[0].name, "key") != 0) {
        vb_cursor_fail(cursor);
        return;
    }
    size_t next = 0;
    for (uint64_t left = 0; vb_avro_next_item(cursor, &left);) {
        int32_t field_id = vb_manifest_read_up_to(cursor, pair->fields[0].schema, INT32_MAX);
        vb_column_metrics unwanted;
        vb_column_metrics *metrics =
            is_selected(reader->options, field_id) ? metrics_for(reader, field_id, &next) : NULL;
        read_metric(metrics ? metrics : &unwanted, cursor, field->id, pair->fields[1].schema);
    }
}

/* ---- Entries ---- */

static void read_split_offsets(vb_entry_decoder *reader, const vb_avro_schema *schema)
{
    const vb_avro_schema *array = vb_manifest_enter(reader->cursor, schema, VB_AVRO_ARRAY);
    VB_LIST(int64_t) offsets = {0};
    for (uint64_t left = 0; array && vb_avro_next_item(reader->cursor, &left);)
        allocated(reader, VB_PUSH(&reader->passing, &offsets,
                                  vb_manifest_read_number(reader->cursor, array->items)));
    reader->entry.file.split_offsets = offsets.items;
    reader->entry.file.split_offset_count = offsets.count;
}

static void read_equality_ids(vb_entry_decoder *reader, const vb_avro_schema *schema)
{
    const vb_avro_schema *array = vb_manifest_enter(reader->cursor, schema, VB_AVRO_ARRAY);
    VB_LIST(int32_t) ids = {0};
    for (uint64_t left = 0; array && vb_avro_next_item(reader->cursor, &left);)
        allocated(reader, VB_PUSH(&reader->passing, &ids,
                                  vb_manifest_read_up_to(reader->cursor, array->items, INT32_MAX)));
    reader->entry.file.equality_ids = ids.items;
    reader->entry.file.equality_id_count = ids.count;
}

static int64_t *long_member(vb_data_file *file, int32_t id)
{
    switch (id) {
    case RECORD_COUNT:
        return &file->record_count;
    case FILE_SIZE:
        return &file->size;
    case FIRST_ROW_ID:
        return &file->first_row_id;
    case CONTENT_OFFSET:
        return &file->content_offset;
    case CONTENT_SIZE:
        return &file->content_size;
    default:
        return NULL;
    }
}

static bool is_metric_map(int32_t id)
{
    return id == COLUMN_SIZES || id == VALUE_COUNTS || id == NULL_VALUE_COUNTS ||
           id == NAN_VALUE_COUNTS || id == LOWER_BOUNDS || id == UPPER_BOUNDS;
}

static void read_file_field(vb_entry_decoder *reader, const vb_avro_field *field)
{
    vb_data_file *file = &reader->entry.file;
    vb_cursor *cursor = reader->cursor;
    const vb_avro_schema *schema = field->schema;
    int64_t *as_long = long_member(file, field->id);
    if (as_long) {
        *as_long = vb_manifest_read_number(cursor, schema);
    } else if (is_metric_map(field->id)) {
        read_metric_map(reader, field);
    } else if (field->id == FILE_PATH || field->id == REFERENCED_DATA_FILE) {
        const char **path = field->id == FILE_PATH ? &file->path : &file->referenced_data_file;
        allocated(reader, vb_manifest_read_path(path, &reader->passing, cursor, schema));
    } else if (field->id == CONTENT) {
        int32_t content = vb_manifest_read_up_to(cursor, schema, VB_CONTENT_EQUALITY_DELETES);
        file->content = content == VB_ABSENT ? VB_CONTENT_DATA : (vb_file_content)content;
    } else if (field->id == FILE_FORMAT) {
        reader->format = vb_manifest_read_bytes(cursor, schema);
    } else if (field->id == PARTITION && reader->options->partition_type) {
        read_partition(reader, schema);
    } else if (field->id == KEY_METADATA) {
        file->key_metadata = vb_manifest_read_bytes(cursor, schema);
    } else if (field->id == SPLIT_OFFSETS) {
        read_split_offsets(reader, schema);
    } else if (field->id == EQUALITY_IDS) {
        read_equality_ids(reader, schema);
    } else if (field->id == SORT_ORDER_ID) {
        file->sort_order_id = vb_manifest_read_up_to(cursor, schema, INT32_MAX);
    } else {
        vb_avro_skip(cursor, schema);
    }
}

static void read_entry(vb_entry_decoder *reader, const vb_avro_schema *record)
{
    vb_cursor *cursor = reader->cursor;
    vb_manifest_entry *entry = &reader->entry;
    int32_t status = VB_ABSENT;
    for (size_t i = 0; i < record->count; i++) {
        const vb_avro_field *field = &record->fields[i];
        if (field->id == STATUS) {
            status = vb_manifest_read_up_to(cursor, field->schema, VB_ENTRY_DELETED);
        } else if (field->id == SNAPSHOT_ID) {
            entry->snapshot_id = vb_manifest_read_number(cursor, field->schema);
        } else if (field->id == SEQUENCE_NUMBER) {
            entry->sequence_number = vb_manifest_read_number(cursor, field->schema);
        } else if (field->id == FILE_SEQUENCE_NUMBER) {
            entry->file_sequence_number = vb_manifest_read_number(cursor, field->schema);
        } else if (field->id == DATA_FILE) {
            const vb_avro_schema *file = vb_manifest_enter(cursor, field->schema, VB_AVRO_RECORD);
            for (size_t j = 0; file && j < file->count; j++)
                read_file_field(reader, &file->fields[j]);
        } else {
            vb_avro_skip(cursor, field->schema);
        }
    }
    entry->status = (vb_entry_status)status;
    entry->file.metrics = reader->metrics.count ? reader->metrics.items : NULL;
    entry->file.metric_count = reader->metrics.count;
}

static void start_entry(vb_entry_decoder *reader)
{
    vb_arena_reset(&reader->passing);
    reader->entry = (vb_manifest_entry){.snapshot_id = VB_ABSENT,
                                        .sequence_number = VB_ABSENT,
                                        .file_sequence_number = VB_ABSENT,
                                        .file = VB_EMPTY_DATA_FILE};
    reader->entry.file.spec_id = reader->manifest->spec_id;
    reader->entry.file.record_count = reader->entry.file.size = VB_ABSENT;
    reader->format = (vb_bytes){0};
    reader->metrics.count = 0;
    const vb_field *type = reader->options->partition_type;
    reader->missing_partition_field = type && type->child_count ? type->children : NULL;
}

void vb_entry_decode(vb_entry_decoder *reader, const vb_avro_schema *record)
{
    start_entry(reader);
    read_entry(reader, record);
}
