#include "iceberg/write/settings.h"

#include <stdlib.h>
#include <strings.h>

#include "base/random.h"

enum {
    DEFAULT_TARGET_FILE_SIZE = 512 << 20,
    DEFAULT_INFERRED_COLUMNS = 100,
    DEFAULT_TRUNCATION = 16,
    /* Larger pages and row groups would not fit Parquet's 32-bit sizes and our offsets. */
    MAX_PART_SIZE = 1 << 30,
};

static vb_status read_size(int64_t *out, const vb_properties *properties, const char *key,
                           int64_t fallback, vb_error *error)
{
    VB_TRY(vb_properties_integer(out, properties, key, fallback, error));
    if (*out <= 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "the table property %s must be positive", key);
    return VB_OK;
}

static vb_status read_part_size(size_t *size, const vb_properties *properties, const char *key,
                                vb_error *error)
{
    int64_t bytes;
    VB_TRY(read_size(&bytes, properties, key, (int64_t)*size, error));
    *size = (size_t)VB_MIN(bytes, MAX_PART_SIZE);
    return VB_OK;
}

static vb_status read_codec(vb_codec *codec, const vb_properties *properties, vb_error *error)
{
    static const struct {
        const char *name;
        vb_codec codec;
    } codecs[] = {
        {"zstd", VB_CODEC_ZSTD},         {"snappy", VB_CODEC_SNAPPY},
        {"gzip", VB_CODEC_GZIP},         {"brotli", VB_CODEC_BROTLI},
        {"lz4", VB_CODEC_LZ4_BLOCK},     {"lz4_raw", VB_CODEC_LZ4_BLOCK},
        {"uncompressed", VB_CODEC_NONE}, {"none", VB_CODEC_NONE},
    };
    const char *key = "write.parquet.compression-codec";
    const char *name = vb_properties_get(properties, key);
    if (!name)
        return VB_OK;
    for (size_t i = 0; i < VB_COUNT(codecs); i++) {
        if (strcasecmp(name, codecs[i].name) == 0) {
            *codec = codecs[i].codec;
            return VB_OK;
        }
    }
    return VB_FAIL(error, VB_UNSUPPORTED,
                   "the table property %s is \"%s\"; use zstd, snappy, gzip, brotli, lz4 or "
                   "uncompressed",
                   key, name);
}

static vb_status check_format(const vb_properties *properties, vb_error *error)
{
    const char *format = vb_properties_get(properties, "write.format.default");
    if (format && strcasecmp(format, "parquet") != 0)
        return VB_FAIL(error, VB_UNSUPPORTED,
                       "the table property write.format.default is \"%s\", but only Parquet files "
                       "can be written",
                       format);
    if (vb_properties_get(properties, "encryption.key-id"))
        return VB_FAIL(error, VB_UNSUPPORTED, "encrypted tables cannot be written");
    return VB_OK;
}

static bool parse_truncation(size_t *out, const char *text)
{
    const char *prefix = "truncate(";
    if (strncasecmp(text, prefix, strlen(prefix)) != 0)
        return false;
    char *end;
    const long width = strtol(text + strlen(prefix), &end, 10);
    *out = (size_t)width;
    return width > 0 && strcmp(end, ")") == 0;
}

/* Leaves `mode` as it is if the property is not set. */
static vb_status read_mode(vb_metrics_mode *mode, const vb_properties *properties, const char *key,
                           vb_error *error)
{
    const char *text = vb_properties_get(properties, key);
    if (!text)
        return VB_OK;
    *mode = (vb_metrics_mode){0};
    mode->bounds = strcasecmp(text, "full") == 0 || parse_truncation(&mode->truncate, text);
    mode->counts = mode->bounds || strcasecmp(text, "counts") == 0;
    if (!mode->counts && strcasecmp(text, "none") != 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the table property %s is \"%s\"; use none, counts, truncate(N) or full",
                       key, text);
    return VB_OK;
}

typedef struct mode_reader {
    vb_map *modes;
    vb_arena *arena;
    const vb_properties *properties;
    vb_metrics_mode fallback;
    int64_t inferred_left; /* of the primitives that get `fallback` */
} mode_reader;

/* `key` is the property for `field`; those of its children continue it. */
static vb_status read_modes(mode_reader *reader, const vb_field *field, const char *key,
                            vb_error *error)
{
    for (size_t i = 0; i < field->child_count; i++) {
        const vb_field *child = &field->children[i];
        const char *child_key = vb_arena_format(reader->arena, "%s.%s", key, child->name);
        VB_TRY_ALLOC(child_key, error);
        VB_TRY(read_modes(reader, child, child_key, error));
    }
    if (vb_kind_is_nested(field->kind))
        return VB_OK;

    vb_metrics_mode *mode = VB_NEW(reader->arena, vb_metrics_mode);
    vb_map_entry *entry =
        vb_map_entry_for(reader->modes, reader->arena, vb_bytes_of(&field->id, sizeof field->id));
    VB_TRY_ALLOC(mode && entry, error);
    entry->pointer = mode;
    if (reader->inferred_left > 0) {
        reader->inferred_left--;
        *mode = reader->fallback;
    }
    return read_mode(mode, reader->properties, key, error);
}

static vb_status read_metrics(vb_map *modes, vb_arena *arena, const vb_metadata *metadata,
                              vb_error *error)
{
    const char *default_key = "write.metadata.metrics.default";
    mode_reader reader = {
        modes, arena, &metadata->properties, {true, true, DEFAULT_TRUNCATION}, INT64_MAX};
    if (vb_properties_get(reader.properties, default_key))
        VB_TRY(read_mode(&reader.fallback, reader.properties, default_key, error));
    else
        VB_TRY(vb_properties_integer(&reader.inferred_left, reader.properties,
                                     "write.metadata.metrics.max-inferred-column-defaults",
                                     DEFAULT_INFERRED_COLUMNS, error));
    return read_modes(&reader, &metadata->schema->root, "write.metadata.metrics.column", error);
}

vb_status vb_write_settings_read(vb_write_settings *out, vb_arena *arena,
                                 const vb_metadata *metadata, vb_error *error)
{
    const vb_properties *properties = &metadata->properties;
    *out = (vb_write_settings){.parquet = VB_PARQUET_DEFAULTS,
                               .folder = vb_metadata_data_folder(arena, metadata)};
    VB_TRY_ALLOC(out->folder, error);
    VB_TRY(check_format(properties, error));
    VB_TRY(read_codec(&out->parquet.codec, properties, error));
    VB_TRY(read_part_size(&out->parquet.row_group_bytes, properties,
                          "write.parquet.row-group-size-bytes", error));
    VB_TRY(read_part_size(&out->parquet.page_bytes, properties, "write.parquet.page-size-bytes",
                          error));
    VB_TRY(read_size(&out->target_file_size, properties, "write.target-file-size-bytes",
                     DEFAULT_TARGET_FILE_SIZE, error));
    VB_TRY(vb_properties_boolean(&out->hashed_paths, properties, "write.object-storage.enabled",
                                 false, error));
    VB_TRY(vb_properties_boolean(&out->partitioned_paths, properties,
                                 "write.object-storage.partitioned-paths", true, error));
    out->partitioned_paths |= !out->hashed_paths;
    return read_metrics(&out->metrics_modes, arena, metadata, error);
}

vb_metrics_mode vb_write_settings_metrics(const vb_write_settings *settings, int32_t field_id)
{
    const vb_map_entry *entry =
        vb_map_find(&settings->metrics_modes, vb_bytes_of(&field_id, sizeof field_id));
    return entry ? *(const vb_metrics_mode *)entry->pointer : (vb_metrics_mode){true, true, 0};
}

/* Folders like `0101/0110/1001/10110010/`, which spread requests over an object store's shards. */
static vb_status write_entropy(vb_buffer *out, vb_error *error)
{
    uint32_t bits;
    VB_TRY(vb_random_bytes(&bits, sizeof bits, error));
    for (const char *at = "..../..../..../......../"; *at; at++, bits >>= 1)
        vb_buffer_append_text(out, *at == '/' ? "/" : (bits & 1) ? "1" : "0");
    return VB_OK;
}

vb_status vb_write_settings_new_path(const char **out, vb_arena *arena,
                                     const vb_write_settings *settings,
                                     const vb_partition_spec *spec, const vb_value *partition,
                                     const char *suffix, vb_error *error)
{
    char uuid[VB_UUID_TEXT_SIZE];
    VB_TRY(vb_random_uuid(uuid, error));
    vb_buffer *path = vb_buffer_new(arena);
    VB_TRY_ALLOC(path, error);
    vb_buffer_format(path, "%s/", settings->folder);
    if (settings->hashed_paths)
        VB_TRY(write_entropy(path, error));
    if (settings->partitioned_paths && spec && !vb_partition_spec_is_empty(spec)) {
        vb_partition_write_path(path, spec, partition);
        vb_buffer_append_text(path, "/");
    }
    vb_buffer_format(path, "%s%s", uuid, suffix);
    *out = vb_buffer_text(path);
    VB_TRY_ALLOC(*out, error);
    return VB_OK;
}
