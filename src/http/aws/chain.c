#include "http/aws/chain.h"

#include <stdio.h>
#include <stdlib.h>

#include "http/aws/issuers.h"
#include "http/aws/profile.h"

enum {
    MAX_SOURCE_PROFILES = 8,
};

static const char *either(const char *first, const char *second)
{
    return first && *first ? first : second;
}

static const char *prefixed(vb_pairs properties, const char *prefix, const char *name)
{
    char key[64];
    snprintf(key, sizeof key, "%s%s", prefix, name);
    return either(vb_pairs_get(properties, key), NULL);
}

const char *vb_aws_property(const vb_aws_options *options, const char *name)
{
    return either(prefixed(options->properties, options->prefix, name),
                  prefixed(options->properties, "client.", name));
}

/* NULL if none is chosen. */
static const char *chosen_profile(const vb_aws_options *options)
{
    return either(vb_aws_property(options, "profile-name"), vb_aws_environment("AWS_PROFILE"));
}

vb_status vb_aws_region(const char **out, vb_arena *arena, const vb_aws_options *options,
                        vb_error *error)
{
    const char *region =
        either(vb_aws_property(options, "region"),
               either(vb_aws_environment("AWS_REGION"), vb_aws_environment("AWS_DEFAULT_REGION")));
    vb_pairs profile = {0};
    if (!region)
        VB_TRY(vb_aws_profile_read(&profile, arena, either(chosen_profile(options), "default"),
                                   error));
    region = either(region, either(vb_pairs_get(profile, "region"), "us-east-1"));
    if (!vb_aws_is_region(region))
        return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is not the name of a region", region);
    VB_TRY_ALLOC(*out = vb_arena_strdup(arena, region), error);
    return VB_OK;
}

vb_status vb_aws_s3_endpoint(const char **out, vb_arena *arena, const vb_aws_options *options,
                             vb_error *error)
{
    *out = vb_aws_environment_endpoint("S3");
    if (*out || vb_aws_property(options, "access-key-id"))
        return VB_OK;
    vb_pairs profile;
    VB_TRY(vb_aws_profile_read(&profile, arena, either(chosen_profile(options), "default"), error));
    *out = vb_pairs_get(profile, "endpoint_url");
    return VB_OK;
}

/* Half a pair is a mistake: to go on to the next source would act as someone else. */
static vb_status take_keys(vb_aws_keys *out, vb_aws_keys keys, const char *source, vb_error *error)
{
    if (!keys.id != !keys.secret)
        return VB_FAIL(error, VB_INVALID_INPUT, "%s must give both an access key id and its secret",
                       source);
    *out = keys;
    return VB_OK;
}

static vb_status from_properties(vb_aws_keys *out, const vb_aws_options *options, vb_error *error)
{
    const char *expiry = vb_aws_property(options, "session-token-expires-at-ms");
    vb_aws_keys keys = {
        vb_aws_property(options, "access-key-id"), vb_aws_property(options, "secret-access-key"),
        vb_aws_property(options, "session-token"), expiry ? strtoll(expiry, NULL, 10) : 0};
    return take_keys(out, keys, "the catalog's properties", error);
}

static vb_status from_environment(vb_aws_keys *out, vb_error *error)
{
    vb_aws_keys keys = {.id = vb_aws_environment("AWS_ACCESS_KEY_ID"),
                        .secret = vb_aws_environment("AWS_SECRET_ACCESS_KEY"),
                        .token = vb_aws_environment("AWS_SESSION_TOKEN")};
    return take_keys(out, keys, "the environment", error);
}

static vb_status from_web_identity(vb_aws_keys *out, vb_arena *arena, const char *region,
                                   vb_error *error)
{
    const char *token_file = vb_aws_environment("AWS_WEB_IDENTITY_TOKEN_FILE");
    vb_aws_role role = {.arn = vb_aws_environment("AWS_ROLE_ARN"),
                        .session_name = vb_aws_environment("AWS_ROLE_SESSION_NAME"),
                        .region = region};
    if (token_file && !role.arn)
        return VB_FAIL(error, VB_INVALID_INPUT, "AWS_WEB_IDENTITY_TOKEN_FILE needs AWS_ROLE_ARN");
    return token_file ? vb_aws_web_identity_keys(out, arena, &role, token_file, error) : VB_OK;
}

static vb_status from_named_source(vb_aws_keys *out, vb_arena *arena, const char *source,
                                   vb_error *error)
{
    if (strcmp(source, "Environment") == 0)
        return from_environment(out, error);
    if (strcmp(source, "EcsContainer") == 0)
        return vb_aws_container_keys(out, arena, error);
    if (strcmp(source, "Ec2InstanceMetadata") == 0)
        return vb_aws_instance_keys(out, arena, error);
    return VB_FAIL(error, VB_INVALID_INPUT, "\"%s\" is not a credential_source", source);
}

static vb_status from_profile_keys(vb_aws_keys *out, vb_pairs profile, vb_error *error)
{
    vb_aws_keys keys = {.id = vb_pairs_get(profile, "aws_access_key_id"),
                        .secret = vb_pairs_get(profile, "aws_secret_access_key"),
                        .token = vb_pairs_get(profile, "aws_session_token")};
    static const char *const REFUSED[] = {"sso_session", "sso_start_url", "credential_process",
                                          "login_session"};
    for (size_t i = 0; i < VB_COUNT(REFUSED) && !keys.id; i++) {
        if (vb_pairs_get(profile, REFUSED[i]))
            return VB_FAIL(error, VB_UNSUPPORTED,
                           "%s is not supported: put its keys in the environment, with `aws "
                           "configure export-credentials --format env`",
                           REFUSED[i]);
    }
    return take_keys(out, keys, "it", error);
}

static vb_status from_profile(vb_aws_keys *out, vb_arena *arena, const char *name,
                              const char *region, size_t depth, vb_error *error)
{
    if (depth > MAX_SOURCE_PROFILES)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "its source profiles form a loop, or a chain of over %d",
                       MAX_SOURCE_PROFILES);
    vb_pairs profile;
    VB_TRY(vb_aws_profile_read(&profile, arena, name, error));
    if (!profile.count && strcmp(name, "default") != 0)
        return VB_FAIL(error, VB_INVALID_INPUT, "there is no profile \"%s\"", name);
    vb_aws_role role = {vb_pairs_get(profile, "role_arn"),
                        vb_pairs_get(profile, "role_session_name"),
                        vb_pairs_get(profile, "external_id"), region};
    const char *token_file = vb_pairs_get(profile, "web_identity_token_file");
    const char *source = vb_pairs_get(profile, "credential_source");
    const char *parent = vb_pairs_get(profile, "source_profile");
    /* As a source, a profile gives its own keys if it has any, also to itself. */
    if (!role.arn || (depth && vb_pairs_get(profile, "aws_access_key_id")))
        return from_profile_keys(out, profile, error);
    if (token_file)
        return vb_aws_web_identity_keys(out, arena, &role, token_file, error);
    if (parent)
        VB_TRY(from_profile(out, arena, parent, region, depth + 1, error));
    else if (source)
        VB_TRY(from_named_source(out, arena, source, error));
    if (!out->id)
        return VB_FAIL(error, VB_INVALID_INPUT, "nothing gives the keys to assume %s", role.arn);
    return vb_aws_assume_role(out, arena, &role, error);
}

/* A profile that the properties name comes before the environment. */
static vb_status from_surroundings(vb_aws_keys *out, vb_arena *arena, const vb_aws_options *options,
                                   const char *region, vb_error *error)
{
    bool names_profile = vb_aws_property(options, "profile-name");
    const char *profile = either(chosen_profile(options), "default");
    if (!names_profile)
        VB_TRY(from_environment(out, error));
    if (!names_profile && !out->id)
        VB_TRY(from_web_identity(out, arena, region, error));
    if (!out->id)
        VB_TRY_AT(from_profile(out, arena, profile, region, 0, error), error, "AWS profile \"%s\"",
                  profile);
    if (!out->id)
        VB_TRY(vb_aws_container_keys(out, arena, error));
    if (!out->id)
        VB_TRY(vb_aws_instance_keys(out, arena, error));
    if (!out->id)
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "no AWS credentials: set %saccess-key-id and %ssecret-access-key, "
                       "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE",
                       options->prefix, options->prefix);
    return VB_OK;
}

vb_status vb_aws_find_keys(vb_aws_keys *out, vb_arena *arena, const vb_aws_options *options,
                           vb_error *error)
{
    vb_aws_role role = {.arn = vb_aws_property(options, "role-arn"),
                        .session_name = vb_aws_property(options, "role-session-name")};
    VB_TRY(vb_aws_region(&role.region, arena, options, error));
    VB_TRY(from_properties(out, options, error));
    if (!out->id)
        VB_TRY(from_surroundings(out, arena, options, role.region, error));
    return role.arn ? vb_aws_assume_role(out, arena, &role, error) : VB_OK;
}
