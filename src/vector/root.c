#include "vector/root.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/checksum.h"
#include "puffin/reader.h"

#define ROOT_BLOB_TYPE "vecberg-index-root"
#define ROOT_FORMAT_VERSION "1"

typedef struct checksum_text {
    char digits[17];
} checksum_text;

static checksum_text in_hex(uint64_t checksum)
{
    checksum_text text;
    snprintf(text.digits, sizeof text.digits, "%016" PRIx64, checksum);
    return text;
}

static json_t *blob_to_json(const vb_blob_ref *blob)
{
    const checksum_text checksum = in_hex(blob->checksum);
    return json_pack("{ss sI sI sI ss*}", "file", blob->file, "file-size",
                     (json_int_t)blob->file_size, "offset", (json_int_t)blob->offset, "length",
                     (json_int_t)blob->length, "xxh3", blob->checksum ? checksum.digits : NULL);
}

json_t *vb_model_entry_to_json(const vb_model_entry *model)
{
    if (!model->type)
        return json_null();
    return json_pack("{ss si so sI}", "type", model->type, "format-version", model->version, "blob",
                     blob_to_json(&model->blob), "trained-rows", (json_int_t)model->trained_rows);
}

json_t *vb_segment_entry_to_json(const vb_segment_entry *segment)
{
    json_t *shards = json_array();
    for (size_t i = 0; i < segment->shards.count; i++)
        shards = vb_json_push(shards, blob_to_json(&segment->shards.items[i]));
    return json_pack(
        "{so so so sI sI sf ss* ss* sI sI}", "model", vb_model_entry_to_json(&segment->model),
        "file-list", blob_to_json(&segment->file_list), "shards", shards, "rows",
        (json_int_t)segment->rows, "vectors", (json_int_t)segment->vectors, "drift", segment->drift,
        "partition", segment->partition, "stale", segment->stale, "served-files",
        (json_int_t)segment->served_files, "served-rows", (json_int_t)segment->served_rows);
}

static json_t *index_to_json(const vb_index_entry *index)
{
    json_t *segments = json_array();
    for (size_t i = 0; i < index->segments.count; i++)
        segments = vb_json_push(segments, vb_segment_entry_to_json(&index->segments.items[i]));
    return json_pack("{si ss so so}", "field-id", index->field_id, "generation", index->generation,
                     "model", vb_model_entry_to_json(&index->model), "segments", segments);
}

vb_status vb_root_encode(vb_buffer *out, const vb_root *root, vb_error *error)
{
    json_t *indexes = json_array();
    for (size_t i = 0; i < root->count; i++)
        indexes = vb_json_push(indexes, index_to_json(&root->items[i]));
    json_t *json = json_pack("{so}", "indexes", indexes);
    VB_TRY_ALLOC(json, error);
    vb_json_write(out, json);
    json_decref(json);
    return vb_buffer_check(out, error);
}

static vb_status blob_from_json(vb_blob_ref *out, const json_t *json, vb_error *error)
{
    json_int_t file_size;
    json_int_t offset;
    json_int_t length;
    const char *checksum = "0";
    VB_TRY(vb_json_unpack(json, error, "{ss sI sI sI s?s}", "file", &out->file, "file-size",
                          &file_size, "offset", &offset, "length", &length, "xxh3", &checksum));
    if (offset < 0 || length < 0 || file_size > INT64_MAX >> 16 || offset > file_size ||
        length > file_size - offset)
        return VB_FAIL(error, VB_CORRUPT, "a blob has an impossible range");
    out->file_size = (uint64_t)file_size;
    out->offset = (uint64_t)offset;
    out->length = (uint64_t)length;
    out->checksum = strtoull(checksum, NULL, 16);
    return VB_OK;
}

/* Counts are added up freely, so one that no table could have is refused. */
static vb_status read_count(int64_t *out, const json_t *json, const char *name, vb_error *error)
{
    json_int_t count;
    VB_TRY(vb_json_unpack(json, error, "{sI}", name, &count));
    *out = count;
    return count >= 0 && count <= INT64_C(1) << 40
               ? VB_OK
               : VB_FAIL(error, VB_CORRUPT, "\"%s\" is out of range", name);
}

vb_status vb_model_entry_from_json(vb_model_entry *out, const json_t *json, vb_error *error)
{
    *out = (vb_model_entry){0};
    if (json_is_null(json))
        return VB_OK;
    json_t *blob;
    VB_TRY(vb_json_unpack(json, error, "{ss si so}", "type", &out->type, "format-version",
                          &out->version, "blob", &blob));
    VB_TRY(read_count(&out->trained_rows, json, "trained-rows", error));
    return blob_from_json(&out->blob, blob, error);
}

vb_status vb_segment_entry_from_json(vb_segment_entry *out, vb_arena *arena, const json_t *json,
                                     vb_error *error)
{
    *out = (vb_segment_entry){0};
    json_t *model;
    json_t *file_list;
    json_t *shards;
    VB_TRY(vb_json_unpack(json, error, "{so so so sF s?s s?s}", "model", &model, "file-list",
                          &file_list, "shards", &shards, "drift", &out->drift, "partition",
                          &out->partition, "stale", &out->stale));
    VB_TRY(read_count(&out->rows, json, "rows", error));
    VB_TRY(read_count(&out->vectors, json, "vectors", error));
    VB_TRY(read_count(&out->served_files, json, "served-files", error));
    VB_TRY(read_count(&out->served_rows, json, "served-rows", error));
    VB_TRY(vb_model_entry_from_json(&out->model, model, error));
    VB_TRY(blob_from_json(&out->file_list, file_list, error));
    for (size_t i = 0; i < json_array_size(shards); i++) {
        vb_blob_ref shard;
        VB_TRY(blob_from_json(&shard, json_array_get(shards, i), error));
        VB_TRY_ALLOC(VB_PUSH(arena, &out->shards, shard), error);
    }
    return out->model.type && out->shards.count
               ? VB_OK
               : VB_FAIL(error, VB_CORRUPT, "a segment lacks its model or its shards");
}

static vb_status index_from_json(vb_index_entry *out, vb_arena *arena, const json_t *json,
                                 vb_error *error)
{
    *out = (vb_index_entry){0};
    json_t *model;
    json_t *segments;
    VB_TRY(vb_json_unpack(json, error, "{si ss so so}", "field-id", &out->field_id, "generation",
                          &out->generation, "model", &model, "segments", &segments));
    for (size_t i = 0; i < json_array_size(segments); i++) {
        vb_segment_entry segment;
        VB_TRY(vb_segment_entry_from_json(&segment, arena, json_array_get(segments, i), error));
        VB_TRY_ALLOC(VB_PUSH(arena, &out->segments, segment), error);
    }
    return vb_model_entry_from_json(&out->model, model, error);
}

static vb_status decode(vb_root *out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    *out = (vb_root){0};
    json_t *json;
    json_t *indexes;
    VB_TRY(vb_json_parse(&json, arena, text, error));
    VB_TRY(vb_json_unpack(json, error, "{so}", "indexes", &indexes));
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        vb_index_entry index;
        VB_TRY(index_from_json(&index, arena, json_array_get(indexes, i), error));
        VB_TRY_ALLOC(VB_PUSH(arena, out, index), error);
    }
    return VB_OK;
}

/* The checksum takes in the version, so that damage to that is not mistaken for a later format. */
static checksum_text checksum_of(vb_bytes text, const char *version)
{
    return in_hex(vb_hash(text) ^ vb_hash(vb_bytes_of_text(version)));
}

typedef struct root_read {
    vb_root *out;
    vb_arena *arena;
} root_read;

static vb_status read_root(void *context, vb_file *file, vb_error *error)
{
    const root_read *read = context;
    vb_puffin_footer footer;
    VB_TRY(vb_puffin_read_footer(&footer, read->arena, file, error));
    if (footer.blob_count == 0 || strcmp(footer.blobs->type, ROOT_BLOB_TYPE) != 0)
        return VB_FAIL(error, VB_CORRUPT, "%s: it is not the root of an index", file->path);
    const char *version = vb_pairs_get(footer.blobs->properties, "format-version");
    const char *stored = vb_pairs_get(footer.blobs->properties, "checksum");
    vb_bytes text;
    VB_TRY(vb_puffin_read_blob(&text, read->arena, file, footer.blobs, error));
    const checksum_text computed = checksum_of(text, version ? version : "");
    if (!version || !stored || strcmp(stored, computed.digits) != 0)
        return VB_FAIL(error, VB_CORRUPT, "%s: the root fails its checksum", file->path);
    if (strcmp(version, ROOT_FORMAT_VERSION) != 0)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s: index format %s needs a later Vecberg",
                       file->path, version);
    VB_TRY_AT(decode(read->out, read->arena, text, error), error, "%s", file->path);
    return VB_OK;
}

vb_status vb_root_load(vb_root *out, vb_arena *arena, const vb_index_store *store, const char *name,
                       vb_error *error)
{
    vb_root root = {0};
    vb_status status =
        vb_index_store_use(store, name, 0, read_root, &(root_read){&root, arena}, error);
    *out = status == VB_OK ? root : (vb_root){0};
    return status;
}

const vb_index_entry *vb_root_find(const vb_root *root, int32_t field_id, const char *generation)
{
    for (size_t i = 0; generation && i < root->count; i++) {
        const vb_index_entry *index = &root->items[i];
        if (index->field_id == field_id && strcmp(index->generation, generation) == 0)
            return index;
    }
    return NULL;
}

static vb_status store(const char **name, vb_arena *scratch, vb_new_files *files,
                       const vb_root *root, vb_bytes text, vb_puffin_blob blob, vb_error *error)
{
    int32_t *field_ids = VB_NEW_ARRAY(scratch, int32_t, root->count);
    VB_TRY_ALLOC(field_ids, error);
    for (size_t i = 0; i < root->count; i++)
        field_ids[i] = root->items[i].field_id;
    const checksum_text checksum = checksum_of(text, ROOT_FORMAT_VERSION);
    const vb_pair properties[] = {{"format-version", ROOT_FORMAT_VERSION},
                                  {"checksum", checksum.digits}};
    blob.field_ids = field_ids;
    blob.field_count = root->count;
    blob.properties = (vb_pairs){properties, VB_COUNT(properties)};

    vb_puffin_writer *puffin;
    VB_TRY(vb_new_files_create(&puffin, name, scratch, files, error));
    VB_TRY(vb_puffin_add_blob(&blob, puffin, text, error));
    VB_TRY(vb_puffin_finish(NULL, puffin, (vb_pairs){0}, error));
    vb_root stored;
    return vb_root_load(&stored, scratch, files->store, *name, error);
}

vb_status vb_root_store(const char **name, vb_new_files *files, const vb_root *root, vb_bytes text,
                        int64_t snapshot_id, int64_t sequence_number, vb_error *error)
{
    const vb_puffin_blob blob = {
        .type = ROOT_BLOB_TYPE, .snapshot_id = snapshot_id, .sequence_number = sequence_number};
    vb_arena scratch = {0};
    vb_status status = store(name, &scratch, files, root, text, blob, error);
    vb_arena_release(&scratch);
    return status;
}
