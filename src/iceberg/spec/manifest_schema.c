/* The Avro schema of a manifest, in each format version. */
#include "avro/logical.h"
#include "iceberg/spec/manifest_avro.h"

/* clang-format off */
#define METRIC_MAP(id, name, key_id, value_id, type)                                               \
    VB_AVRO_OPTIONAL(id, name,                                                                     \
        "{\"type\":\"array\",\"logicalType\":\"map\",\"items\":"                                   \
        VB_AVRO_RECORD_START("k" #key_id "_v" #value_id)                                           \
        VB_AVRO_REQUIRED(key_id, "key", VB_AVRO_TYPE(int)) ","                                     \
        VB_AVRO_REQUIRED(value_id, "value", VB_AVRO_TYPE(type))                                    \
        VB_AVRO_RECORD_END "}")

/* The schema, in pieces, each for a range of versions. NULL stands for the partition's fields. */
static const struct {
    int first_version;
    int last_version;
    const char *text;
} schema_pieces[] = {
    {1, 3, VB_AVRO_RECORD_START("manifest_entry")
           VB_AVRO_REQUIRED(0, "status", VB_AVRO_TYPE(int)) ","},
    {1, 1, VB_AVRO_REQUIRED(1, "snapshot_id", VB_AVRO_TYPE(long)) ","},
    {2, 3, VB_AVRO_OPTIONAL(1, "snapshot_id", VB_AVRO_TYPE(long)) ","
           VB_AVRO_OPTIONAL(3, "sequence_number", VB_AVRO_TYPE(long)) ","
           VB_AVRO_OPTIONAL(4, "file_sequence_number", VB_AVRO_TYPE(long)) ","},
    {1, 3, "{\"name\":\"data_file\",\"field-id\":2,\"type\":" VB_AVRO_RECORD_START("r2")},
    {2, 3, VB_AVRO_REQUIRED(134, "content", VB_AVRO_TYPE(int)) ","},
    {1, 3, VB_AVRO_REQUIRED(100, "file_path", VB_AVRO_TYPE(string)) ","
           VB_AVRO_REQUIRED(101, "file_format", VB_AVRO_TYPE(string)) ","
           "{\"name\":\"partition\",\"field-id\":102,\"type\":" VB_AVRO_RECORD_START("r102")},
    {1, 3, NULL},
    {1, 3, VB_AVRO_RECORD_END "},"
           VB_AVRO_REQUIRED(103, "record_count", VB_AVRO_TYPE(long)) ","
           VB_AVRO_REQUIRED(104, "file_size_in_bytes", VB_AVRO_TYPE(long)) ","},
    {1, 1, VB_AVRO_REQUIRED(105, "block_size_in_bytes", VB_AVRO_TYPE(long)) ","},
    {1, 3, METRIC_MAP(108, "column_sizes", 117, 118, long) ","
           METRIC_MAP(109, "value_counts", 119, 120, long) ","
           METRIC_MAP(110, "null_value_counts", 121, 122, long) ","
           METRIC_MAP(137, "nan_value_counts", 138, 139, long) ","
           METRIC_MAP(125, "lower_bounds", 126, 127, bytes) ","
           METRIC_MAP(128, "upper_bounds", 129, 130, bytes) ","
           VB_AVRO_OPTIONAL(131, "key_metadata", VB_AVRO_TYPE(bytes)) ","
           VB_AVRO_OPTIONAL(132, "split_offsets", VB_AVRO_LIST_OF(133, VB_AVRO_TYPE(long))) ","},
    {2, 3, VB_AVRO_OPTIONAL(135, "equality_ids", VB_AVRO_LIST_OF(136, VB_AVRO_TYPE(int))) ","},
    {1, 3, VB_AVRO_OPTIONAL(140, "sort_order_id", VB_AVRO_TYPE(int))},
    {3, 3, "," VB_AVRO_OPTIONAL(142, "first_row_id", VB_AVRO_TYPE(long))},
    {2, 3, "," VB_AVRO_OPTIONAL(143, "referenced_data_file", VB_AVRO_TYPE(string))},
    {3, 3, "," VB_AVRO_OPTIONAL(144, "content_offset", VB_AVRO_TYPE(long)) ","
           VB_AVRO_OPTIONAL(145, "content_size_in_bytes", VB_AVRO_TYPE(long))},
    {1, 3, VB_AVRO_RECORD_END "}" VB_AVRO_RECORD_END},
};
/* clang-format on */

/* Readers go by id, so a name that Avro does not allow is only kept beside a made-up one. */
static void write_partition_field(vb_buffer *out, const vb_field *field)
{
    vb_buffer_format(out, "{\"field-id\":%d,\"default\":null,", field->id);
    if (vb_avro_name_is_valid(field->name, false))
        vb_buffer_append_text(out, "\"name\":");
    else
        vb_buffer_format(out, "\"name\":\"_field_%d\",\"iceberg-field-name\":", field->id);
    vb_avro_json_write_string(out, vb_bytes_of_text(field->name));
    vb_buffer_append_text(out, ",\"type\":[\"null\"");
    if (field->kind != VB_KIND_UNKNOWN) {
        vb_buffer_append_u8(out, ',');
        vb_avro_write_column_type(out, field);
    }
    vb_buffer_append_text(out, "]}");
}

void vb_manifest_write_schema(vb_buffer *out, int version, const vb_field *partition_type)
{
    for (size_t i = 0; i < VB_COUNT(schema_pieces); i++) {
        if (version < schema_pieces[i].first_version || version > schema_pieces[i].last_version)
            continue;
        if (schema_pieces[i].text) {
            vb_buffer_append_text(out, schema_pieces[i].text);
            continue;
        }
        for (size_t j = 0; j < partition_type->child_count; j++) {
            vb_buffer_append_text(out, j ? "," : "");
            write_partition_field(out, &partition_type->children[j]);
        }
    }
}
