/* A key whose snapshot has expired is the table property `vecberg.idempotency.<branch>:<key>`, with
 * the value `<timestamp> <snapshot id> <digest>`. A digest starts with the version of its recipe.
 */
#include "iceberg/commit/idempotency.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/checksum.h"
#include "base/clock.h"
#include "column/row_key.h"
#include "column/utf8.h"

#define SUMMARY_KEY "vecberg.idempotency-key"
#define SUMMARY_DIGEST "vecberg.idempotency-digest"
#define PROPERTY_PREFIX "vecberg.idempotency."
#define DIGEST_VERSION "1:"

enum {
    MAX_KEY_SIZE = 255,
    DIGEST_SIZE = 24,
    KEY_LIFE_MS = 5 * 24 * 60 * 60 * 1000,
};

typedef struct key_use {
    int64_t timestamp_ms;
    int64_t snapshot_id;
    const char *digest;
} key_use;

void vb_idempotency_add_bytes(vb_idempotency *idempotency, vb_bytes bytes)
{
    const uint64_t parts[] = {idempotency->digest, vb_hash(bytes)};
    idempotency->digest = vb_hash(vb_bytes_of(parts, sizeof parts));
}

void vb_idempotency_add_text(vb_idempotency *idempotency, const char *text)
{
    vb_idempotency_add_bytes(idempotency, vb_bytes_of_text(text ? text : ""));
}

vb_status vb_idempotency_add_rows(vb_idempotency *idempotency, const vb_column *rows,
                                  vb_error *error)
{
    vb_buffer cell = {0};
    for (size_t row = 0; idempotency->key && row < rows->length; row++) {
        cell.size = 0;
        vb_column_write_key(&cell, rows, row);
        idempotency->digest += vb_hash(vb_buffer_view(&cell));
    }
    vb_status status = vb_buffer_check(&cell, error);
    vb_buffer_release(&cell);
    return status;
}

static const char *digest_text(char out[DIGEST_SIZE], const vb_idempotency *idempotency)
{
    snprintf(out, DIGEST_SIZE, DIGEST_VERSION "%016" PRIx64, idempotency->digest);
    return out;
}

static key_use use_in_summary(const vb_snapshot *snapshot)
{
    const char *digest = vb_properties_get(&snapshot->summary, SUMMARY_DIGEST);
    return (key_use){snapshot->timestamp_ms, snapshot->id, digest ? digest : ""};
}

static key_use use_in_property(const char *value)
{
    char *next;
    key_use use = {.timestamp_ms = strtoll(value, &next, 10)};
    use.snapshot_id = strtoll(next, &next, 10);
    use.digest = next + (*next == ' ');
    return use;
}

static const char *property_name(vb_arena *arena, const char *branch, const char *key)
{
    return vb_arena_format(arena, PROPERTY_PREFIX "%s:%s", branch, key);
}

/* A branch whose `oldest` snapshot lies before the key has been rolled back to before it. */
static bool holds(const char *value, const vb_snapshot *oldest)
{
    return oldest && oldest->timestamp_ms >= use_in_property(value).timestamp_ms;
}

static vb_status find_use(key_use *out, const vb_metadata *metadata, const char *branch,
                          const char *key, vb_error *error)
{
    const vb_snapshot *oldest = NULL;
    for (const vb_snapshot *snapshot = vb_metadata_head(metadata, branch); snapshot;
         snapshot = vb_metadata_parent(metadata, snapshot)) {
        const char *used = vb_properties_get(&snapshot->summary, SUMMARY_KEY);
        if (used && strcmp(used, key) == 0) {
            *out = use_in_summary(snapshot);
            return VB_OK;
        }
        oldest = snapshot;
    }
    vb_arena arena = {0};
    const char *name = property_name(&arena, branch, key);
    const char *value = name ? vb_properties_get(&metadata->properties, name) : NULL;
    vb_status status = name ? VB_OK : VB_FAIL_MEMORY(error);
    vb_arena_release(&arena);
    if (value && holds(value, oldest))
        *out = use_in_property(value);
    return status;
}

vb_status vb_idempotency_find(int64_t *snapshot_id, const vb_metadata *metadata, const char *branch,
                              const vb_idempotency *idempotency, vb_error *error)
{
    *snapshot_id = VB_NO_SNAPSHOT;
    const char *key = idempotency->key;
    if (!key)
        return VB_OK;
    if (!*key || strlen(key) > MAX_KEY_SIZE || !vb_utf8_is_valid(vb_bytes_of_text(key)))
        return VB_FAIL(error, VB_INVALID_INPUT, "an idempotency key is 1 to %d bytes of UTF-8",
                       MAX_KEY_SIZE);
    key_use use = {0};
    VB_TRY(find_use(&use, metadata, branch, key, error));
    if (!use.digest)
        return VB_OK;
    char digest[DIGEST_SIZE];
    if (strcmp(use.digest, digest_text(digest, idempotency)) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "the idempotency key \"%s\" was used with other input, by snapshot %" PRId64
                       ": give each write a key of its own",
                       key, use.snapshot_id);
    *snapshot_id = use.snapshot_id;
    return VB_OK;
}

vb_status vb_idempotency_record(vb_properties *summary, vb_arena *arena,
                                const vb_idempotency *idempotency, vb_error *error)
{
    char digest[DIGEST_SIZE];
    VB_TRY(vb_properties_set(summary, arena, SUMMARY_KEY, idempotency->key, error));
    return vb_properties_set(summary, arena, SUMMARY_DIGEST, digest_text(digest, idempotency),
                             error);
}

static vb_status preserve_key(vb_properties *changes, vb_arena *arena, const char *branch,
                              const vb_snapshot *snapshot, vb_error *error)
{
    const char *key = vb_properties_get(&snapshot->summary, SUMMARY_KEY);
    if (!key)
        return VB_OK;
    key_use use = use_in_summary(snapshot);
    const char *name = property_name(arena, branch, key);
    const char *value = vb_arena_format(arena, "%" PRId64 " %" PRId64 " %s", use.timestamp_ms,
                                        use.snapshot_id, use.digest);
    VB_TRY_ALLOC(name && value, error);
    return vb_properties_set(changes, arena, name, value, error);
}

vb_status vb_idempotency_forget(vb_properties *changes, vb_arena *arena,
                                const vb_metadata *metadata, const char *branch, vb_error *error)
{
    const vb_snapshot *oldest = NULL;
    for (const vb_snapshot *snapshot = vb_metadata_head(metadata, branch); snapshot;
         snapshot = vb_metadata_parent(metadata, snapshot))
        oldest = snapshot;
    const char *prefix = property_name(arena, branch, "");
    VB_TRY_ALLOC(prefix, error);
    for (size_t i = 0; i < metadata->properties.count; i++) {
        const vb_setting *setting = &metadata->properties.items[i];
        if (strncmp(setting->key, prefix, strlen(prefix)) == 0 && !holds(setting->value, oldest))
            VB_TRY(vb_properties_set(changes, arena, setting->key, NULL, error));
    }
    return VB_OK;
}

vb_status vb_idempotency_preserve(vb_properties *changes, vb_arena *arena,
                                  const vb_metadata *metadata, vb_expires_fn expires, void *context,
                                  vb_error *error)
{
    int64_t oldest_ms = vb_clock_now_ms() - KEY_LIFE_MS;
    for (size_t i = 0; i < metadata->properties.count; i++) {
        const vb_setting *setting = &metadata->properties.items[i];
        if (strncmp(setting->key, PROPERTY_PREFIX, strlen(PROPERTY_PREFIX)) == 0 &&
            use_in_property(setting->value).timestamp_ms < oldest_ms)
            VB_TRY(vb_properties_set(changes, arena, setting->key, NULL, error));
    }
    for (size_t i = 0; i < metadata->ref_count; i++) {
        const vb_ref *ref = &metadata->refs[i];
        VB_TRY(vb_idempotency_forget(changes, arena, metadata, ref->name, error));
        bool is_cut_off = false;
        for (const vb_snapshot *snapshot = ref->is_tag ? NULL
                                                       : vb_metadata_head(metadata, ref->name);
             snapshot && snapshot->timestamp_ms >= oldest_ms;
             snapshot = vb_metadata_parent(metadata, snapshot)) {
            is_cut_off = is_cut_off || expires(context, snapshot);
            if (is_cut_off)
                VB_TRY(preserve_key(changes, arena, ref->name, snapshot, error));
        }
    }
    return VB_OK;
}
