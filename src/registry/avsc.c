#include "registry/avsc.h"

#include <inttypes.h>

#include "base/json.h"
#include "base/map.h"
#include "column/utf8.h"
#include "http/digest.h"

static vb_status parse(vb_avsc *schema, const char *text, vb_names references, vb_error *error)
{
    vb_arena *arena = &schema->shared.arena;
    vb_bytes *texts = VB_NEW_ARRAY(arena, vb_bytes, references.count);
    schema->text = vb_arena_strdup(arena, text);
    VB_TRY_ALLOC(texts && schema->text, error);
    for (size_t i = 0; i < references.count; i++)
        texts[i] = vb_bytes_of_text(references.items[i]);
    const vb_avro_parse_options options = {texts, references.count, false};
    VB_TRY(vb_avro_schema_parse(&schema->root, arena, vb_bytes_of_text(text), &options, error));
    VB_TRY(vb_avro_canonical(&schema->canonical, arena, schema->root, 0, error));
    schema->crc64 = vb_avro_crc64(schema->canonical);
    return VB_OK;
}

vb_status vb_avsc_new(vb_avsc **out, const char *text, vb_names references, vb_error *error)
{
    vb_avsc *schema = *out = VB_NEW_SHARED(vb_avsc);
    VB_TRY_ALLOC(schema, error);
    vb_status status = parse(schema, text, references, error);
    *out = vb_shared_if_ok(schema, status);
    return status;
}

/* ---- References ---- */

typedef struct gathering {
    vb_arena *arena;
    vb_version_source source;
    vb_map versions;
    vb_map texts; /* each after those that it needs; two subjects may hold the same */
} gathering;

static vb_status text_of(const char **out, const json_t *entry, vb_error *error)
{
    const char *type = json_string_value(json_object_get(entry, "schemaType"));
    if (type && strcmp(type, "AVRO") != 0)
        return VB_FAIL(error, VB_UNSUPPORTED, "%s schemas are not supported: only AVRO ones are",
                       vb_excerpt_of(vb_bytes_of_text(type)).text);
    const json_t *text = json_object_get(entry, "schema");
    *out = json_string_value(text);
    if (!*out || strlen(*out) != json_string_length(text))
        return VB_FAIL(error, VB_INVALID_INPUT,
                       "\"schema\" must be the schema's text, as a string");
    return VB_OK;
}

static vb_status gather(gathering *self, const json_t *entry, vb_error *error);

static vb_status gather_one(gathering *self, const char *subject, int64_t version, vb_error *error)
{
    const char *key = vb_arena_format(self->arena, "%" PRId64 " %s", version, subject);
    VB_TRY_ALLOC(key, error);
    if (vb_map_find(&self->versions, vb_bytes_of_text(key)))
        return VB_OK;
    if (self->versions.entries.count == VB_MAX_REFERENCES)
        return VB_FAIL(error, VB_INVALID_INPUT, "references are over the limit of %d",
                       VB_MAX_REFERENCES);
    VB_TRY_ALLOC(vb_map_entry_for(&self->versions, self->arena, vb_bytes_of_text(key)), error);
    json_t *entry;
    const char *text;
    VB_TRY_AT(self->source.find(&entry, self->arena, self->source.context, subject, version, error),
              error, "a reference");
    VB_TRY(text_of(&text, entry, error));
    VB_TRY(gather(self, entry, error));
    VB_TRY_ALLOC(vb_map_entry_for(&self->texts, self->arena, vb_bytes_of_text(text)), error);
    return VB_OK;
}

static vb_status gather(gathering *self, const json_t *entry, vb_error *error)
{
    const json_t *references = json_object_get(entry, "references");
    for (size_t i = 0; i < json_array_size(references); i++) {
        const char *subject;
        json_int_t version;
        VB_TRY(vb_json_unpack(json_array_get(references, i), error, "{ss sI}", "subject", &subject,
                              "version", &version));
        VB_TRY(gather_one(self, subject, version, error));
    }
    return VB_OK;
}

vb_status vb_avsc_load(vb_avsc **out, vb_arena *arena, const json_t *entry,
                       vb_version_source source, vb_error *error)
{
    const char *text;
    gathering self = {.arena = arena, .source = source};
    VB_TRY(text_of(&text, entry, error));
    VB_TRY(gather(&self, entry, error));
    size_t count = self.texts.entries.count;
    const char **texts = VB_NEW_ARRAY(arena, const char *, count);
    VB_TRY_ALLOC(texts, error);
    for (size_t i = 0; i < count; i++)
        texts[i] = (const char *)self.texts.entries.items[i].key.data;
    VB_TRY(vb_avsc_new(out, text, (vb_names){texts, count}, error));
    (*out)->id = (int32_t)json_integer_value(json_object_get(entry, "id"));
    VB_TRY_ALLOC(vb_shared_give(arena, *out), error);
    return VB_OK;
}

/* ---- Keys ---- */

const vb_canonicalizer vb_canonicalizers[VB_CANONICALIZER_COUNT] = {
    {"spec-1", 0},
    {"python-1", VB_AVRO_AS_PYTHON},
};

vb_status vb_canonicalizer_find(const vb_canonicalizer **out, const char *name, vb_error *error)
{
    for (*out = vb_canonicalizers; *out < vb_canonicalizers + VB_CANONICALIZER_COUNT; ++*out) {
        if (!name || strcmp(name, (*out)->name) == 0)
            return VB_OK;
    }
    return VB_FAIL(error, VB_INVALID_INPUT, "there is no canonicalizer \"%s\": use %s or %s",
                   vb_excerpt_of(vb_bytes_of_text(name)).text, vb_canonicalizers[0].name,
                   vb_canonicalizers[1].name);
}

vb_status vb_keys_of_text(vb_schema_keys *out, vb_arena *arena, const char *canonical,
                          vb_error *error)
{
    vb_bytes bytes = vb_bytes_of_text(canonical);
    *out = (vb_schema_keys){canonical, vb_arena_format(arena, "%016" PRIx64, vb_avro_crc64(bytes)),
                            vb_md5_hex(arena, bytes), vb_sha256_hex(arena, bytes)};
    VB_TRY_ALLOC(out->crc64 && out->md5 && out->sha256, error);
    return VB_OK;
}

vb_status vb_keys_of_schema(vb_schema_keys *out, vb_arena *arena, const vb_avsc *schema,
                            const vb_canonicalizer *canonicalizer, vb_error *error)
{
    vb_bytes form;
    VB_TRY(vb_avro_canonical(&form, arena, schema->root, canonicalizer->form, error));
    return vb_keys_of_text(out, arena, (const char *)form.data, error);
}

vb_status vb_avsc_whole(const char **out, vb_arena *arena, const vb_avsc *schema, vb_error *error)
{
    vb_bytes form;
    VB_TRY(vb_avro_canonical(&form, arena, schema->root, VB_AVRO_KEEP_ALL | VB_AVRO_REREADABLE,
                             error));
    *out = (const char *)form.data;
    return VB_OK;
}

vb_status vb_avsc_meaning(const char **out, vb_arena *arena, const vb_avsc *schema, vb_error *error)
{
    vb_bytes form;
    VB_TRY(vb_avro_canonical(&form, arena, schema->root, VB_AVRO_KEEP_LOGICAL, error));
    VB_TRY_ALLOC(*out = vb_sha256_hex(arena, form), error);
    return VB_OK;
}
