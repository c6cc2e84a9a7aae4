/* The lock is held only to copy keys. While one thread renews them, the others go on with the old
 * ones; so does everyone if renewing fails while they still hold. */
#include "http/aws/credentials.h"

#include "base/arithmetic.h"
#include "base/clock.h"
#include "base/lock.h"
#include "http/aws/chain.h"

enum {
    RENEW_AHEAD_MS = 5 * 60 * 1000,
    RENEW_AGAIN_MS = 10 * 1000,
};

struct vb_aws_credentials {
    vb_aws_options options;
    vb_arena keys_arena;
    vb_aws_keys keys;
    int64_t renew_at_ms; /* 0 until there have been keys */
};

static void release(void *resource)
{
    vb_arena_release(&((vb_aws_credentials *)resource)->keys_arena);
}

vb_status vb_aws_credentials_new(vb_aws_credentials **out, vb_arena *arena,
                                 const vb_aws_options *options, vb_error *error)
{
    vb_aws_credentials *credentials = *out = VB_NEW(arena, vb_aws_credentials);
    VB_TRY_ALLOC(credentials && vb_arena_defer(arena, release, credentials), error);
    credentials->options = *options;
    VB_TRY_ALLOC(credentials->options.prefix = vb_arena_strdup(arena, options->prefix), error);
    return vb_pairs_copy(&credentials->options.properties, arena, options->properties, error);
}

static bool copy_keys(vb_aws_keys *out, vb_arena *arena, vb_aws_keys keys)
{
    *out = (vb_aws_keys){vb_arena_strdup(arena, keys.id), vb_arena_strdup(arena, keys.secret),
                         keys.token ? vb_arena_strdup(arena, keys.token) : NULL, keys.expires_ms};
    return out->id && out->secret && (out->token || !keys.token);
}

static bool has_expired(const vb_aws_keys *keys, int64_t now)
{
    return keys->expires_ms && keys->expires_ms <= now;
}

static vb_status find(vb_aws_keys *out, vb_arena *arena, vb_aws_options options, bool is_first,
                      vb_error *error)
{
    if (is_first || !options.renew)
        VB_TRY(vb_aws_find_keys(out, arena, &options, error));
    if (!options.renew || (is_first && !has_expired(out, vb_clock_now_ms())))
        return VB_OK;
    VB_TRY_AT(options.renew(&options.properties, arena, options.renew_context, error), error,
              "cannot renew the catalog's credentials");
    if (!vb_aws_property(&options, "access-key-id"))
        return VB_FAIL(error, VB_IO, "the catalog no longer gives credentials");
    return vb_aws_find_keys(out, arena, &options, error);
}

static void keep(vb_aws_credentials *credentials, vb_aws_keys keys)
{
    vb_arena arena = {0};
    int64_t lifetime = keys.expires_ms - vb_clock_now_ms();
    if (copy_keys(&keys, &arena, keys)) {
        vb_process_lock();
        vb_arena old = credentials->keys_arena;
        credentials->keys_arena = arena;
        arena = old;
        credentials->keys = keys;
        credentials->renew_at_ms =
            keys.expires_ms ? keys.expires_ms - VB_MIN(lifetime / 2, RENEW_AHEAD_MS) : INT64_MAX;
        vb_process_unlock();
    }
    vb_arena_release(&arena);
}

vb_status vb_aws_credentials_get(vb_aws_keys *out, vb_arena *arena, vb_aws_credentials *credentials,
                                 vb_error *error)
{
    int64_t now = vb_clock_now_ms();
    vb_process_lock();
    bool is_first = !credentials->renew_at_ms;
    bool is_valid = credentials->keys.id && !has_expired(&credentials->keys, now) &&
                    copy_keys(out, arena, credentials->keys);
    bool is_due = !is_valid || now >= credentials->renew_at_ms;
    if (is_valid && is_due)
        credentials->renew_at_ms = now + RENEW_AGAIN_MS;
    vb_process_unlock();
    if (!is_due)
        return VB_OK;
    vb_aws_keys fresh = {0};
    if (find(&fresh, arena, credentials->options, is_first, error) == VB_OK) {
        keep(credentials, fresh);
        *out = fresh;
        return VB_OK;
    }
    if (is_valid)
        return VB_OK;
    /* A missing token file must not pass for a missing object. */
    if (error->status == VB_NOT_FOUND)
        error->status = VB_IO;
    return vb_failure(error);
}

void vb_aws_credentials_forget(vb_aws_credentials *credentials)
{
    vb_process_lock();
    credentials->keys.id = NULL;
    vb_process_unlock();
}

vb_status vb_aws_authorize(vb_pair_list *headers, vb_arena *arena, const vb_http_request *request,
                           void *signer, vb_error *error)
{
    const vb_aws_signer *self = signer;
    vb_aws_keys keys;
    VB_TRY(vb_aws_credentials_get(&keys, arena, self->credentials, error));
    return vb_sigv4_sign(headers, arena, request, &keys, self->scope, vb_clock_now_ms(), error);
}
