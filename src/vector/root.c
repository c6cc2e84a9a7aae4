#include "vector/root.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/checksum.h"
#include "puffin/reader.h"
#include "vector/root_json.h"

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

/* The checksum takes in the version, so that damage to that is not mistaken for a later format. */
static checksum_text checksum_of(vb_bytes text, const char *version)
{
    return in_hex(vb_hash(text) ^ vb_hash(vb_bytes_of_text(version)));
}

typedef struct root_read {
    vb_root *out; /* NULL: only check it */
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
    if (read->out)
        VB_TRY_AT(vb_root_decode(read->out, read->arena, text, error), error, "%s", file->path);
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

static size_t count_segments(const vb_root *root)
{
    size_t count = 0;
    for (size_t i = 0; i < root->count; i++)
        count += root->items[i].segments.count;
    return count;
}

vb_status vb_roots_differ(bool *out, const vb_root *a, const vb_root *b, vb_error *error)
{
    *out = count_segments(a) != count_segments(b);
    if (*out)
        return VB_OK;
    vb_buffer texts = {0};
    vb_root_encode(&texts, a);
    size_t size = texts.size;
    vb_root_encode(&texts, b);
    vb_status status = vb_buffer_check(&texts, error);
    *out = status != VB_OK || texts.size != 2 * size ||
           memcmp(texts.data, texts.data + size, size) != 0;
    vb_buffer_release(&texts);
    return status;
}

static vb_status store(const char **name, vb_arena *scratch, vb_new_files *files,
                       const vb_root *root, vb_puffin_blob blob, vb_error *error)
{
    int32_t *field_ids = VB_NEW_ARRAY(scratch, int32_t, root->count);
    vb_buffer *encoded = vb_buffer_new(scratch);
    VB_TRY_ALLOC(field_ids && encoded, error);
    vb_root_encode(encoded, root);
    VB_TRY(vb_buffer_check(encoded, error));
    vb_bytes text = vb_buffer_view(encoded);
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
    return vb_index_store_use(files->store, *name, 0, read_root, &(root_read){NULL, scratch},
                              error);
}

vb_status vb_root_store(const char **name, vb_new_files *files, const vb_root *root,
                        int64_t snapshot_id, int64_t sequence_number, vb_error *error)
{
    const vb_puffin_blob blob = {
        .type = ROOT_BLOB_TYPE, .snapshot_id = snapshot_id, .sequence_number = sequence_number};
    vb_arena scratch = {0};
    vb_status status = store(name, &scratch, files, root, blob, error);
    vb_arena_release(&scratch);
    return status;
}
