#include "registry/outcome.h"

#include <vecberg/telemetry.h>

#include "base/json.h"
#include "base/spelling.h"

const char *const vb_outcome_names[VB_OUTCOME_COUNT] = {"hit", "miss", "ambiguous", "conflict"};

static vb_instrument conflicts_total = {
    .name = "vecberg_registry_conflicts_total",
    .help = "Fingerprints that were seen to stand for different canonical bytes. Alert on any.",
};
static vb_instrument fallbacks_total = {
    .name = "vecberg_registry_fallbacks_total",
    .help = "Fingerprints that were looked up by other means than the usual.",
    .labels = {"reason"},
};

void vb_record_conflict(const char *fingerprint, const char *client)
{
    VB_MEASURE(&conflicts_total, 1, NULL);
    VB_LOG(VB_LOG_ERROR, "fingerprint_conflict", VB_LOG_TEXT("fingerprint", fingerprint),
           VB_LOG_TEXT("client", client));
}

void vb_record_fallback(const char *reason, const char *fingerprint, const char *client)
{
    VB_MEASURE(&fallbacks_total, 1, reason);
    VB_LOG(VB_LOG_WARNING, "fallback", VB_LOG_TEXT("reason", reason),
           VB_LOG_TEXT("fingerprint", fingerprint), VB_LOG_TEXT("consumer", client));
}

static vb_status read_digest(const char **digest, vb_arena *arena, const char *name, size_t digits,
                             const char *of_canonical, vb_error *error)
{
    if (!*digest)
        return VB_OK;
    char *lower = vb_arena_strdup(arena, *digest + (strncmp(*digest, "0x", 2) == 0 ? 2 : 0));
    VB_TRY_ALLOC(*digest = lower, error);
    for (char *at = lower; *at; at++)
        *at = (char)vb_fold_case((uint8_t)*at);
    if (strlen(lower) != digits || lower[strspn(lower, "0123456789abcdef")])
        return VB_FAIL(error, VB_INVALID_INPUT, "%s must be %zu hexadecimal digits", name, digits);
    if (of_canonical && strcmp(lower, of_canonical) != 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s is not that of the canonical form", name);
    return VB_OK;
}

vb_status vb_negotiation_read(vb_negotiation *out, vb_arena *arena, const json_t *body,
                              vb_error *error)
{
    *out = (vb_negotiation){0};
    json_int_t length = 0;
    if ((body &&
         vb_json_unpack(body, error, "{s?s s?s s?s s?I s?s s?s}", "crc64", &out->crc64, "md5",
                        &out->md5, "sha256", &out->sha256, "length", &length, "canonical",
                        &out->canonical, "canonicalizer", &out->canonicalizer) != VB_OK) ||
        length < 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "digests must be strings, and the length a number");
    out->length = (uint64_t)length;
    vb_schema_keys keys = {0};
    if (out->canonical)
        VB_TRY(vb_keys_of_text(&keys, arena, out->canonical, error));
    VB_TRY(read_digest(&out->crc64, arena, "crc64", 16, keys.crc64, error));
    VB_TRY(read_digest(&out->md5, arena, "md5", 32, keys.md5, error));
    VB_TRY(read_digest(&out->sha256, arena, "sha256", 64, keys.sha256, error));
    if (!vb_negotiation_key(out))
        out->crc64 = keys.crc64;
    if (!vb_negotiation_key(out))
        return VB_FAIL(error, VB_INVALID_INPUT, "give crc64, md5, sha256 or the canonical form");
    const vb_canonicalizer *named;
    return vb_canonicalizer_find(&named, out->canonicalizer, error);
}

const char *vb_negotiation_key(const vb_negotiation *known)
{
    return known->crc64 ? known->crc64 : known->md5 ? known->md5 : known->sha256;
}

static bool differs(const char *known, const char *stored)
{
    return known && strcmp(known, stored) != 0;
}

static bool contradicts(const vb_negotiation *known, const vb_schema_keys *keys)
{
    return differs(known->md5, keys->md5) || differs(known->sha256, keys->sha256) ||
           differs(known->canonical, keys->canonical) ||
           (known->length && known->length != strlen(keys->canonical));
}

vb_outcome vb_outcome_of(const vb_negotiation *known, const vb_candidates *candidates,
                         const vb_canonicalizer *only)
{
    const vb_candidate *first = NULL;
    vb_outcome outcome = VB_HIT;
    for (size_t i = 0; i < candidates->count; i++) {
        const vb_candidate *candidate = &candidates->items[i];
        if (only && candidate->canonicalizer != only)
            continue;
        first = first ? first : candidate;
        if (contradicts(known, &candidate->keys) ||
            differs(first->keys.canonical, candidate->keys.canonical))
            return VB_COLLISION;
        if (differs(first->meaning, candidate->meaning))
            outcome = VB_AMBIGUOUS;
    }
    return first ? outcome : VB_MISS;
}

vb_status vb_outcome_report(json_t **out, vb_arena *arena, vb_outcome outcome,
                            const vb_candidates *candidates, vb_error *error)
{
    const vb_candidate *hit = outcome == VB_HIT ? &candidates->items[candidates->count - 1] : NULL;
    VB_TRY(vb_json_pack(out, arena, error, "{ss so s[] ss? ss?}", "outcome",
                        vb_outcome_names[outcome], "id", hit ? json_integer(hit->id) : json_null(),
                        "ids", "canonicalizer", hit ? hit->canonicalizer->name : NULL, "canonical",
                        hit ? hit->keys.canonical : NULL));
    json_t *ids = json_object_get(*out, "ids");
    for (size_t i = 0; i < candidates->count; i++) {
        int32_t id = candidates->items[i].id;
        if (i == 0 || id != candidates->items[i - 1].id)
            VB_TRY_ALLOC(json_array_append_new(ids, json_integer(id)) == 0, error);
    }
    return VB_OK;
}
