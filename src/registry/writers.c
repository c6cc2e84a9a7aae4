/* Finding the schema that wrote a message. An id or a GUID means one schema for ever. A fingerprint
 * may become ambiguous or collide, so what is known of it is checked again from time to time. */
#include <inttypes.h>
#include <uuid.h>

#include <vecberg/telemetry.h>

#include "base/clock.h"
#include "registry/client.h"
#include "registry/versions.h"

#define RECHECK_NS INT64_C(10000000000)

static vb_instrument fetches_total = {
    .name = "vecberg_registry_cache_misses_total",
    .help = "Times that a message's schema had to be asked for.",
    .labels = {"key", "consumer"},
};

/* ---- Registries that know no fingerprints ---- */

/* The keys of a candidate are kept in `arena`, and all else in `page`. */
static vb_status consider(vb_candidates *out, vb_arena *arena, vb_arena *page,
                          vb_registry *registry, const json_t *entry, const vb_negotiation *known,
                          vb_error *error)
{
    vb_avsc *schema;
    vb_status status = vb_registry_parse(&schema, page, registry, entry, error);
    if (status == VB_UNSUPPORTED || status == VB_INVALID_INPUT)
        return VB_OK; /* not Avro, or not valid */
    VB_TRY(status);
    vb_candidate found = {.id = schema->id};
    VB_TRY(vb_canonicalizer_find(&found.canonicalizer, known->canonicalizer, error));
    VB_TRY(vb_keys_of_schema(&found.keys, page, schema, found.canonicalizer, error));
    const char *key = vb_negotiation_key(known);
    if (strcmp(key, found.keys.crc64) != 0 && strcmp(key, found.keys.md5) != 0 &&
        strcmp(key, found.keys.sha256) != 0)
        return VB_OK;
    VB_TRY(vb_keys_of_schema(&found.keys, arena, schema, found.canonicalizer, error));
    VB_TRY(vb_avsc_meaning(&found.meaning, arena, schema, error));
    VB_TRY_ALLOC(VB_PUSH(arena, out, found), error);
    return VB_OK;
}

static vb_status search_pages(vb_candidates *out, vb_arena *arena, vb_arena *page,
                              vb_registry *registry, const vb_negotiation *known, vb_error *error)
{
    enum {
        PAGE_SIZE = 500
    };
    for (int64_t offset = 0;; offset += PAGE_SIZE, vb_arena_reset(page)) {
        vb_registry_answer answer;
        VB_TRY(vb_registry_send(&answer, page, registry, "GET", "/schemas",
                                VB_PAIRS({"deleted", "true"}, {"offset", VB_DIGITS(offset)},
                                         {"limit", VB_DIGITS(PAGE_SIZE)}),
                                NULL, error));
        if (!json_is_array(answer.json))
            return VB_FAIL(error, VB_IO, "the registry did not answer with a list of schemas");
        for (size_t i = 0; i < json_array_size(answer.json); i++)
            VB_TRY(
                consider(out, arena, page, registry, json_array_get(answer.json, i), known, error));
        if (json_array_size(answer.json) != PAGE_SIZE)
            return VB_OK;
    }
}

static vb_status search_all(json_t **out, vb_arena *arena, vb_registry *registry,
                            const json_t *body, vb_error *error)
{
    vb_negotiation known;
    VB_TRY(vb_negotiation_read(&known, arena, body, error));
    vb_record_fallback("no_negotiation", vb_negotiation_key(&known), registry->client);
    vb_candidates candidates = {0};
    vb_arena page = {0};
    vb_status status = search_pages(&candidates, arena, &page, registry, &known, error);
    vb_arena_release(&page);
    VB_TRY(status);
    return vb_outcome_report(out, arena, vb_outcome_of(&known, &candidates, NULL), &candidates,
                             error);
}

vb_status vb_registry_find_keys(json_t **out, vb_arena *arena, vb_registry *registry,
                                const json_t *known, vb_error *error)
{
    vb_registry_answer answer;
    vb_status status = vb_registry_send(&answer, arena, registry, "POST", "/fingerprints",
                                        (vb_pairs){0}, known, error);
    *out = answer.json;
    return answer.code == VB_CODE_NO_ROUTE ? search_all(out, arena, registry, known, error)
                                           : status;
}

/* ---- Ids ---- */

/* A store that is not there is more likely a wrong path than a reason to give up on a message. */
static vb_status check_store_exists(vb_registry *registry, vb_error *error)
{
    const char *file = registry->url ? NULL : vb_sql_file(registry->store.sql);
    if (registry->url || registry->store.is_made)
        return VB_OK;
    return VB_FAIL(error, VB_IO, "there is no registry in %s", file ? file : "the database");
}

static vb_status fetch_id(vb_cached *entry, vb_arena *arena, vb_registry *registry, vb_error *error)
{
    char guid[VB_UUID_TEXT_SIZE];
    uuid_unparse_lower(entry->key.guid, guid);
    const bool by_id = entry->key.kind == VB_FRAME_ID;
    const vb_pair key = {by_id ? "id" : "guid",
                         by_id ? VB_DIGITS((int32_t)entry->key.number) : guid};
    VB_MEASURE(&fetches_total, 1, key.key, registry->client);
    vb_status status = vb_registry_fetch(&entry->schema, arena, registry,
                                         by_id ? "/schemas/ids/{id}" : "/schemas/guids/{guid}",
                                         VB_PAIRS(key), error);
    if (status == VB_NOT_FOUND)
        VB_TRY(check_store_exists(registry, error));
    VB_TRY(status);
    vb_shared_retain(entry->schema);
    vb_schema_cache_put(&registry->cache, entry);
    return VB_OK;
}

vb_status vb_registry_schema_of_frame(vb_avsc **out, vb_registry *registry, vb_frame frame,
                                      vb_error *error)
{
    vb_cached entry = {frame, .outcome = VB_HIT};
    vb_status status = VB_OK;
    if (!vb_schema_cache_get(&entry, &registry->cache)) {
        vb_arena arena = {0};
        status = fetch_id(&entry, &arena, registry, error);
        vb_arena_release(&arena);
    }
    *out = status == VB_OK ? entry.schema : NULL;
    return status;
}

vb_status vb_registry_schema_of_id(vb_avsc **out, vb_registry *registry, int32_t id,
                                   vb_error *error)
{
    return vb_registry_schema_of_frame(out, registry, vb_frame_of_number(VB_FRAME_ID, (uint32_t)id),
                                       error);
}

/* ---- Fingerprints ---- */

/* The registry's word is not taken: the schema must have these bytes, and they this fingerprint. */
static vb_status confirm_hit(vb_cached *entry, vb_arena *arena, vb_registry *registry,
                             const json_t *report, vb_error *error)
{
    const vb_canonicalizer *canonicalizer;
    const char *claimed = vb_entry_text(report, "canonical");
    vb_avsc *schema;
    vb_bytes form;
    VB_TRY(vb_canonicalizer_find(&canonicalizer, vb_entry_text(report, "canonicalizer"), error));
    VB_TRY(
        vb_registry_schema_of_id(&schema, registry, (int32_t)vb_entry_number(report, "id"), error));
    VB_TRY_ALLOC(vb_shared_give(arena, schema), error);
    VB_TRY(vb_avro_canonical(&form, arena, schema->root, canonicalizer->form, error));
    if (claimed && vb_bytes_equal(form, vb_bytes_of_text(claimed)) &&
        vb_avro_crc64(form) == entry->key.number)
        entry->schema = vb_shared_retain(schema);
    else
        entry->outcome = VB_COLLISION;
    return VB_OK;
}

static vb_status negotiate(vb_cached *entry, vb_arena *arena, vb_registry *registry,
                           const char *hex, vb_error *error)
{
    json_t *known, *report;
    VB_MEASURE(&fetches_total, 1, "fingerprint", registry->client);
    VB_TRY(vb_json_pack(&known, arena, error, "{ss}", "crc64", hex));
    VB_TRY(vb_registry_find_keys(&report, arena, registry, known, error));
    VB_TRY(check_store_exists(registry, error));
    const char *outcome = vb_entry_text(report, "outcome");
    entry->outcome = (vb_outcome)vb_avro_find_name((vb_names){vb_outcome_names, VB_OUTCOME_COUNT},
                                                   vb_bytes_of_text(outcome ? outcome : ""));
    if (entry->outcome == VB_OUTCOME_COUNT)
        return VB_FAIL(error, VB_IO, "the registry's answer holds no outcome");
    const vb_canonicalizer *active;
    VB_TRY(vb_canonicalizer_find(&active, vb_entry_text(report, "active_canonicalizer"), error));
    registry->canonicalizer = (size_t)(active - vb_canonicalizers);
    if (entry->outcome == VB_HIT)
        VB_TRY(confirm_hit(entry, arena, registry, report, error));
    if (entry->outcome == VB_COLLISION && registry->url)
        vb_record_conflict(hex, registry->client);
    return VB_OK;
}

/* While the registry cannot be reached, what it said last still holds. */
static vb_status refresh(vb_cached *entry, bool is_cached, vb_registry *registry, vb_error *error)
{
    char hex[17];
    snprintf(hex, sizeof hex, "%016" PRIx64, entry->key.number);
    vb_cached fresh = {entry->key, .checked_ns = vb_clock_steady_ns()};
    vb_arena arena = {0};
    vb_status status = negotiate(&fresh, &arena, registry, hex, error);
    vb_arena_release(&arena);
    if (status == VB_IO && is_cached) {
        vb_record_fallback("unreachable", hex, registry->client);
        entry->checked_ns = vb_clock_steady_ns();
    } else {
        vb_shared_release(entry->schema);
        *entry = fresh;
        VB_TRY(status);
    }
    vb_schema_cache_put(&registry->cache, entry);
    return VB_OK;
}

vb_status vb_registry_schema_of_crc64(vb_avsc **out, vb_registry *registry, uint64_t crc64,
                                      vb_error *error)
{
    *out = NULL;
    vb_cached entry = {vb_frame_of_number(VB_FRAME_CRC64, crc64), .schema = NULL};
    bool is_cached = vb_schema_cache_get(&entry, &registry->cache);
    if (!is_cached || entry.checked_ns <= registry->written_ns ||
        vb_clock_steady_ns() - entry.checked_ns > RECHECK_NS)
        VB_TRY(refresh(&entry, is_cached, registry, error));
    *out = entry.schema;
    if (entry.outcome == VB_HIT)
        return VB_OK;
    if (entry.outcome == VB_MISS)
        return VB_FAIL(error, VB_NOT_FOUND, "no registered schema has the fingerprint %016" PRIx64,
                       crc64);
    return VB_FAIL(
        error, VB_CONFLICT, "the fingerprint %016" PRIx64 " is %s; use a schema's id", crc64,
        entry.outcome == VB_AMBIGUOUS ? "ambiguous: its schemas differ in logical types"
                                      : "in conflict: it stands for different canonical forms");
}

static vb_status try_crc64(uint64_t *out, vb_arena *arena, vb_registry *registry,
                           const vb_avsc *schema, size_t canonicalizer, vb_error *error)
{
    vb_bytes form = schema->canonical, ours, theirs;
    if (canonicalizer)
        VB_TRY(vb_avro_canonical(&form, arena, schema->root, vb_canonicalizers[canonicalizer].form,
                                 error));
    *out = canonicalizer ? vb_avro_crc64(form) : schema->crc64;
    vb_avsc *found;
    VB_TRY(vb_registry_schema_of_crc64(&found, registry, *out, error));
    VB_TRY_ALLOC(vb_shared_give(arena, found), error);
    if (found == schema)
        return VB_OK;
    VB_TRY(vb_avro_canonical(&ours, arena, schema->root, VB_AVRO_KEEP_LOGICAL, error));
    VB_TRY(vb_avro_canonical(&theirs, arena, found->root, VB_AVRO_KEEP_LOGICAL, error));
    if (vb_bytes_equal(ours, theirs))
        return VB_OK;
    return VB_FAIL(error, VB_CONFLICT,
                   "the fingerprint %016" PRIx64
                   " belongs to the schema %d, which decodes otherwise",
                   *out, found->id);
}

/* The first try may be what tells that the registry has switched. */
vb_status vb_registry_safe_crc64(uint64_t *out, vb_arena *arena, vb_registry *registry,
                                 const vb_avsc *schema, vb_error *error)
{
    size_t assumed = registry->canonicalizer;
    vb_status status = try_crc64(out, arena, registry, schema, assumed, error);
    size_t active = registry->canonicalizer;
    return active == assumed ? status : try_crc64(out, arena, registry, schema, active, error);
}
