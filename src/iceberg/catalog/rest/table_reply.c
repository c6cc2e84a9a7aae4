#include "iceberg/catalog/rest/table_reply.h"

#include "base/skim.h"
#include "iceberg/catalog/rest/service.h"

/* The metadata stays text, as most of it is known already. All else goes into `members`. */
static vb_status split(vb_bytes *metadata, json_t *members, vb_arena *arena, vb_bytes text,
                       vb_error *error)
{
    vb_skim skim = {.text = text};
    vb_bytes name;
    for (size_t index = 0; vb_skim_member(&skim, &index, &name);) {
        vb_bytes value = vb_skim_value(&skim);
        json_t *json;
        if (vb_skim_is(name, "metadata")) {
            *metadata = value;
            continue;
        }
        VB_TRY(vb_rest_parse(&json, arena, value, error));
        VB_TRY_ALLOC(!json_object_setn_nocheck(members, (const char *)name.data, name.size, json),
                     error);
    }
    return vb_skim_finish(&skim, error);
}

/* The credentials with the longest prefix of `file`, or NULL. */
static const json_t *choose_credentials(const json_t *offered, const char *file)
{
    const json_t *chosen = NULL;
    size_t longest = 0;
    for (size_t i = 0; i < json_array_size(offered); i++) {
        const json_t *entry = json_array_get(offered, i);
        const char *prefix = json_string_value(json_object_get(entry, "prefix"));
        if (prefix && strlen(prefix) >= longest && strncmp(file, prefix, strlen(prefix)) == 0) {
            chosen = json_object_get(entry, "config");
            longest = strlen(prefix);
        }
    }
    return chosen;
}

/* Where a table that has no metadata file yet will have them. */
static vb_status staged_folder(const char **out, vb_arena *arena, vb_bytes metadata,
                               vb_error *error)
{
    json_t *json;
    const char *location;
    VB_TRY(vb_rest_parse(&json, arena, metadata, error));
    VB_TRY_AT(vb_json_unpack(json, error, "{ss}", "location", &location), error,
              "the catalog's reply");
    VB_TRY_ALLOC(*out = vb_arena_format(arena, "%s/metadata/", location), error);
    return VB_OK;
}

vb_status vb_table_reply_read(vb_table_reply *out, vb_arena *arena, vb_bytes text, vb_error *error)
{
    *out = (vb_table_reply){0};
    json_t *members = vb_json_own(arena, json_object());
    VB_TRY_ALLOC(members, error);
    VB_TRY_AT(split(&out->metadata, members, arena, text, error), error, "the catalog's reply");
    out->metadata_file = json_string_value(json_object_get(members, "metadata-location"));
    if (!out->metadata.size)
        return VB_FAIL(error, VB_CORRUPT, "the catalog's reply lacks `metadata`");
    const char *place = out->metadata_file;
    if (!place)
        VB_TRY(staged_folder(&place, arena, out->metadata, error));

    const json_t *const sources[] = {
        json_object_get(members, "config"),
        choose_credentials(json_object_get(members, "storage-credentials"), place),
    };
    for (size_t i = 0; i < VB_COUNT(sources); i++) {
        vb_properties settings = {0};
        if (json_is_object(sources[i]))
            VB_TRY(vb_properties_from_json(&settings, arena, sources[i], error));
        VB_TRY(vb_properties_set_all(&out->config, arena, &settings, error));
    }
    return VB_OK;
}
